"""A runtime that is up: its memory, kinds of step, the ways into it, and the console's panes."""

import argparse
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import large
import live_inputs
import live_memory
import live_panes
import live_steps
from harness import PROGRAM, expect, scratch_garden
from served import UNLIMITED, report, served

SETTINGS = {"garden.md": f"{UNLIMITED}\n{live_steps.AGENT}"}
FILES = {**SETTINGS, **live_steps.FILES, **live_inputs.FILES}
PARTS = [*live_steps.KINDS, "sleepers", *live_inputs.PARTS, "busy"]
PARKING = """\
# To park with entities, calls

```python
print("\\n".join(f"e{1 + n % (int({{entities}}) - 1)}" for n in range({{calls}})))
```

Have {{item}} do count with left = 1 for each item in {{output.text}} after 99999h
"""
Wanted = Callable[[str], bool]


def add(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def crowd(root: Path) -> None:
    """The large garden, but its messages wait for timers, since `serve` would do them."""
    subprocess.run(["cp", "-a", large.long_history(), root], check=True)
    (root / "complete").unlink()
    entities = {f"e{n}/entity.md": PROGRAM for n in range(1, large.ENTITIES)}
    add(root, {**entities, **SETTINGS, "parker/entity.md": PARKING})
    with served(root) as server:
        message = f"do park with entities = {large.ENTITIES}, calls = {large.WAITING}"
        server.client.chirp("parker", message)
        while not (timers := server.client.ask("Status")["timers"]):
            time.sleep(0.1)
        expect(timers == large.WAITING, "a message is missing")


def in_use(root: Path, wanted: Wanted) -> None:
    add(root, FILES)
    began = time.perf_counter()
    with served(root) as server:
        report("start", time.perf_counter() - began, "s")
        server.wait_until_idle()
        live_steps.measure(root, server, wanted)
        live_inputs.measure(root, server, wanted)
        if wanted("busy"):
            live_panes.busy(root, server)


def memory(wanted: Wanted) -> None:
    for name, measure in live_memory.PARTS.items():
        if wanted(name):
            measure()


def small(wanted: Wanted) -> None:
    with scratch_garden({}) as root:
        in_use(root, wanted)


def crowded(wanted: Wanted) -> None:
    with large.copy_of(large.kept("crowded-garden", crowd)) as root:
        in_use(root, wanted)


def triggers(wanted: Wanted) -> None:
    with scratch_garden(live_inputs.triggered(5000)) as root:
        in_use(root, lambda part: part in ("append", *live_inputs.PARTS) and wanted(part))


@contextmanager
def small_and_waiting() -> Iterator[Path]:
    with scratch_garden({}) as root:
        large.fill(root, entities=20, messages=200, decisions=20)
        yield root


def large_and_waiting() -> AbstractContextManager[Path]:
    return large.copy_of(large.large_garden())


def panes(wanted: Wanted) -> None:
    for size, garden in (("small", small_and_waiting), ("large", large_and_waiting)):
        if wanted(size):
            with garden() as root:
                print(size)
                live_panes.paused(root)


GROUPS = {group.__name__: group for group in (small, crowded, triggers, panes, memory)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=GROUPS, action="append")
    parser.add_argument(
        "--part", choices=[*live_memory.PARTS, *PARTS, "small", "large"], action="append"
    )
    args = parser.parse_args()
    for name in args.only or GROUPS:
        print(f"# {name}", flush=True)
        GROUPS[name](lambda part: not args.part or part in args.part)


if __name__ == "__main__":
    main()
