"""The socket to the runtime. A frame is a length, then UTF-8 fields with 0xFF between them."""

from __future__ import annotations

import os
import select

SEPARATOR = b"\xff"


class Channel:
    def __init__(self) -> None:
        # The socket arrives as standard input, where a step must not find it.
        socket = os.dup(0)
        self.reader = os.fdopen(socket, "rb")
        self.writer = os.fdopen(socket, "wb", closefd=False)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        self.pid = os.getpid()
        self.arrivals = select.poll()
        self.arrivals.register(socket, select.POLLIN)

    def receive(self) -> list[str]:
        """The next frame, or an empty list when the runtime has gone."""
        # A read would also be woken, for nothing, when the runtime takes the last report.
        self.arrivals.poll()
        length = int.from_bytes(self.reader.read(8), "little")
        body = self.reader.read(length)
        if not body or len(body) < length:
            return []
        return list(map(bytes.decode, body.split(SEPARATOR)))

    def send(self, fields: list[bytes]) -> None:
        body = SEPARATOR.join(fields)
        self.writer.write(len(body).to_bytes(8, "little") + body)
        self.writer.flush()

    def lock(self) -> None:
        """Waits until this step holds its entity's lock."""
        if os.getpid() != self.pid:
            raise RuntimeError("effects can be used only in the step's own process")
        self.send([b"lock"])
        self.receive()
