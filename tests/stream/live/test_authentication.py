"""Who is admitted to a capture machine, where asyncio and pyzmq behave as they do on Windows without tornado."""

import asyncio
import sys

import pytest
import zmq
import zmq.asyncio
from zmq.utils import z85
from zmq.utils.monitor import recv_monitor_message

from rhexis.stream.live.keys import Keys


@pytest.fixture
def proactor_loop(monkeypatch):
    """pyzmq takes its own Windows branch, and finds that each new event loop is a Proactor loop."""
    monkeypatch.setattr(asyncio, "ProactorEventLoop", asyncio.BaseEventLoop, raising=False)
    monkeypatch.setattr(zmq.asyncio, "_get_selector", zmq.asyncio._get_selector_windows)
    monkeypatch.setitem(sys.modules, "tornado.platform.asyncio", None)


def new_key_pair():
    public, secret = (z85.decode(key).hex() for key in zmq.curve_keypair())
    return {"public": public, "secret": secret}


def is_admitted(address, keys):
    with zmq.Context() as context, context.socket(zmq.DEALER) as client:
        client.linger = 0
        keys.join(client)
        with client.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH) as events:
            client.connect(address)
            assert events.poll(10_000), "the authenticator never answered"
            return recv_monitor_message(events)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED


def test_the_monitor_is_admitted_and_a_stranger_is_not(proactor_loop):
    capture, monitor, stranger = new_key_pair(), new_key_pair(), new_key_pair()
    context = zmq.Context()
    with context.socket(zmq.ROUTER) as server:
        Keys(role="capture", peer=monitor["public"], **capture).serve(server)
        address = f"tcp://127.0.0.1:{server.bind_to_random_port('tcp://127.0.0.1')}"
        clients = [Keys(role="monitor", peer=capture["public"], **pair) for pair in (monitor, stranger, monitor)]
        assert [is_admitted(address, client) for client in clients] == [True, False, True]
    context.term()
