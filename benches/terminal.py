"""The console in a pseudo-terminal. What it writes is timed as it arrives and emulated afterwards,
so that the emulator's speed is no part of any figure."""

import fcntl
import os
import random
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyte
from harness import ENVIRONMENT, GARDEN, expect

COLUMNS, LINES = 160, 50
# Each frame ends by hiding or showing the cursor.
FRAME = re.compile(rb".*?\x1b\[\?25[hl]", re.DOTALL)
# Long enough for any paint that is not plainly a failure.
SETTLING = 0.5


@dataclass
class Frame:
    # When its last byte was read.
    at: float
    screen: str


class Terminal:
    def __init__(self, root: Path, args: Sequence[str], size: tuple[int, int]) -> None:
        columns, lines = size
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))
        self.emulator = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.emulator)
        self.chunks: list[tuple[float, bytes]] = []
        self.rest = b""
        # The last frame, and when it came.
        self.screen, self.painted = "", 0.0
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            [str(GARDEN), *args],
            cwd=root,
            env={**ENVIRONMENT, "TERM": "xterm-256color"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)

    def listen(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                chunk = os.read(self.master, 1 << 16)
                self.chunks.append((time.perf_counter(), chunk))

    def frames(self) -> list[Frame]:
        """Those that have arrived since the last call."""
        frames = []
        for at, chunk in self.chunks:
            self.rest += chunk
            while found := FRAME.match(self.rest):
                self.rest = self.rest[found.end() :]
                self.stream.feed(found[0])
                if self.emulator.dirty:
                    self.emulator.dirty.clear()
                    self.screen = "\n".join(self.line(y) for y in range(self.emulator.lines))
                self.painted = at
                frames.append(Frame(at, self.screen))
        self.chunks.clear()
        return frames

    def line(self, y: int) -> str:
        cells = self.emulator.buffer[y]
        return "".join(cells[x].data for x in range(self.emulator.columns))

    def send(self, keys: str) -> float:
        sent = time.perf_counter()
        os.write(self.master, keys.encode())
        return sent

    def press(self, keys: str) -> str:
        """Untimed. Gives the screen afterwards."""
        self.send(keys)
        self.listen(SETTLING)
        self.frames()
        return self.screen

    def wait_for(self, pattern: str, patience: float = 20) -> float:
        """When a frame first matched."""
        end = time.perf_counter() + patience
        while True:
            self.listen(SETTLING)
            for frame in self.frames():
                if re.search(pattern, frame.screen, re.DOTALL):
                    return frame.at
            expect(time.perf_counter() < end, f"no {pattern!r} in\n{self.screen}")

    def latencies(
        self, keys: Sequence[str], gap: float, shown: Callable[[str], int]
    ) -> list[float]:
        """Milliseconds from each key to the end of the first frame that has its effect.

        Keys go about `gap` apart, whether or not the console keeps up. `shown` is given each
        screen in turn, and says how many of the keys have had their effect.
        """
        # The console may have been left waiting while frames were emulated.
        self.listen(0.1)
        sent = []
        for key in keys:
            sent.append(self.send(key))
            self.listen(gap * random.uniform(0.8, 1.2))
        self.listen(SETTLING)
        painted: list[float] = []
        for frame in self.frames():
            painted += [frame.at] * (shown(frame.screen) - len(painted))
        expect(len(painted) == len(keys), f"{len(painted)} of {len(keys)} keys in\n{self.screen}")
        times = [1000 * (paint - key) for key, paint in zip(sent, painted, strict=True)]
        expect(min(times) > 0, "an effect was seen before its key was sent")
        return times


@contextmanager
def console(root: Path, *args: str, size: tuple[int, int] = (COLUMNS, LINES)) -> Iterator[Terminal]:
    terminal = Terminal(root, args, size)
    try:
        yield terminal
    finally:
        terminal.process.terminate()
        # Reading ends in an error once the console has closed its side.
        with suppress(OSError):
            terminal.listen(20)
        os.close(terminal.master)
        terminal.process.wait()
