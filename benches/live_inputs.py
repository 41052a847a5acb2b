"""The ways into a runtime that is up: its socket, webhooks, dropped files and triggers."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from harness import expect
from served import SECRET, Client, Server, processor_seconds, report

STAMP = '```python\nimport time\neffects.write("stamp", str(time.time()))\n```\n'
FILES = {
    "door/entity.md": '# To take\n\n# When posted "door"\n',
    "stamper/entity.md": f'# To stamp\n\n{STAMP}\n# When changed "watched/*"\n\n{STAMP}',
    "stamper/stamp": "0",
    "stamper/watched/file": "",
}
PARTS = ("socket", "webhooks", "files", "idle")
MESSAGES = 3200


def median_ms(action: Callable[[], object], times: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        action()
        return 1000 * (time.perf_counter() - began)

    return statistics.median(once() for _ in range(times))


def chirps(root: str, count: int) -> list[str]:
    with closing(Client(Path(root))) as client:
        return [client.chirp("door", "do take") for _ in range(count)]


def posts(hooks: str, count: int) -> list[str]:
    with closing(HTTPConnection(urlsplit(hooks).netloc)) as connection:
        answers = []
        for _ in range(count):
            connection.request("POST", "/hooks/door", b"{}", {"Authorization": f"Bearer {SECRET}"})
            response = connection.getresponse()
            expect(response.status == 202, f"the webhook gave {response.status}")
            answers.append(response.read().decode())
        return answers


def rates(what: str, send: Callable[[str, int], list[str]], address: str) -> None:
    for clients in (1, 16):
        with ProcessPoolExecutor(clients) as pool:
            list(pool.map(send, [address] * clients, [1] * clients))
            began = time.perf_counter()
            sent = list(pool.map(send, [address] * clients, [MESSAGES // clients] * clients))
            seconds = time.perf_counter() - began
        expect(len({run for runs in sent for run in runs}) == MESSAGES, "a message has no run")
        report(f"{what} from {clients}", MESSAGES / seconds, "a second")


def until_stamped(home: Path, provoke: Callable[[], object]) -> float:
    """Milliseconds until a step's code runs, by its own clock."""
    began = time.time()
    provoke()
    while (stamp := float((home / "stamp").read_text() or 0)) < began:
        expect(time.time() < began + 20, "no step came")
        time.sleep(0.02)
    # A change just after a step would count as that step's own.
    time.sleep(0.1)
    return 1000 * (stamp - began)


def idle(what: str, server: Server) -> None:
    time.sleep(1)
    before, seconds = processor_seconds(server.pid), 5
    time.sleep(seconds)
    report(what, 100 * (processor_seconds(server.pid) - before) / seconds, "% of a core")


def measure(root: Path, server: Server, wanted: Callable[[str], bool]) -> None:
    client, home = server.client, root / "stamper"

    def drop() -> None:
        (home / "hopper/.draft").write_text("Do stamp\n")
        (home / "hopper/.draft").rename(home / "hopper/message.md")

    def change() -> None:
        (home / "watched/file").write_text(str(time.time()))

    if wanted("socket"):
        report("status over the socket", median_ms(lambda: client.ask("Status"), 500), "ms")
        report("a message, run to rest", median_ms(lambda: client.run("door", "do take"), 50), "ms")
        rates("chirps", chirps, str(root))
    if wanted("webhooks"):
        hooks = str(server.hooks)
        report("a webhook, connected anew", median_ms(lambda: posts(hooks, 1), 200), "ms")
        rates("webhooks", posts, hooks)
    if wanted("files"):
        client.run("stamper", "do stamp")
        for what, provoke in (("dropped file to step", drop), ("changed file to step", change)):
            report(what, statistics.median(until_stamped(home, provoke) for _ in range(5)), "ms")
    if wanted("idle"):
        idle("idle", server)


def triggered(entities: int) -> dict[str, str]:
    """Each has a clock that is far off, and a folder that it watches."""
    program = '# When every 9h\n\n# When added "in/*"\n'
    files = {"entity.md": program, "in/.keep": ""}
    return {f"t{n}/{name}": text for n in range(entities) for name, text in files.items()}
