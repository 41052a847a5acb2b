"""`garden serve` as a child process, and a client of its socket."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import ENVIRONMENT, GARDEN, expect

SECRET = "a benchmark's secret"
UNLIMITED = "```settings\nmax-activations: 10000000\n```\n"


def report(what: str, value: float, unit: str) -> None:
    print(f"{what:<28} {value:8.2f} {unit}", flush=True)


class Client:
    def __init__(self, root: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(root / ".garden/socket"))
        self.lines = self.socket.makefile("rb")
        expect("hello" in json.loads(self.lines.readline()), "the runtime did not greet")

    def close(self) -> None:
        self.lines.close()
        self.socket.close()

    def ask(self, kind: str, question: object = None) -> Any:
        line = {"request": {"number": 0, "request": {kind: question}}}
        self.socket.sendall(json.dumps(line).encode() + b"\n")
        result = json.loads(self.lines.readline())["response"]["result"]
        expect("Ok" in result, f"{kind} was refused: {result}")
        return result["Ok"][kind]

    def chirp(self, entity: str, statement: str) -> str:
        """Gives its run."""
        message = {"entity": entity, "statement": statement, "args": []}
        return str(self.ask("Chirp", {"message": message, "key": None})["run"])

    def settle(self, run: str) -> Any:
        rest = self.ask("Settle", {"run": run, "whole_garden": False})
        expect(not rest["failures"], f"the run failed: {rest['failures']}")
        return rest

    def run(self, entity: str, statement: str) -> float:
        """Seconds from sending the message until its run is at rest."""
        began = time.perf_counter()
        self.settle(self.chirp(entity, statement))
        return time.perf_counter() - began


@dataclass
class Server:
    pid: int
    client: Client
    # Where it takes webhooks, if it does.
    hooks: str | None

    def wait_until_idle(self) -> None:
        used = -1.0
        while used < (used := processor_seconds(self.pid)):
            time.sleep(0.6)


def megabytes(pid: int, field: str = "VmHWM") -> float:
    """The most that was ever resident, unless another field of /proc/PID/status is named."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def processor_seconds(pid: int) -> float:
    stat = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def served(root: Path) -> Iterator[Server]:
    command = [str(GARDEN), "serve", "--json", "--quiet"]
    environment = {**ENVIRONMENT, "GARDEN_HOOK_SECRET": SECRET, "GARDEN_LISTEN": "127.0.0.1:0"}
    with subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout is not None
            hooks = json.loads(process.stdout.readline())["hooks"]
            with closing(Client(root)) as client:
                yield Server(process.pid, client, hooks)
        finally:
            process.terminate()
