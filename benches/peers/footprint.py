"""The peak memory of a contestant, sampled from outside in a run that is not timed."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from peers.contestants import Contestant
from peers.work import Job


@dataclass
class Footprint:
    # Resident in the process that was started: our engine, or a peer's Python.
    first_mb: float = 0
    # With its workers and servers, counting a shared page once.
    all_mb: float = 0


def children(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            found += map(int, file.read_text().split())
    return found


def megabytes(pid: int, file: str, field: str) -> float:
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/{file}").read_text().splitlines():
            if line.startswith(f"{field}:"):
                return int(line.split()[1]) / 1024
    return 0


def tree_mb(pid: int) -> float:
    return megabytes(pid, "smaps_rollup", "Pss") + sum(map(tree_mb, children(pid)))


def measure(contestant: Contestant, job: Job) -> Footprint:
    peak = Footprint()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(contestant.run, job)
        while not running.done():
            time.sleep(0.02)
            for pid in children(os.getpid()):
                # The latest, since until it execs a child shows this process's peak.
                peak.first_mb = megabytes(pid, "status", "VmHWM") or peak.first_mb
                peak.all_mb = max(peak.all_mb, tree_mb(pid))
        running.result()
    return peak
