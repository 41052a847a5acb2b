"""A warm Python that runs the steps of one entity, one after another."""

# ruff: noqa: E402 (the imports need the settings above them)

from __future__ import annotations

import os
import sys

# Python does this itself, except under PYTHONSAFEPATH.
sys.path.insert(0, os.path.dirname(__file__))
# Compiling these at every start would take as long as starting Python does.
sys.dont_write_bytecode = False

from garden_channel import Channel
from garden_effects import Effects
from garden_program import Program
from garden_state import State, has_leftovers, release

# The C library never frees a value that was once in the environment, so no worker lives for ever.
MAX_STEPS = 100_000
MAX_PROGRAMS = 1_000


class Worker:
    def __init__(self) -> None:
        self.channel = Channel()
        self.state = State()
        self.programs: dict[str, Program] = {}
        self.effects = Effects(self.state.folder, None)
        self.steps = 0
        self.pid = os.getpid()
        self.exit_now = os._exit
        os._exit = self.exit  # type: ignore[assignment]

    def serve(self) -> None:
        self.state.reset()
        self.channel.send([b"ready"])
        while job := self.channel.receive():
            status = self.step(job)
            self.steps += 1
            worn = self.steps >= MAX_STEPS or len(self.programs) >= MAX_PROGRAMS
            if status or worn or os.getpid() != self.pid or has_leftovers():
                self.exit(status)
            self.report(0, b"ready")
            # This overlaps with the runtime's commit, so it adds nothing to a step.
            self.state.reset()

    def step(self, job: list[str]) -> int:
        run, attempt, key, shared, workdir, digest, holes = job[:7]
        args_start = 12 + int(holes)
        values, args = job[12:args_start], job[args_start:]
        if digest not in self.programs:
            self.programs[digest] = Program(*job[7:12])
        program = self.programs[digest]
        self.effects = Effects(self.state.folder, self.channel.lock if shared else None)
        module = type(sys)("__main__")
        namespace = vars(module)
        namespace.update(effects=self.effects, args=dict(zip(args[::2], args[1::2])))
        sys.modules["__main__"] = module
        status = 0
        try:
            self.state.enter(program.file, workdir, run, attempt, key)
            program.run(namespace, values)
        except SystemExit as request:
            status = exit_status(request.code)
        except BaseException as error:  # noqa: BLE001
            status = 130 if isinstance(error, KeyboardInterrupt) else 1
            self.state.restore_path()
            complain(program.explain(error))
        release(namespace)
        return status

    def report(self, status: int, worker: bytes) -> None:
        effects = [] if status else self.effects._fields()
        self.channel.send([b"done", b"%d" % status, worker, *effects])

    def exit(self, status: int) -> None:
        """Also stands in for `os._exit`, which would otherwise lose a good step's effects."""
        if os.getpid() == self.pid:
            self.report(exit_status(status), b"spent")
        self.exit_now(status)


def exit_status(code: object) -> int:
    if code is None or code == 0:
        return 0
    if isinstance(code, int):
        return code & 0xFF or 1
    complain(f"{code}\n")
    return 1


def complain(text: str) -> None:
    """Writes to standard error, whatever the step has done to `sys.stderr`."""
    with open(2, "w", encoding="utf-8", errors="backslashreplace", closefd=False) as stream:
        stream.write(text)


if __name__ == "__main__":
    Worker().serve()
