"""Answers ZeroMQ's question whether a client may connect, on a thread of its own.

pyzmq's ThreadAuthenticator polls through asyncio, which the default event loop of Windows can do only with tornado
installed. Without tornado its thread dies, and nobody is admitted. This thread blocks on the socket instead.
"""

import asyncio
import threading

import zmq
from zmq.auth import Authenticator


def start_authenticator(context: zmq.Context, credentials_provider: object) -> None:
    """Admit to the context's CURVE servers only the clients whose key `credentials_provider.callback` accepts."""
    authenticator = Authenticator(context)
    authenticator.configure_curve_callback(credentials_provider=credentials_provider)
    authenticator.start()
    threading.Thread(target=asyncio.run, args=(_answer_requests(authenticator),), daemon=True).start()


async def _answer_requests(authenticator: Authenticator) -> None:
    """This is a coroutine only because pyzmq's handler is one. Nothing else runs on its loop, so it may block."""
    try:
        while True:
            await authenticator.handle_zap_message(authenticator.zap_socket.recv_multipart())
    except zmq.ContextTerminated:
        authenticator.stop()
