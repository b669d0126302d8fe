"""A network camera on loopback, which plays a reel of MPEG-TS round and round over HTTP."""

import io
import socket
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from typing import Self

import av
import numpy as np

Send = Callable[[bytes], object]


def make_reel(pictures: Iterable[np.ndarray], fps: int, key_frame_every: int | None = None) -> list[bytes]:
    """Each picture's bytes. A new client can start from a key frame, and by default there are two a second."""
    written, reel = io.BytesIO(), []
    with av.open(written, "w", "mpegts", container_options={"flush_packets": "1"}) as container:
        stream = container.add_stream(
            "libx264", fps, {"preset": "superfast", "tune": "zerolatency", "g": f"{key_frame_every or fps // 2}"}
        )
        assert isinstance(stream, av.VideoStream)
        for rgb in pictures:
            if not reel:
                stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
            reel.append(written.getvalue())
            written.truncate(written.seek(0))
    return reel


class Camera:
    """`reel` may be changed while it plays; with none, the camera is silent."""

    scheme = "http"

    def __init__(self, reel: list[bytes], fps: float) -> None:
        self.reel, self._fps = reel, fps
        self.accepts = True
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._clients: dict[socket.socket, Send] = {}
        self._is_off = False
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = f"{self.scheme}://{self.address}/scope"

    def __enter__(self) -> Self:
        for work in (self._accept, self._play):
            threading.Thread(target=work, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_off, self.accepts = True, False
        self._listener.close()
        self.hang_up()

    def hang_up(self) -> None:
        for client in self.forget_clients():
            client.close()

    def forget_clients(self) -> list[socket.socket]:
        """They get nothing more. While the sockets that are returned are kept, they are not told so either."""
        clients, self._clients = self._clients, {}
        return list(clients)

    def greet(self, client: socket.socket) -> Send:
        client.recv(65536)
        client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
        return client.sendall

    def _accept(self) -> None:
        while not self._is_off:
            with suppress(OSError):
                client, _ = self._listener.accept()
                client.settimeout(0.5)
                # Or small frames would wait for each other, and come in bursts.
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self.accepts:
                    self._clients[client] = self.greet(client)
                else:
                    client.close()

    def _play(self) -> None:
        started, reel, first = time.monotonic(), self.reel, 0
        for tick in count():
            time.sleep(max(0, started + tick / self._fps - time.monotonic()))
            if self._is_off:
                return
            if self.reel and self.reel is not reel:
                reel, first = self.reel, tick
            for client, send in list(self._clients.items()) if self.reel else ():
                try:
                    send(reel[(tick - first) % len(reel)])
                except OSError:
                    self._clients.pop(client, None)
                    client.close()
