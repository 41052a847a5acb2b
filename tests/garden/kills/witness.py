"""Records each attempt at a step twice: in the trace as it runs, and in `done` if it counts."""

import fcntl
import os
import time
from pathlib import Path
from typing import Protocol

WITNESS = Path(os.environ["HOME"], "witness")


class Effects(Protocol):
    def append(self, path: str, text: str) -> None: ...


def trace(line: str) -> None:
    with open(WITNESS / "trace", "a") as file:
        file.write(line + "\n")


def step(effects: Effects, name: str, detail: str = "", after: str = "", pause: float = 0) -> None:
    """`after` is `ENTITY/STEP`, whose effect must be in its file by now."""
    nonce = os.urandom(6).hex()
    with open(WITNESS / f"{name}.lock", "w") as lock:
        trace(f"start {name} {nonce}")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            trace(f"fault {name} overlaps an earlier attempt")
        if after:
            entity, earlier = after.split("/")
            done = Path("..", entity, "done")
            if not done.exists() or f"{earlier} " not in done.read_text():
                trace(f"fault {name} began before the effect of {earlier} was written")
        time.sleep(pause)
        effects.append("done", f"{name} {nonce} {detail}\n")
        trace(f"end {name} {nonce}")
