"""The time of each short command, with and without a runtime, on a small and a large garden."""

import statistics
import subprocess
from pathlib import Path

from harness import ENVIRONMENT, GARDEN, PROGRAM, scratch_garden, timed

ROUNDS = 9
# Entities, and activations in history.
SIZES = [(10, 100), (100, 5_000), (1_000, 50_000)]


def measure(root: Path, label: str) -> None:
    activation = timed(root, "log").output.splitlines()[-1].split()[2]
    commands = {
        "check": ["check"],
        "status": ["status"],
        "inbox": ["inbox"],
        "show": ["show", activation],
        "log": ["log", "--json"],
        "run": ["run", "e0", "do count with left = 1"],
        "chirp": ["chirp", "e0", "do count with left = 1"],
    }
    times = {
        name: statistics.median(timed(root, *args).seconds for _ in range(ROUNDS))
        for name, args in commands.items()
    }
    print(f"{label:<46}", "  ".join(f"{name} {1000 * s:.0f}" for name, s in times.items()))


def main() -> None:
    print(f"milliseconds, the median of {ROUNDS}")
    for entities, history in SIZES:
        with scratch_garden({f"e{n}/entity.md": PROGRAM for n in range(entities)}) as root:
            timed(root, "run", "e0", f"do count with left = {history}")
            label = f"{entities} entities, {history} activations"
            measure(root, f"{label}, alone")
            command = [str(GARDEN), "serve", "--json", "--quiet"]
            with subprocess.Popen(command, cwd=root, env=ENVIRONMENT, stdout=subprocess.PIPE) as up:
                try:
                    assert up.stdout is not None
                    up.stdout.readline()
                    measure(root, f"{label}, served")
                finally:
                    up.terminate()


if __name__ == "__main__":
    main()
