"""The time to compile a system of 1,000 services, and one ten times that size."""

import json
import statistics
from collections.abc import Callable

from harness import expect, scratch_garden, timed

ROUNDS = 9
SIZES = [1_000, 10_000]
LIMIT_SECONDS = 0.1
# Linear growth would be 10, and quadratic 100.
LIMIT_GROWTH = 15

# The inputs and the output of each service, by name.
Services = dict[str, tuple[list[str], str]]


def chain(size: int) -> Services:
    names = ["seed", *(f"draft_{n}" for n in range(1, size)), "result"]
    return {f"step_{n}": ([names[n]], names[n + 1]) for n in reversed(range(size))}


def wide(size: int) -> Services:
    """Each finding is matched by its service's prefix."""
    topics = [f"topic{n:05}" for n in range(size - 1)]
    reviews: Services = {f"{topic}_review": (["seed"], "findings") for topic in topics}
    return {"join": ([f"{topic}_findings" for topic in topics], "result"), **reviews}


def ports(inputs: list[str], output: str) -> str:
    required = "".join(f"- `{name}`: what an earlier step found\n" for name in inputs)
    return f"### Requires\n\n{required}\n### Ensures\n\n- `{output}`: a short report\n\n"


def files(services: Services, is_inline: bool) -> dict[str, str]:
    listed = "".join(f"- `{name}`\n" for name in services)
    system = f"---\nname: big\nkind: system\n---\n\n### Services\n\n{listed}\n"
    system += ports(["seed"], "result")
    if is_inline:
        parts = (f"## {name}\n\n{ports(*own)}" for name, own in services.items())
        return {"big.prose.md": system + "".join(parts)}
    return {"big.prose.md": system} | {
        f"{name}.prose.md": f"---\nname: {name}\nkind: service\n---\n\n{ports(*own)}"
        for name, own in services.items()
    }


def measure(services: Services, is_inline: bool) -> tuple[float, float]:
    with scratch_garden(files(services, is_inline)) as root:
        timings = [timed(root, "compile", "big.prose.md") for _ in range(ROUNDS)]
    done = {"caller"}
    for step in json.loads(timings[0].output)["executionOrder"]:
        inputs = services[step["nodeId"]][0]
        expect(len(done.intersection(step["dependsOn"])) == len(inputs), f"wrong edges: {step}")
        done.add(step["nodeId"])
    expect(len(done) == len(services) + 1, "a service is missing from the manifest")
    return statistics.median(timing.seconds for timing in timings), timings[0].peak_mb


def main() -> None:
    print(f"the median of {ROUNDS}, for {SIZES[0]} and {SIZES[1]} services")
    shapes: list[Callable[[int], Services]] = [chain, wide]
    is_within = True
    for shape in shapes:
        for is_inline in (False, True):
            (small, _), (large, peak) = (measure(shape(size), is_inline) for size in SIZES)
            label = f"{shape.__name__}, {'inline' if is_inline else 'files'}"
            times = f"{1000 * small:5.0f} ms {1000 * large:6.0f} ms"
            print(f"{label:<14} {times} {large / small:5.1f}x {peak:4.0f} MB")
            is_within &= small < LIMIT_SECONDS and large < LIMIT_GROWTH * small
    expect(is_within, f"over {LIMIT_SECONDS} s, or grew more than {LIMIT_GROWTH} times")


if __name__ == "__main__":
    main()
