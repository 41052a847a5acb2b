"""Calls between gardens over a NATS server on loopback: a pool's gain, and what one call costs."""

import argparse
import json
import os
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import ENVIRONMENT, GARDEN, TARGET, Timing, expect, scratch_garden, timed

WORKER = """\
# To job with n, seconds

```python
import time
time.sleep({{seconds}})
effects.append("done", "{{n}}\\n")
```

# To noise with megabytes

```sh
head -c $(({{megabytes}} * 1000000)) /dev/urandom
```
"""
CALLER = """\
# To spread with count, seconds

```python
print(*range({{count}}), sep="\\n")
```

Have e@lab do job with n = {{n}}, seconds = {{seconds}} for each n in {{output.text}}

# To chain with left

Have e@lab do job with n = {{left}} - 1, seconds = 0

If {{left}} > 1, Do chain with left = {{left}} - 1

# To fetch with megabytes

Have e@lab do noise with megabytes = {{megabytes}}

```sh
wc -c < {{reply}}
```
"""
LEAST_GAIN = 3.5


@contextmanager
def running(command: list[str], folder: Path, ready: str) -> Iterator[int]:
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 30
            while ready not in (printed := Path(log.name).read_text()):
                expect(process.poll() is None and time.monotonic() < deadline, printed)
                time.sleep(0.01)
            yield process.pid
        finally:
            process.terminate()
            process.wait()


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


class Cluster:
    """A new server, a caller and a pool."""

    def __init__(self, stack: ExitStack, workers: int, concurrency: int) -> None:
        program = shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin")
        expect(program is not None, "this benchmark needs nats-server")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        store = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=TARGET)))
        command = [str(program), "-js", "-sd", ".", "-a", "127.0.0.1", "-p", str(port)]
        self.server = stack.enter_context(running(command, store, "Server is ready"))

        def garden(name: str, program: str, config: str) -> Path:
            own = f"name: {name}\nnats: 127.0.0.1:{port}\nmax-activations: 10000000"
            insets = {"garden.md": own, "e/config.md": config}
            files = {file: f"```settings\n{lines}\n```\n" for file, lines in insets.items()}
            return stack.enter_context(scratch_garden({**files, "e/entity.md": program}))

        config = f"exposes: job, noise\nconcurrency: {concurrency}"
        self.caller = garden("hq", CALLER, "")
        self.workers = [garden("lab", WORKER, config) for _ in range(workers)]
        serving = [running([str(GARDEN), "serve"], root, " is up") for root in self.workers]
        self.pids = [stack.enter_context(worker) for worker in serving]

    def jobs(self, message: str, count: int) -> Timing:
        timing = timed(self.caller, "run", "e", message)
        done = "".join((root / "e/done").read_text() for root in self.workers)
        expect(sorted(map(int, done.split())) == list(range(count)), "a job was lost or repeated")
        return timing

    def peaks(self, timing: Timing) -> str:
        worker, server = max(map(peak_mb, self.pids)), peak_mb(self.server)
        return f"caller {timing.peak_mb:.0f} MB, worker {worker:.0f} MB, server {server:.0f} MB"


def pool(jobs: int) -> None:
    seconds = {}
    for workers in (1, 4):
        with ExitStack() as stack:
            message = f"do spread with count = {jobs}, seconds = 1"
            seconds[workers] = Cluster(stack, workers, 1).jobs(message, jobs).seconds
            print(f"{jobs} one-second jobs, a pool of {workers}: {seconds[workers]:.2f} s")
    gain = seconds[1] / seconds[4]
    print(f"four are {gain:.2f} times as fast as one")
    expect(gain >= LEAST_GAIN, f"under {LEAST_GAIN}x")


def costs(calls: int) -> None:
    for count in (calls // 10, calls):
        shapes = {
            "in a row": f"do chain with left = {count}",
            "at once": f"do spread with count = {count}, seconds = 0",
        }
        for shape, message in shapes.items():
            with ExitStack() as stack:
                cluster = Cluster(stack, 1, 32)
                timing = cluster.jobs(message, count)
                rate = count / timing.seconds
                print(f"{count} calls {shape}: {rate:.0f} a second; {cluster.peaks(timing)}")
    for megabytes in (50, 500):
        with ExitStack() as stack:
            cluster = Cluster(stack, 1, 1)
            timing = timed(cluster.caller, "run", "e", f"do fetch with megabytes = {megabytes}")
            expect(json.loads(timing.output) == megabytes * 1_000_000, "the reply is not whole")
            print(f"a reply of {megabytes} MB: {timing.seconds:.2f} s; {cluster.peaks(timing)}")
    with ExitStack() as stack:
        caller = Cluster(stack, 1, 1).caller
        for command in ("chirp", "run"):
            args = (command, "e@lab", "do job with n = 0, seconds = 0")
            times = [timed(caller, *args).seconds for _ in range(20)]
            print(f"garden {command}, with no runtime up: {statistics.median(times) * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200, help="0 leaves the pool out")
    parser.add_argument("--calls", type=int, default=10_000, help="0 leaves the costs out")
    args = parser.parse_args()
    if args.calls:
        costs(args.calls)
    if args.jobs:
        pool(args.jobs)


if __name__ == "__main__":
    main()
