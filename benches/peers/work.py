"""The work that every peer does. Each runs in an empty folder, as `bench_PEER WORKLOAD STEPS`."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum

HOST = "127.0.0.1"
LINES = "lines"
WARM_UP = "warm-up"


class Workload(Enum):
    CHAIN = "chain"
    CALLS = "calls"
    FANOUT = "fanout"
    SHELL = "shell"

    @property
    def flows(self) -> list[str]:
        return [f"flow-{n}" for n in range(100 if self is Workload.FANOUT else 1)]


@dataclass
class Job:
    workload: Workload
    steps: int
    warm_at: float = 0

    @staticmethod
    def from_arguments() -> "Job":
        workload, steps = sys.argv[1:]
        return Job(Workload(workload), int(steps))

    @property
    def flows(self) -> list[str]:
        return self.workload.flows

    @property
    def each(self) -> int:
        return self.steps // len(self.flows)

    def step(self, flow: str) -> None:
        if self.workload is Workload.SHELL:
            subprocess.run(["sh", "-c", f"echo {flow} >> {LINES}"], check=True)
        else:
            with open(LINES, "a") as file:
                file.write(f"{flow}\n")

    def warmed_up(self) -> None:
        """Marks the end of the first step, on a clock that all processes share."""
        self.warm_at = time.monotonic()

    @contextmanager
    def timed(self) -> Iterator[None]:
        """A peer is charged for neither its start nor its exit."""
        began = time.monotonic()
        yield
        print(json.dumps({"seconds": time.monotonic() - began, "warm_at": self.warm_at}))


def free_ports(count: int) -> list[int]:
    """Not the usual ones, where someone's own server may be listening."""
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


@contextmanager
def server(command: list[str], settings: dict[str, str]) -> Iterator[None]:
    with subprocess.Popen(command, env={**os.environ, **settings}, stdout=sys.stderr) as process:
        try:
            yield
        finally:
            process.kill()


def pauses_until_up() -> Iterator[float]:
    """How long to wait after each attempt to reach a server that is starting."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        yield 0.02
    raise TimeoutError("the server did not start")
