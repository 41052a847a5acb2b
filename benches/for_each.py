"""A `for each` over a list, and over one ten times as long: time and memory follow the work."""

import argparse
import json
import statistics

from harness import Timing, expect, scratch_garden, timed

FILES = {
    "fan/entity.md": """\
# To spread with count

```python
print("\\n".join(map(str, range({{count}}))))
```

Have worker do square with n = {{item}} for each item in {{output.text}} as squares

```python
effects.append("joins", "joined\\n")
print("{{squares.text}}")
```
""",
    "worker/entity.md": "# To square with n\n\n```python\nprint({{n}} ** 2)\n```\n",
}
MOST_GROWTH = 12
MOST_MB = 150


def spread(items: int, concurrency: int) -> Timing:
    config = f"```settings\nconcurrency: {concurrency}\n```\n"
    limit = f"```settings\nmax-activations: {items + 2}\n```\n"
    with scratch_garden({**FILES, "worker/config.md": config, "garden.md": limit}) as root:
        timing = timed(root, "run", "fan", f"do spread with count = {items}")
        expect(json.loads(timing.output) == [str(n * n) for n in range(items)], "out of order")
        expect((root / "fan/joins").read_text() == "joined\n", "it did not join once")
        return timing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    for concurrency in (1, 100):
        seconds, peaks = [], []
        for items in (args.items // 10, args.items):
            timings = [spread(items, concurrency) for _ in range(args.rounds)]
            seconds.append(statistics.median(timing.seconds for timing in timings))
            peaks.append(max(timing.peak_mb for timing in timings))
            print(
                f"concurrency {concurrency}, {items} items: {seconds[-1]:.2f} s, {peaks[-1]:.0f} MB"
            )
        growth = seconds[1] / seconds[0]
        print(f"concurrency {concurrency}: ten times the items take {growth:.1f} times as long")
        expect(growth <= MOST_GROWTH, f"over {MOST_GROWTH}x")
        expect(peaks[1] < MOST_MB * max(1, args.items / 10_000), f"over {MOST_MB} MB")


if __name__ == "__main__":
    main()
