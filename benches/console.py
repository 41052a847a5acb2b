"""The console's speed, rest and memory, with the runtime in its process and attached to one."""

import argparse
import json
import math
import random
import re
import statistics
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from harness import expect, scratch_garden, timed
from large import RUNS, STEPS, long_history
from served import megabytes, processor_seconds, served
from terminal import Terminal, console

# Each line is 100 bytes, and says how many have gone before it.
FLOOD = """\
# To flood with rate, megabytes

```python
import sys, time
began, rate = time.monotonic(), float({{rate}})
for block in range(int({{megabytes}}) * 100):
    lines = (f"\\033[32mline {block * 100 + n:09}\\033[0m {'.' * 75}\\n" for n in range(100))
    sys.stdout.write("".join(lines))
    sys.stdout.flush()
    time.sleep(max(0, began + block / 100 / rate - time.monotonic()))
```
"""
PAGE_UP, PAGE_DOWN, BACKSPACE = "\x1b[5~", "\x1b[6~", "\x7f"
# A held key repeats this often.
HELD = 1 / 30
FRAME_MS = 16

shortfalls: list[str] = []


@dataclass
class Setting:
    name: str
    # The process of `garden serve`, if the console is attached to one.
    server: int | None

    def report(self, what: str, value: float, unit: str, limit: float, more: str = "") -> None:
        line = f"{self.name:<10} {what:<34} {value:7.1f} {unit:<2} (under {limit}) {more}"
        print(line, flush=True)
        if value >= limit:
            shortfalls.append(line)

    def report_keys(self, what: str, times: list[float]) -> None:
        more = f"median {statistics.median(times):.1f}, worst {max(times):.1f}, {len(times)} keys"
        p99 = sorted(times)[math.ceil(0.99 * len(times)) - 1]
        self.report(f"{what}, 99th percentile", p99, "ms", FRAME_MS, more)

    def processes(self, terminal: Terminal) -> list[int]:
        return [pid for pid in (terminal.process.pid, self.server) if pid]


@contextmanager
def setting(root: Path, attached: bool) -> Iterator[Setting]:
    if not attached:
        yield Setting("in-process", None)
        return
    with served(root) as server:
        yield Setting("attached", server.pid)


def at_rest() -> AbstractContextManager[Path]:
    return nullcontext(long_history())


def flooding() -> AbstractContextManager[Path]:
    return scratch_garden({"e/entity.md": FLOOD})


def first_frame(root: Path, where: Setting) -> None:
    times = []
    for _ in range(11):
        with console(root) as terminal:
            painted = terminal.wait_for(rf"(?=.* e10 +passive)(?=.* n={RUNS * STEPS} )")
            times.append(1000 * (painted - terminal.began))
    more = f"best {min(times):.0f}, worst {max(times):.0f}"
    where.report("first frame, median", statistics.median(times), "ms", 100, more)


def idle(root: Path, where: Setting) -> None:
    def used(pids: list[int]) -> float:
        return sum(map(processor_seconds, pids))

    with console(root) as terminal:
        terminal.wait_for("at rest")
        terminal.listen(2)
        before, seconds = used(where.processes(terminal)), 10
        terminal.listen(seconds)
        share = (used(where.processes(terminal)) - before) / seconds
        where.report("idle, share of a core", 100 * share, "%", 1)


def paging(root: Path, where: Setting) -> None:
    def place(screen: str) -> float:
        steps = [int(n) for n in re.findall(r"┃ spin .* n=(\d+)", screen)]
        return (min(steps) + max(steps)) / 2

    def hold(key: str) -> list[float]:
        # The first press only takes the selection to the edge of the pane.
        before = place(terminal.press(key))
        after = place(terminal.press(key * 2))
        page = (after - before) / 2
        expect(page != 0, "the timeline does not move")
        return terminal.latencies([key] * 500, HELD, lambda s: round((place(s) - after) / page))

    def jump(key: str, pattern: str) -> float:
        expect(not re.search(pattern, terminal.screen, re.DOTALL), f"{pattern} is there already")
        sent = terminal.send(key)
        return 1000 * (terminal.wait_for(pattern) - sent)

    with console(root) as terminal:
        terminal.wait_for(f" n={RUNS * STEPS} ")
        terminal.press(PAGE_UP)
        times = hold(PAGE_UP)
        jumps = [jump("g", " n=1 ")]
        times += hold(PAGE_DOWN)
        jumps += [jump("r", f" n={STEPS} "), jump("g", " n=1 "), jump("G", f" n={STEPS} ")]
        jumps += [jump("r", f" n={RUNS * STEPS} ")]
        where.report_keys("held page key", times)
        where.report("g, G and one run, worst", max(jumps), "ms", 100)


def lines_printed(screen: str) -> int:
    return max(int(n) for n in re.findall(r"line (\d{9})", screen))


def flips(is_on: Callable[[str], bool]) -> Callable[[str], int]:
    """Counts how often `is_on` changes, from false."""
    count = 0

    def shown(screen: str) -> int:
        nonlocal count
        count += is_on(screen) != (count % 2 == 1)
        return count

    return shown


@contextmanager
def flood(root: Path) -> Iterator[Terminal]:
    """A step that prints 10 MB a second for as long as the console is used."""
    with console(root) as terminal:
        terminal.wait_for("Timeline")
        sent = timed(root, "chirp", "--json", "e", "do flood with rate = 10, megabytes = 1000")
        terminal.wait_for(r"line \d{9}")
        began, before = terminal.painted, lines_printed(terminal.screen)
        yield terminal
        rate = (lines_printed(terminal.screen) - before) * 100 / 1e6 / (terminal.painted - began)
        expect(rate >= 9.9, f"the screen kept up with only {rate:.1f} MB a second")
        timed(root, "cancel", json.loads(sent.output)["run"])


def keys_in_a_flood(root: Path, where: Setting) -> None:
    with flood(root) as terminal:
        terminal.press("c")
        times = []
        for _ in range(5):
            times += terminal.latencies(["~"] * 50, HELD, lambda screen: screen.count("~"))
            times += terminal.latencies(
                [BACKSPACE] * 50, HELD, lambda screen: 50 - screen.count("~")
            )
        where.report_keys("typing in a flood", times)
    with flood(root) as terminal:
        for _ in range(6):
            is_output = "line 0" in terminal.press("z")
            terminal.press("z" if is_output else "z\t")
            if is_output:
                break
        times = terminal.latencies(
            ["z"] * 200, 2 * HELD, flips(lambda screen: "Timeline" not in screen)
        )
        where.report_keys("zooming in a flood", times)


def memory(root: Path, where: Setting) -> None:
    with console(root) as terminal:
        terminal.wait_for("Timeline")
        timed(root, "chirp", "e", "do flood with rate = 1000, megabytes = 1000")
        terminal.wait_for("(?=.*line 009999999)(?=.* done in )", patience=300)
        peaks = [megabytes(pid) for pid in where.processes(terminal)]
        where.report("peak memory after 1 GB", sum(peaks), "MB", 100)


PARTS = {
    "start": (at_rest, first_frame),
    "idle": (at_rest, idle),
    "paging": (at_rest, paging),
    "flood": (flooding, keys_in_a_flood),
    "memory": (flooding, memory),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    random.seed(1)
    for part in parser.parse_args().only or PARTS:
        garden, measure = PARTS[part]
        for attached in (False, True):
            with garden() as root, setting(root, attached) as where:
                measure(root, where)
    expect(not shortfalls, "\n".join(["short of the mark:", *shortfalls]))


if __name__ == "__main__":
    main()
