"""The time of each command on a small and a large garden, alone and with a paused runtime up."""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from harness import ENVIRONMENT, GARDEN, PROGRAM, TARGET, expect, scratch_garden, timed
from large import copy_of, fill, large_garden
from terminal import console

MESSAGE = "do count with left = 1"
names = (f"new{n}" for n in count())


@contextmanager
def small_garden() -> Iterator[Path]:
    with scratch_garden({"e0/entity.md": PROGRAM}) as root:
        timed(root, "run", "e0", "do count with left = 100")
        fill(root, entities=10, messages=50, decisions=20)
        yield root


@contextmanager
def paused_runtime(root: Path) -> Iterator[None]:
    with console(root, "--paused") as terminal:
        terminal.wait_for("Timeline")
        terminal.listen(2)
        yield


def field(root: Path, name: str, *args: str, **wanted: str) -> str:
    """From the last line of a command's JSON that has the `wanted` fields."""
    rows = map(json.loads, reversed(timed(root, "--json", *args).output.splitlines()))
    return str(next(row[name] for row in rows if wanted.items() <= row.items()))


def commands(root: Path, forks: Path) -> dict[str, Callable[[], list[str]]]:
    """Each makes ready for one timing, and gives the arguments."""
    failed = field(root, "run", "inbox", subject="failure")
    activation = field(root, "id", "log", "--run", failed)
    since = field(root, "ended", "log", "--run", failed)
    return {
        "chirp": lambda: ["chirp", "e1", MESSAGE],
        "status": lambda: ["status"],
        "inbox": lambda: ["inbox"],
        "show": lambda: ["show", activation],
        "brief": lambda: ["brief", "e1", MESSAGE],
        "log --run": lambda: ["log", "--run", failed],
        "log --since": lambda: ["log", "--since", since],
        "timeline --run": lambda: ["timeline", "--run", failed],
        "check": lambda: ["check"],
        "answer": lambda: ["answer", field(root, "id", "inbox", kind="decision"), "yes"],
        "cancel": lambda: ["cancel", field(root, "run", "chirp", "e1", MESSAGE)],
        "step": lambda: ["step"],
        "prune": lambda: ["prune", "--before", "2000-01-01"],
        "log": lambda: ["log"],
        "log --json": lambda: ["log", "--json"],
        "timeline": lambda: ["timeline"],
        "fork": lambda: ["fork", activation, str(forks / next(names))],
        "retry": lambda: ["retry", failed],
        "new": lambda: ["new", next(names)],
    }


def measure(root: Path, rounds: int, only: list[str]) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory(dir=TARGET) as forks:
        for name, ready in commands(root, Path(forks)).items():
            times: list[float] = []
            # A run can be retried only once before it has failed again.
            most = 0 if only and name not in only else 1 if name == "retry" else rounds
            while len(times) < most and sum(times) < 3:
                times.append(timed(root, *ready()).seconds)
            if times:
                yield name, statistics.median(times)


def first_step(root: Path, environment: dict[str, str]) -> tuple[float, float]:
    """From the start of `run` until it tells of a finished Python step, and until it ends."""
    began, command = time.perf_counter(), [str(GARDEN), "run", "e1", MESSAGE]
    with subprocess.Popen(command, cwd=root, env=environment, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        line = process.stderr.readline().decode()
        told = time.perf_counter() - began
    expect(process.returncode == 0 and line.startswith("✓ e1 count"), f"no step: {line}")
    return told, time.perf_counter() - began


def first_steps(rounds: int) -> None:
    with scratch_garden({f"e{n}/entity.md": PROGRAM for n in range(10)}) as root:
        paths = {"Python on PATH": ENVIRONMENT}
        if pyenv := shutil.which("pyenv"):
            shims = Path(subprocess.check_output([pyenv, "root"], text=True).strip(), "shims")
            paths["pyenv's shim"] = {**ENVIRONMENT, "PATH": f"{shims}:{ENVIRONMENT['PATH']}"}
        for label, environment in paths.items():
            for is_fresh in (True, False):
                times = []
                for _ in range(rounds):
                    if is_fresh:
                        shutil.rmtree(root / ".garden", ignore_errors=True)
                    times.append(first_step(root, environment))
                told, ended = (1000 * statistics.median(part) for part in zip(*times, strict=True))
                where = f"run, {label}{', no .garden/' if is_fresh else ''}"
                print(f"{where:<36} {told:6.1f} to the first step, {ended:.1f} in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--garden", choices=["small", "large"], action="append")
    parser.add_argument("--only", metavar="COMMAND", action="append", default=[])
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    print(f"milliseconds, the median of up to {args.rounds}")
    for size in args.garden or ["small", "large"]:
        if size == "small" and (not args.only or "run" in args.only):
            first_steps(args.rounds)
        for setting in ("alone", "attached"):
            with ExitStack() as stack:
                root = stack.enter_context(
                    small_garden() if size == "small" else copy_of(large_garden())
                )
                # A copy's folders are new to it.
                timed(root, "status")
                if setting == "attached":
                    stack.enter_context(paused_runtime(root))
                for name, seconds in measure(root, args.rounds, args.only):
                    print(f"{size:<6} {setting:<9} {name:<19} {1000 * seconds:8.1f}", flush=True)


if __name__ == "__main__":
    main()
