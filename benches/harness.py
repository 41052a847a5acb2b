"""Scratch gardens on the disk that holds the checkout, and timed runs of the release binary."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# Not the system's temporary folder, which may be in memory, where a sync is free.
TARGET = Path(__file__).resolve().parent.parent / "target"
GARDEN = TARGET / "release" / "garden"
# The same interpreter as the peers use.
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
# A chain of Python steps that each append a line.
PROGRAM = """\
# To count with left

```python
effects.append("lines", "x\\n")
```

If {{left}} > 1, Do count with left = {{left}} - 1
"""


@dataclass
class Timing:
    seconds: float
    # The most that the process, or any one of its workers, had resident.
    peak_mb: float
    output: str


@contextmanager
def scratch_garden(files: dict[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=TARGET) as scratch:
        for name, text in {"garden.md": "", **files}.items():
            file = Path(scratch, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        yield Path(scratch)


def timed(root: Path, *args: str, status: int = 0) -> Timing:
    return timed_command(root, [str(GARDEN), *args], status=status)


def timed_command(
    root: Path, command: list[str], environment: dict[str, str] = ENVIRONMENT, status: int = 0
) -> Timing:
    """The whole process, from its start to its exit, with progress going to a file."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=stdout, stderr=stderr)
        _, ended, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(ended)
        stdout.seek(0)
        stderr.seek(0)
        failure = f"{shlex.join(command)} gave {process.returncode}:\n{stderr.read()[-2000:]}"
        expect(process.returncode == status, failure)
        return Timing(seconds, usage.ru_maxrss / 1024, stdout.read())


def expect(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(otherwise)
