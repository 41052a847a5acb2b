"""Who runs each workload, for how many steps, and one checked run of it."""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Union

from harness import ENVIRONMENT, GARDEN, expect, scratch_garden, timed_command
from peers import gardens, install
from peers.work import HOST, LINES, WARM_UP, Job, Workload

CHAIN, CALLS, FANOUT, SHELL = Workload.CHAIN, Workload.CALLS, Workload.FANOUT, Workload.SHELL


@dataclass
class Outcome:
    rate: float
    # From the start of the process to its first finished step. For a garden, to its exit.
    first_step_seconds: float


@dataclass(eq=False)
class Garden:
    name: str
    steps: dict[Workload, int]
    write: gardens.Writer

    def run(self, job: Job, under: Sequence[str] = ()) -> Outcome:
        program = self.write(job)
        with scratch_garden(program.files) as root:
            timing = timed_command(root, [*under, str(GARDEN), "run", "main", program.message])
            check(self.name, job, root)
        return Outcome(job.steps / timing.seconds, timing.seconds)


@dataclass(eq=False)
class Peer:
    name: str
    steps: dict[Workload, int]
    install: Callable[[], list[Path]]
    folders: list[Path] = field(default_factory=list)

    def run(self, job: Job, under: Sequence[str] = ()) -> Outcome:
        module = f"peers.bench_{self.name.lower()}"
        command = [*under, sys.executable, "-B", "-m", module, job.workload.value, str(job.steps)]
        environment = {
            **ENVIRONMENT,
            "PATH": os.pathsep.join([*map(str, self.folders), ENVIRONMENT["PATH"]]),
            "PYTHONPATH": str(Path(__file__).resolve().parent.parent),
            "DO_NOT_TRACK": "1",
            "LANGSMITH_TRACING_V2": "false",
            "no_proxy": HOST,
            "NO_PROXY": HOST,
        }
        with scratch_garden({}) as root:
            began = time.monotonic()
            report = json.loads(timed_command(root, command, environment).output)
            check(self.name, job, root)
        return Outcome(job.steps / report["seconds"], report["warm_at"] - began)


Contestant = Union[Garden, Peer]


def check(name: str, job: Job, root: Path) -> None:
    files = [*root.glob(LINES), *root.glob(f"*/{LINES}")]
    lines = Counter(line for file in files for line in file.read_text().splitlines())
    del lines[WARM_UP]
    expect(
        lines == dict.fromkeys(job.flows, job.each),
        f"{name}, {job.workload.value}: each flow should write {job.each} lines, not {dict(lines)}",
    )


# Each gets enough steps for about two seconds.
GARDENS = [
    Garden("garden", {CHAIN: 8000}, gardens.chain_of(gardens.PYTHON)),
    Garden("garden, effects", {CHAIN: 8000}, gardens.chain_of(gardens.EFFECT)),
    Garden("garden", {CALLS: 4000}, gardens.calls),
    Garden("garden, one entity", {FANOUT: 20_000}, gardens.one_entity),
    Garden("garden, 100 entities", {FANOUT: 20_000}, gardens.an_entity_each),
    Garden("garden", {SHELL: 2500}, gardens.chain_of(gardens.SHELL)),
]
PEERS = [
    Peer("LangGraph", {CHAIN: 2000, FANOUT: 1500, SHELL: 1000}, install.langgraph),
    Peer("DBOS", {CHAIN: 1400, FANOUT: 1000, SHELL: 800}, install.dbos),
    Peer("Restate", {CHAIN: 1600, CALLS: 400, FANOUT: 4000, SHELL: 1000}, install.restate),
    Peer("Temporal", {CHAIN: 150, FANOUT: 300, SHELL: 150}, install.temporal),
]
