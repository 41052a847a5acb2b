"""Pictures of the console.

With no arguments, drives the real console through the sample sprint for the README's picture.
Given files that the snapshot tests recorded, paints each beside itself.
"""

import sys
import tempfile
from pathlib import Path

import pyte
from harness import TARGET, expect, timed
from painter import paint
from terminal import console

PICTURE = TARGET.parent / "docs" / "console.png"


def readme() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "sample-garden")
        timed(Path(scratch), "init", str(root), "--sample")
        for order in ["W-2", "W-1"]:
            timed(root, "run", "sprint-orders", f"do open with order = {order}")
        with console(root, "--theme=dark", size=(140, 42)) as terminal:
            terminal.wait_for("2 need you")
            terminal.press("bplanner review\r")
            terminal.press("a\x0e\r")
            terminal.wait_for("breakpoint .*next: planner review")
            # The source of the step to come, beside what the last one changed.
            terminal.press("rll\t\t\tl")
            expect("build+2" in terminal.screen, terminal.screen)
            paint(terminal.emulator).quantize(128).save(PICTURE, optimize=True)


def recording(file: Path) -> None:
    columns, lines = map(int, file.suffix[1:].split("x"))
    screen = pyte.Screen(columns, lines)
    pyte.ByteStream(screen).feed(file.read_bytes())
    paint(screen).save(f"{file}.png")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        recording(Path(name))
    if not sys.argv[1:]:
        readme()
