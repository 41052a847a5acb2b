"""Us and four durable engines on the same work, each syncing every step. Fails on a missed target.

A garden is timed from its start to its exit. A peer is timed only once it is warm.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from harness import TARGET, expect
from peers import footprint, syncs
from peers.contestants import CALLS, CHAIN, FANOUT, GARDENS, PEERS, SHELL, Contestant, Garden, Peer
from peers.install import Unavailable
from peers.slow_disk import SlowDisk
from peers.work import Job, Workload

# Times the best peer.
TARGETS = {CHAIN: 3, CALLS: 5, FANOUT: 5, SHELL: 2}
SLOW_SYNC_SECONDS = 0.002
# The share of the usual steps that is run on the slow disk, and under strace.
SLOW_SHARE = {CHAIN: 0.1, CALLS: 0.15, FANOUT: 0.5, SHELL: 0.2}
TRACED_SHARE = {CHAIN: 0.05, CALLS: 0.05, FANOUT: 0.1, SHELL: 0.05}

Entry = tuple[Contestant, Job]


@dataclass
class Contest:
    workloads: list[Workload]
    peers: list[Peer]
    rounds: int
    slow_rounds: int
    # For everyone, in place of their own numbers.
    steps: int
    scale: float

    def entries(self, workload: Workload, share: float = 1) -> list[Entry]:
        flows = len(workload.flows)

        def job(usual: int) -> Job:
            steps = self.steps or usual * self.scale * share
            return Job(workload, flows * max(2, round(steps / flows)))

        everyone: list[Contestant] = [*GARDENS, *self.peers]
        return [(one, job(one.steps[workload])) for one in everyone if workload in one.steps]


def row(workload: str, name: str, *cells: object) -> None:
    line = f"{workload:<9}{name:<21}" + "".join(f"{cell!s:>15}" for cell in cells)
    print(line.rstrip(), flush=True)


def race(
    entries: list[Entry], rounds: int, rate: Callable[[Contestant, Job], float]
) -> dict[Contestant, list[float]]:
    """Everyone runs once in each round, so that a slow minute falls on all."""
    rates: dict[Contestant, list[float]] = {one: [] for one, _ in entries}
    for _ in range(rounds):
        for one, job in entries:
            rates[one].append(rate(one, job))
    return rates


def ratios(rates: dict[Contestant, list[float]]) -> dict[Contestant, float]:
    """Each garden's median over the best peer's. Empty if no peer ran."""
    medians = {one: statistics.median(values) for one, values in rates.items()}
    best = max((rate for one, rate in medians.items() if isinstance(one, Peer)), default=0)
    return {one: rate / best for one, rate in medians.items() if best and isinstance(one, Garden)}


def speed(contest: Contest) -> Iterator[str]:
    print(f"\nSteps a second, median of {contest.rounds}")
    row("", "", "steps", "a second", "range", "to best peer", "target")
    for workload in contest.workloads:
        entries, target = contest.entries(workload), TARGETS[workload]
        rates = race(entries, contest.rounds, lambda one, job: one.run(job).rate)
        ours = ratios(rates)
        if not ours:
            yield f"{workload.value}: no peer ran it, so its target is not shown to hold"
        for one, job in entries:
            median = statistics.median(rates[one])
            cells = [f"{median:.0f}", f"{min(rates[one]):.0f}-{max(rates[one]):.0f}"]
            if one in ours:
                is_met = ours[one] >= target
                cells += [f"{ours[one]:.2f}x", f"{target}x {'met' if is_met else 'MISSED'}"]
                if not is_met:
                    yield f"{workload.value}: {one.name} is at {ours[one]:.2f}x, under {target}x"
            row(workload.value, one.name, job.steps, *cells)


def call_costs() -> tuple[float, float]:
    """Microseconds for a sync with nothing to write, and for a call that is no sync."""
    with tempfile.TemporaryFile(dir=TARGET) as file:
        sync = statistics.median(timeit.repeat(partial(os.fsync, file), number=1, repeat=100))
    return sync * 1e6, min(timeit.repeat(os.getppid, number=10_000)) * 100


def slow(contest: Contest) -> Iterator[str]:
    """No target applies: the wait for the disk is the same for all, and bounds the ratio."""
    disk = SlowDisk(SLOW_SYNC_SECONDS)
    (sync, other), (slow_sync, slow_other) = call_costs(), disk.run(call_costs)
    print(f"\nWith {disk.seconds * 1000:g} ms added to every sync, median of {contest.slow_rounds}")
    print(f"Measured: {slow_sync - sync:+.0f} µs a sync, {slow_other - other:+.2f} µs another call")
    row("", "", "steps", "a second", "syncs delayed", "to best peer")
    delayed: dict[Contestant, int] = {}

    def rate(one: Contestant, job: Job) -> float:
        before = disk.delayed
        outcome = disk.run(partial(one.run, job))
        delayed[one] = disk.delayed - before
        return outcome.rate

    for workload in contest.workloads:
        entries = contest.entries(workload, SLOW_SHARE[workload])
        rates = race(entries, contest.slow_rounds, rate)
        ours = ratios(rates)
        for one, job in entries:
            median = f"{statistics.median(rates[one]):.0f}"
            ratio = f"{ours[one]:.2f}x" if one in ours else ""
            row(workload.value, one.name, job.steps, median, delayed[one], ratio)
            if delayed[one] < job.each or max(rates[one]) * disk.seconds > len(job.flows):
                yield f"{workload.value}: {one.name} did not wait for a delayed sync at each step"


def synced(contest: Contest) -> Iterator[str]:
    print("\nSyncs, and the gaps between a flow's steps in which none began and ended")
    row("", "", "steps", "syncs a step", "gaps", "without a sync")
    for workload in contest.workloads:
        for one, job in contest.entries(workload, TRACED_SHARE[workload]):
            found = syncs.count(one, job)
            each = f"{found.total / (job.steps - 1):.2f}"
            row(workload.value, one.name, job.steps, each, found.gaps, found.unsynced_gaps)
            if found.gaps != job.steps - len(job.flows):
                yield f"{workload.value}: the trace of {one.name} does not show every step"
            if found.unsynced_gaps and isinstance(one, Garden):
                yield f"{workload.value}: {one.name} began a step before the last was synced"


def start(contest: Contest) -> Iterator[str]:
    print(f"\nFrom a cold start to the first finished Python step, median of {contest.rounds}")
    entries = [(one, Job(CHAIN, 1)) for one, _ in contest.entries(CHAIN)]
    times = race(entries, contest.rounds, lambda one, job: one.run(job).first_step_seconds)
    for one, seconds in times.items():
        row("", one.name, f"{statistics.median(seconds) * 1000:.0f} ms")
    yield from ()


def memory(contest: Contest) -> Iterator[str]:
    print("\nPeak memory in MB, of the first process (RSS) and of all together (PSS)")
    row("", "", "steps", "first", "all")
    for workload in (CHAIN, FANOUT):
        for one, job in contest.entries(workload, 0.5) if workload in contest.workloads else []:
            peak = footprint.measure(one, job)
            row(workload.value, one.name, job.steps, f"{peak.first_mb:.0f}", f"{peak.all_mb:.0f}")
    yield from ()


# Each prints a table and yields what fell short.
PARTS = {"speed": speed, "syncs": synced, "slow": slow, "start": start, "memory": memory}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, names in {
        "--only": list(PARTS),
        "--workloads": [workload.value for workload in Workload],
        "--peers": [peer.name.lower() for peer in PEERS],
    }.items():
        parser.add_argument(option, nargs="*", type=str.lower, choices=names, default=names)
    parser.add_argument("--rounds", type=positive, help="3 by default, and 1 on the slow disk")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--steps", type=positive, default=0, help="the same number for everyone")
    size.add_argument("--scale", type=float, default=1, help="times each one's usual number")
    return parser.parse_args()


def main() -> None:
    args, began = arguments(), time.monotonic()
    expect("syncs" not in args.only or bool(shutil.which("strace")), "counting syncs needs strace")
    peers, skipped = [], []
    for peer in PEERS:
        if peer.name.lower() in args.peers:
            try:
                peer.folders = peer.install()
                peers.append(peer)
            except Unavailable as error:
                skipped.append(peer.name)
                print(f"skipped {peer.name}: {error}", flush=True)

    workloads = [Workload(name) for name in args.workloads]
    contest = Contest(workloads, peers, args.rounds or 3, args.rounds or 1, args.steps, args.scale)
    faults = [fault for part in args.only for fault in PARTS[part](contest)]
    print(f"\nTook {time.monotonic() - began:.0f} s", flush=True)
    if skipped:
        print(f"Skipped, so missing from every ratio: {', '.join(skipped)}", flush=True)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
