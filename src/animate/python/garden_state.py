"""Puts the interpreter back as a step expects to find it."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import builtins
import io
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

LIBRARY_PATH = [path for path in sys.path if path != os.path.dirname(__file__)]
STANDARD_LIBRARY = os.path.dirname(os.__file__) + "/"
STEP_VARIABLES = (b"GARDEN_RUN", b"GARDEN_ATTEMPT", b"GARDEN_KEY")
STREAM_NAMES = [(name, f"__{name}__") for name in ("stdin", "stdout", "stderr")]
NO_STREAMS = {name: None for names in STREAM_NAMES for name in names}
# File times come from a coarse clock, so two writes this close together may look like one.
CLOCK_TICK_NS = 20_000_000


class State:
    def __init__(self) -> None:
        self.folder = os.path.join(os.environ["GARDEN_ROOT"], os.environ["GARDEN_ENTITY"])
        self.environment = Environment()
        self.modules = OwnModules(self.folder)
        self.handlers = Handlers()
        self.streams = Streams()
        self.builtins = dict(vars(builtins))
        self.recursion_limit = sys.getrecursionlimit()
        self.umask = os.umask(0o077)
        sys.dont_write_bytecode = True

    def enter(self, file: str, workdir: str, run: str, attempt: str, key: str) -> None:
        os.chdir(workdir or self.folder)
        if workdir:
            os.environ["PWD"] = workdir
        self.environment.name_step(run, attempt, key)
        sys.argv = [file]
        self.modules.forget_if_changed(workdir or self.folder)

    def reset(self) -> None:
        vars(builtins).update(self.builtins)
        self.restore_path()
        sys.path.insert(0, self.folder)
        sys.setrecursionlimit(self.recursion_limit)
        os.umask(self.umask)
        self.environment.restore()
        self.handlers.restore()
        self.streams.restore()

    def restore_path(self) -> None:
        sys.path = list(LIBRARY_PATH)


class Environment:
    """Notes each change, which is far quicker than comparing every variable after each step."""

    def __init__(self) -> None:
        self.mapping = os.environ
        self.original = dict(os.environb)
        self.changed: set[str | bytes] = set()
        self.step: dict[bytes, str] = {}
        os.putenv = self.noting(os.putenv)
        os.unsetenv = self.noting(os.unsetenv)

    def noting(self, change: Callable[..., None]) -> Callable[..., None]:
        def noted(name: str | bytes, *value: str | bytes) -> None:
            change(name, *value)
            self.changed.add(name)

        return noted

    def name_step(self, *values: str) -> None:
        for name, value in zip(STEP_VARIABLES, values):
            if self.step.get(name) != value:
                self.step[name], os.environb[name] = value, value.encode()
                self.changed.discard(name)

    def restore(self) -> None:
        os.environ = self.mapping  # noqa: B003
        for name in list(map(os.fsencode, self.changed)):
            self.step.pop(name, None)
            os.environb[name] = self.original.get(name, b"")
            if name not in self.original:
                del os.environb[name]
        self.changed.clear()


class Handlers:
    """Notes which signals a step gives a handler."""

    def __init__(self) -> None:
        self.original: dict[int, object] = {}
        self.set_handler = _signal.signal
        _signal.signal = self.noted

    def noted(self, number: int, handler: object) -> object:
        former = self.set_handler(number, handler)
        self.original.setdefault(number, former)
        return former

    def restore(self) -> None:
        while self.original:
            number, handler = self.original.popitem()
            if handler is not None:
                self.set_handler(number, handler)


class Stream(io.TextIOWrapper):
    def reconfigure(self, **changes: Any) -> None:
        self.is_reconfigured = True
        super().reconfigure(**changes)

    def is_as_new(self) -> bool:
        try:
            return not self.closed and not vars(self) and vars(self.buffer).keys() <= {"name"}
        except ValueError:  # It was detached.
            return False


class Streams:
    """Making an output anew takes as long as a short step, so only one that was altered is."""

    def __init__(self) -> None:
        self.descriptors = [os.dup(number) for number in range(3)]
        self.streams = list(map(standard_stream, range(3)))

    def restore(self) -> None:
        members = vars(sys)
        # First, since a step's own stream closes the buffer or descriptor under it when it goes.
        members.update(NO_STREAMS)
        for number, (name, original) in enumerate(STREAM_NAMES):
            os.dup2(self.descriptors[number], number)
            os.set_blocking(number, True)
            # A step that read from its input may have left text in the buffer.
            if number == 0 or not self.streams[number].is_as_new():
                self.streams[number] = standard_stream(number)
            members[name] = members[original] = self.streams[number]


class OwnModules:
    """The imported modules that are not installed libraries, and how their files looked."""

    def __init__(self, workdir: str) -> None:
        self.workdir = workdir
        self.seen = set(sys.modules)
        self.stamps: dict[str, tuple[str, object]] = {}
        self.last_step = time.time_ns()

    def forget_if_changed(self, workdir: str) -> None:
        if len(sys.modules) != len(self.seen):
            self.note_imports()
        # In another working folder, the same name may mean another file.
        has_moved, self.workdir = workdir != self.workdir, workdir
        # One module may hold parts of another, so a change to any renews them all.
        if has_moved or any(stamp != file_stamp(file) for file, stamp in self.stamps.values()):
            # Native code cannot be loaded twice, so a package that has any stays.
            native = {package(n) for n, (file, _) in self.stamps.items() if file.endswith(".so")}
            for name in self.stamps:
                if package(name) not in native:
                    sys.modules.pop(name, None)
            self.seen = set(sys.modules)
            self.stamps.clear()
            sys.path_importer_cache.clear()
        self.last_step = time.time_ns()

    def note_imports(self) -> None:
        for name in sys.modules.keys() - self.seen:
            try:
                # A plain `getattr` would wake a lazily loaded module.
                members = object.__getattribute__(sys.modules[name], "__dict__")
                file = members.get("__file__") or next(iter(members["__path__"]))
            except (AttributeError, KeyError, StopIteration, TypeError):
                continue
            if isinstance(file, str) and not is_installed(file):
                stamp = file_stamp(file)
                settled = not stamp or stamp[0] < self.last_step - CLOCK_TICK_NS
                self.stamps[name] = (file, stamp if settled else "changed since it was read")
        self.seen = set(sys.modules)


def package(module: str) -> str:
    return module.partition(".")[0]


def is_installed(file: str) -> bool:
    in_packages = "/site-packages/" in file or "/dist-packages/" in file
    return in_packages or file.startswith(STANDARD_LIBRARY)


def file_stamp(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)
    except OSError:
        return ()
    return (status.st_ctime_ns, status.st_size, status.st_ino)


def standard_stream(descriptor: int) -> Stream:
    if descriptor == 0:
        return Stream(io.BufferedReader(io.FileIO(0, "r", closefd=False)), "utf-8")
    file = io.FileIO(descriptor, "w", closefd=False)
    return Stream(file, "utf-8", "backslashreplace", write_through=True)


def standard_module(name: str) -> ModuleType:
    """Imports for the worker, past any file of the same name in the entity's folder."""
    path, sys.path = sys.path, LIBRARY_PATH
    try:
        return __import__(name)
    finally:
        sys.path = path


def release(namespace: dict[str, Any]) -> None:
    """Does what the end of a script would: buffered text is written, and objects are finalised."""
    _signal.alarm(0)
    streams = [sys.stdout, sys.stderr]
    if _thread._count():
        # The threads still need their globals.
        streams += [value for value in list(namespace.values()) if isinstance(value, io.IOBase)]
    else:
        while namespace:
            namespace.popitem()
    for stream in streams:
        try:  # noqa: SIM105 (contextlib is slow to import)
            stream.flush()
        except (AttributeError, ValueError, OSError):
            pass


def has_leftovers() -> bool:
    """Whether a thread or process lives on. Orphans come to the worker, as it is a subreaper."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return _thread._count() > 0
    return True
