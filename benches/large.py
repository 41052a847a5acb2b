"""The large gardens, made once and kept in `target/`. Run this to make them ahead of need."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import PROGRAM, TARGET, expect, scratch_garden, timed

RUNS, STEPS = 20, 50_000
ENTITIES, WAITING, DECISIONS = 10_000, 100_000, 100
SPIN = (
    "# To spin with n, last\n\nIf {{n}} < {{last}}, Do spin with n = {{n}} + 1, last = {{last}}\n"
)
# What fills the hoppers, the inbox and the list of failed runs.
DESK = """\
# To spread with entities, messages

```python
for n in range(int({{messages}})):
    effects.send(f"e{1 + n % (int({{entities}}) - 1)}", "count", left=1)
```

# To decide with n

Is {{n}} any good?

```settings
animator: human
```

# To fail

```sh
exit 1
```
"""


def kept(name: str, make: Callable[[Path], None]) -> Path:
    root = TARGET / name
    if not (root / "complete").exists():
        print(f"making {root}", flush=True)
        shutil.rmtree(root, ignore_errors=True)
        make(root)
        (root / "complete").touch()
    return root


@contextmanager
def copy_of(garden: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=TARGET) as scratch:
        subprocess.run(["cp", "-a", f"{garden}/.", scratch], check=True)
        subprocess.run(["sync", "-f", scratch], check=True)
        yield Path(scratch)


def long_history() -> Path:
    """1,000 entities at rest, and a million activations of `e0`. Step n has the argument `n`."""

    def make(root: Path) -> None:
        files = {f"e{n}/entity.md": PROGRAM for n in range(1, 1_000)}
        with scratch_garden({**files, "e0/entity.md": SPIN}) as scratch:
            for first in range(0, RUNS * STEPS, STEPS):
                message = f"do spin with n = {first + 1}, last = {first + STEPS}"
                timed(scratch, "run", "--quiet", "e0", message)
            scratch.rename(root)
        timed(root, "run", "--quiet")

    return kept("console-history", make)


def fill(root: Path, entities: int, messages: int, decisions: int) -> None:
    """Adds entities up to this number, and `desk`, with open decisions and a failed run.

    Then it spreads waiting messages over `e1` and those after it.
    """
    for name, text in {**{f"e{n}": PROGRAM for n in range(1, entities)}, "desk": DESK}.items():
        (root / name).mkdir(exist_ok=True)
        (root / name / "entity.md").write_text(text)
    (root / "desk/hopper").mkdir()
    for n, message in enumerate(
        ["do fail", *(f"do decide with n = {n}" for n in range(decisions))]
    ):
        (root / f"desk/hopper/{n}.md").write_text(message)
    timed(root, "run", "--quiet", status=1)
    timed(root, "chirp", "desk", f"do spread with entities = {entities}, messages = {messages}")
    timed(root, "step")
    rows = [json.loads(row) for row in timed(root, "status", "--json").output.splitlines()]
    expect(sum(row["hopper"] for row in rows) == messages, "a message is missing")


def large_garden() -> Path:
    """That history, with 10,000 entities, 100,000 waiting messages and 100 open decisions.

    A runtime that is not paused does the work that waits, so use a copy.
    """

    def make(root: Path) -> None:
        subprocess.run(["cp", "-a", long_history(), root], check=True)
        (root / "complete").unlink()
        fill(root, ENTITIES, WAITING, DECISIONS)

    return kept("large-garden", make)


if __name__ == "__main__":
    print(large_garden())
