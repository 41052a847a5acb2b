"""Sequential Python steps, each synced, against LangGraph on the same work in the same run."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

from harness import PROGRAM, TARGET, Timing, expect, scratch_garden, timed

LEAST_RATIO = 2
MOST_MB = 40


def ours(steps: int) -> Timing:
    with scratch_garden({"chain/entity.md": PROGRAM}) as root:
        timing = timed(root, "run", "chain", f"do count with left = {steps}")
        expect((root / "chain/lines").read_text() == "x\n" * steps, "a step is missing")
        return timing


def langgraph(script: Path, steps: int) -> float:
    """Its own figure, which leaves out its start-up."""
    command = [sys.executable, str(script.resolve()), "chain", str(steps)]
    return float(json.loads(subprocess.check_output(command, cwd=TARGET))["steps_per_s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--peer", type=Path, default=Path(__file__).parent / "peers/bench_langgraph.py"
    )
    args = parser.parse_args()

    rates, peer_rates, peaks = [], [], []
    for number in range(1, args.rounds + 1):
        timing = ours(args.steps)
        rates.append(args.steps / timing.seconds)
        peaks.append(timing.peak_mb)
        peer_rates.append(langgraph(args.peer, args.steps))
        print(f"round {number}: garden {rates[-1]:.0f}/s, LangGraph {peer_rates[-1]:.0f}/s")

    rate, peer_rate = statistics.median(rates), statistics.median(peer_rates)
    print(f"median: garden {rate:.0f}/s, LangGraph {peer_rate:.0f}/s: {rate / peer_rate:.2f}x")
    print(f"peak memory: {max(peaks):.1f} MB")
    expect(rate >= LEAST_RATIO * peer_rate, f"less than {LEAST_RATIO}x")
    expect(max(peaks) < MOST_MB, f"over {MOST_MB} MB")


if __name__ == "__main__":
    main()
