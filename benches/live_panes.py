"""Each pane of the console, from a key to the last paint that it causes."""

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from harness import expect
from served import Server, report
from terminal import Frame, Terminal, console

BACKSPACE, ESCAPE, TAB, BACKTAB = "\x7f", "\x1b", "\t", "\x1b[Z"
GAP = 0.06


def typing(text: str) -> list[str]:
    return [*text, *BACKSPACE * len(text)] * 5


def there_and_back(out: str, back: str) -> list[str]:
    return ([out] * 4 + [back] * 4) * 4


# The keys that get there, those that are timed, and those that leave for the next.
ROUTE: dict[str, tuple[str, Sequence[str], str]] = {
    "Timeline, paging": ("", there_and_back("\x1b[5~", "\x1b[6~"), ""),
    "switching panes": ("", [TAB, BACKTAB] * 16, ""),
    "Inspector, tabs": (BACKTAB * 2, ["l", "h"] * 16, TAB * 2),
    "Entities, moving": (TAB + "jj", there_and_back("j", "k"), ""),
    "Entities, finding": ("/", typing("e19"), ESCAPE),
    "Hopper, moving": (TAB, there_and_back("j", "k"), ""),
    "Inbox, next": ("a", ["\x0e"] * 32, ESCAPE),
    "palette": (":", typing("ste"), ESCAPE),
    "breakpoints": ("b", typing("e19"), ESCAPE),
    "chirp": ("c", typing("e19"), ESCAPE),
}


def settling(terminal: Terminal, what: str, keys: Sequence[str]) -> list[float]:
    """Milliseconds to the last frame that changes the text, or else to the first frame."""
    screen, sent = terminal.screen, []
    terminal.listen(0.1)
    for key in keys:
        sent.append(terminal.send(key))
        terminal.listen(GAP)
    terminal.listen(1)
    frames = terminal.frames()
    changes = [
        now.at for was, now in pairwise([Frame(0, screen), *frames]) if now.screen != was.screen
    ]
    expect(len(changes) >= len(keys) / 2, f"{what}: the keys do nothing in\n{terminal.screen}")

    def painted(key: float, next_key: float) -> float:
        first = min(frame.at for frame in frames if frame.at > key)
        return max((at for at in changes if key < at < next_key), default=first)

    return [1000 * (painted(key, next_key) - key) for key, next_key in pairwise([*sent, math.inf])]


def report_keys(what: str, times: list[float]) -> None:
    report(what, statistics.median(times), f"ms, worst {max(times):.1f}")


def paused(root: Path) -> None:
    with console(root, "--paused") as terminal:
        report("first frame", 1000 * (terminal.wait_for(" e1 +passive") - terminal.began), "ms")
        terminal.listen(2)
        for what, (there, keys, away) in ROUTE.items():
            terminal.press(there)
            report_keys(what, settling(terminal, what, keys))
            terminal.press(away)


def busy(root: Path, server: Server) -> None:
    """An attached console, which follows a chain of steps."""
    run = server.client.chirp("append", "do go with left = 90000")
    with console(root) as terminal:
        report(
            "attached, first frame",
            1000 * (terminal.wait_for("Timeline.* go ") - terminal.began),
            "ms",
        )
        terminal.press("c")
        times = terminal.latencies(["~"] * 80, 1 / 30, lambda screen: screen.count("~"))
        report_keys("typing while steps run", times)
    server.client.ask("Cancel", {"run": run})
