"""Kinds of step, each as a chain in a runtime that is up."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import expect
from served import Server, report

MEGABYTE = 1_000_000
AGAIN = "If {{left}} > 1, Do go with left = {{left}} - 1"
TALLY = 'effects.append("tally", "x")'
AGENT = "# Animator scripted\n\n```settings\ncommand: printf x >> tally\n```\n"


def inset(kind: str, *lines: str) -> str:
    return f"```{kind}\n" + "\n".join(lines) + "\n```"


def go(*parts: str) -> str:
    return "\n\n".join(["# To go with left", *parts]) + "\n"


def state(size: int) -> str:
    read = 'count = int(effects.read("state")[:9]) + 1'
    return go(inset("python", read, f'effects.write("state", str(count).ljust({size}))'), AGAIN)


def tallied(home: Path) -> int:
    return (home / "tally").stat().st_size if (home / "tally").exists() else 0


def counted(home: Path) -> int:
    return int((home / "state").read_text())


@dataclass
class Kind:
    steps: int
    program: str
    # How many steps have left their mark in the entity's folder.
    done: Callable[[Path], int] = tallied


KINDS = {
    "append": Kind(2000, go(inset("python", TALLY), AGAIN)),
    "state-100-B": Kind(2000, state(100), counted),
    "state-1-MB": Kind(100, state(MEGABYTE), counted),
    "import": Kind(2000, go(inset("python", "import asyncio, decimal, sqlite3", TALLY), AGAIN)),
    "argument-1-MB": Kind(
        100,
        go(inset("python", f'print("x" * {MEGABYTE})'))
        + "\nDo pass with left = {{left}}, value = {{output.text}}\n\n"
        + "# To pass with left, value\n\n"
        + inset("python", f"assert len({{{{value}}}}) == {MEGABYTE}", TALLY)
        + "\n\nIf {{left}} > 1, Do pass with left = {{left}} - 1, value = {{value}}\n",
    ),
    "reply-1-MB": Kind(
        100,
        go("Have reply-1-MB do fill as part")
        + "\n"
        + inset("python", f"assert len({{{{part.text}}}}) == {MEGABYTE}", TALLY)
        + f"\n\n{AGAIN}\n\n# To fill\n\n"
        + inset("python", f'print("x" * {MEGABYTE})'),
    ),
    "gate-wrote": Kind(300, go(inset("python", TALLY), inset("gate", "wrote: tally"), AGAIN)),
    "gate-run": Kind(200, go(inset("python", TALLY), inset("gate", "run: test -s tally"), AGAIN)),
    "agent": Kind(10, go("Add an x.", inset("settings", "animator: scripted"), AGAIN)),
}
SLEEPERS = 100
SLEEPING = f"""\
# To go

{inset("python", f"print(list(range({SLEEPERS})))")}

Have sleepers do sleep for each item in {{{{output.text}}}}

# To sleep

{inset("python", "import time", "time.sleep(1)", TALLY)}
"""
FILES = {
    **{f"{name}/entity.md": kind.program for name, kind in KINDS.items()},
    **{f"{name}/state": "0" for name, kind in KINDS.items() if kind.done is counted},
    "sleepers/entity.md": SLEEPING,
    "sleepers/config.md": inset("settings", f"concurrency: {SLEEPERS}") + "\n",
}


def measure(root: Path, server: Server, wanted: Callable[[str], bool]) -> None:
    for name, kind in KINDS.items():
        if not wanted(name):
            continue
        before = kind.done(root / name)
        server.client.run(name, "do go with left = 1")
        seconds = server.client.run(name, f"do go with left = {kind.steps}")
        expect(kind.done(root / name) == before + 1 + kind.steps, f"{name}: a step is missing")
        report(name, 1000 * seconds / kind.steps, "ms a step")
    if wanted("sleepers"):
        before = tallied(root / "sleepers")
        seconds = server.client.run("sleepers", "do go")
        expect(tallied(root / "sleepers") == before + SLEEPERS, "a sleeper is missing")
        report(f"{SLEEPERS} steps that sleep 1 s", seconds, "s")
