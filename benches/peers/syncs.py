"""Reads from a trace whether a sync lies between each step of a flow and the next.

A step shows as the write of its line. The sync must begin after that write and succeed before the
flow's next. The trace does not show what the sync held; the power-cut tests cover that. An effect
is written after its step's commit, so for effects this shows only that no two share a sync.
"""

import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass

from peers.contestants import Contestant, Garden
from peers.work import LINES, Job

STRACE = "strace -f -y -qq --seccomp-bpf -e signal=none -e trace=write,fsync,fdatasync,syncfs"
STEP = re.compile(rf'write\(\d+<[^>]*/{LINES}>, "(flow-\d+)\\n"')
SYNC = re.compile(r"(?:fsync|fdatasync|syncfs)\(\d+<([^>]*)>")


@dataclass
class Syncs:
    # Of any file, from the first step to the last.
    total: int = 0
    # Between one step of a flow and its next.
    gaps: int = 0
    unsynced_gaps: int = 0


def read(trace: Iterable[str], journal: str) -> Syncs:
    """Only a sync of a path that contains `journal` closes a gap."""
    found = Syncs()
    last_step: dict[str, int] = {}
    # By thread: where its sync began, and of what.
    syncing: dict[str, tuple[int, str]] = {}
    synced_to, total = -1, 0
    for position, line in enumerate(trace):
        thread, call = line.strip().split(maxsplit=1)
        if step := STEP.match(call):
            if step[1] in last_step:
                found.gaps += 1
                found.unsynced_gaps += synced_to < last_step[step[1]]
            last_step[step[1]] = position
            found.total = total
        elif sync := SYNC.match(call):
            syncing[thread] = position, sync[1]
        if thread in syncing and not call.endswith("<unfinished ...>"):
            began, path = syncing.pop(thread)
            if last_step and call.endswith("= 0"):
                total += 1
                if journal in path:
                    synced_to = max(synced_to, began)
    return found


def count(contestant: Contestant, job: Job) -> Syncs:
    with tempfile.NamedTemporaryFile("r") as trace:
        contestant.run(job, under=[*STRACE.split(), "-o", trace.name])
        return read(trace, "/.garden/" if isinstance(contestant, Garden) else "")
