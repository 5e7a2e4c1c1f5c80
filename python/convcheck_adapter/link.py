"""The socket to convcheck. Each request is a line of JSON, and gets one such line in reply."""

from __future__ import annotations

import json
import socket
from collections.abc import Iterator
from types import SimpleNamespace


class Link:
    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(fileno=descriptor)
        self.socket.set_inheritable(False)

    def requests(self) -> Iterator[SimpleNamespace]:
        """Each has `descriptors`, those that came with it."""
        line = b""
        descriptors = []
        while True:
            block, arrived, _, _ = socket.recv_fds(self.socket, 1 << 12, 1)
            if not block:
                return
            line += block
            descriptors += arrived
            if line.endswith(b"\n"):
                request = json.loads(line, object_hook=lambda keys: SimpleNamespace(**keys))
                request.descriptors = descriptors
                yield request
                line, descriptors = b"", []

    def reply(self, **keys: object) -> None:
        self.socket.sendall(json.dumps(keys).encode() + b"\n")

    def close(self) -> None:
        self.socket.close()
