"""What the runtime keeps in memory: over a long history, for parked calls, and in a wide join."""

import time
from collections.abc import Callable

from harness import PROGRAM, expect, scratch_garden
from served import UNLIMITED, megabytes, served

PARKING = """\
# To spread with count

```python
print("\\n".join(map(str, range({{count}}))))
```

Have parker do park with n = {{item}} for each item in {{output.text}}

# To park with n

Have sleeper do wake with n = {{n}} after 9h

```python
print({{n}})
```
"""
JOINING = """\
# To spread with count, size

```python
print("\\n".join(map(str, range({{count}}))))
```

Have joiner do fill with size = {{size}} for each item in {{output.text}} as parts

```python
import json
effects.write("joined", str(len(json.load(open({{parts}})))))
```

# To fill with size

```python
print("x" * {{size}})
```
"""


def long_history(steps: int = 1_000_000) -> None:
    with (
        scratch_garden({"garden.md": UNLIMITED, "e/entity.md": PROGRAM}) as root,
        served(root) as server,
    ):
        peaks = []
        for _ in range(10):
            server.client.run("e", f"do count with left = {steps // 10}")
            peaks.append(megabytes(server.pid))
        expect((root / "e/lines").read_text() == "x\n" * steps, "a step is missing")
    print(f"after {steps // 10} steps: {peaks[0]:.1f} MB; after {steps}: {peaks[-1]:.1f} MB")
    expect(peaks[-1] < 30, "over 30 MB")


def parked_calls(calls: int = 100_000) -> None:
    files = {"parker/entity.md": PARKING, "sleeper/entity.md": "# To wake with n\n"}
    with scratch_garden({"garden.md": UNLIMITED, **files}) as root:
        with served(root) as server:
            server.client.chirp("parker", f"do spread with count = {calls}")
            while server.client.ask("Status")["timers"] < calls:
                time.sleep(0.1)
            server.wait_until_idle()
            peak = megabytes(server.pid)
        with served(root) as server:
            expect(server.client.ask("Status")["timers"] == calls, "a call is lost")
            again = megabytes(server.pid)
    print(f"{calls} parked calls: {peak:.0f} MB, and {again:.0f} MB after a restart")
    expect(max(peak, again) < 200, "over 200 MB")


def wide_join(replies: int = 1000) -> None:
    with scratch_garden({"joiner/entity.md": JOINING}) as root, served(root) as server:
        server.client.run("joiner", f"do spread with count = {replies}, size = 1000000")
        expect((root / "joiner/joined").read_text() == str(replies), "a reply is missing")
        print(f"a join of {replies} replies of 1 MB: {megabytes(server.pid):.0f} MB")


PARTS: dict[str, Callable[[], None]] = {
    "history": long_history,
    "join": wide_join,
    "parked": parked_calls,
}
