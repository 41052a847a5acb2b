"""The `effects` that a step sees. They are only noted here; the runtime commits them."""

from __future__ import annotations

import _thread
import errno
import os
import stat

from garden_state import standard_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Effects:
    """Changes that take effect together when the step succeeds."""

    def __init__(self, folder: str, lock_entity: Callable[[], None] | None) -> None:
        self._folder = folder
        self._lock_entity = lock_entity
        self._locking = _thread.allocate_lock()
        # For each path: whether the parts follow what is on disk, and the parts.
        self._files: dict[str, tuple[bool, list[bytes]]] = {}
        self._folders: set[str] = set()
        self._sends: list[bytes] = []

    def write(self, path: str | os.PathLike[str], text: str) -> None:
        """Replaces a file in the entity's folder."""
        data = encode(text, "text")
        self._files[self._claim(path)] = (False, [data])

    def append(self, path: str | os.PathLike[str], text: str) -> None:
        """Adds to the end of a file in the entity's folder."""
        data = encode(text, "text")
        self._files.setdefault(self._claim(path), (True, []))[1].append(data)

    def read(self, path: str | os.PathLike[str]) -> str:
        """A file in the entity's folder, with this step's writes."""
        relative = self._resolve(path)
        with self._locking:
            if self._lock_entity:
                self._lock_entity()
                self._lock_entity = None
        appends, parts = self._files.get(relative, (True, []))
        if appends:
            try:
                with open(f"{self._folder}/{relative}", "rb", buffering=0) as file:
                    parts = [file.read(), *parts]
            except FileNotFoundError:
                if not parts:
                    raise os_error(errno.ENOENT, relative) from None
        return b"".join(parts).decode()

    def send(self, entity: str, method: str, /, **args: object) -> None:
        """Sends a message. A value that is not text is sent as JSON."""
        fields = [b"send", encode(entity, "entity"), encode(method, "method"), b"%d" % len(args)]
        for name, value in args.items():
            if isinstance(value, os.PathLike):
                value = os.fspath(value)
            if not isinstance(value, str):
                value = standard_module("json").dumps(value, ensure_ascii=False)
            fields += [name.encode(), encode(value, name)]
        self._sends += fields

    def _fields(self) -> list[bytes]:
        fields = []
        for path, (appends, parts) in list(self._files.items()):
            fields += [b"append" if appends else b"write", path.encode(), b"".join(parts)]
        return fields + self._sends

    def _claim(self, path: str | os.PathLike[str]) -> str:
        """Resolves a path to write, which must not clash with this step's other writes."""
        relative = self._resolve(path)
        if relative in self._folders:
            raise os_error(errno.EISDIR, relative)
        parents = []
        parent = relative
        while parent := parent.rpartition("/")[0]:
            if parent in self._files:
                raise os_error(errno.ENOTDIR, relative)
            parents.append(parent)
        self._folders.update(parents)
        return relative

    def _resolve(self, path: str | os.PathLike[str]) -> str:
        """The plain path, from the entity's folder, of the file that `path` names."""
        written = os.fspath(path)
        encode(written, "path")
        if written in self._files:
            return written
        # A file trigger's path is absolute.
        relative = written.removeprefix(self._folder + "/")
        names = [name for name in relative.split("/") if name not in ("", ".")]
        if relative.startswith("/") or ".." in names:
            raise ValueError(f"{written!r} must be relative to the entity's folder, without '..'")
        if not names or written.endswith("/") or "\0" in written:
            raise ValueError(f"{written!r} does not name a file")
        if any(len(name.encode()) > 255 for name in names):
            raise os_error(errno.ENAMETOOLONG, written)
        reached = self._folder
        for name in names:
            reached += "/" + name
            try:
                mode = os.lstat(reached).st_mode
            except FileNotFoundError:
                return "/".join(names)
            if stat.S_ISLNK(mode):
                return self._follow(relative)
        if stat.S_ISDIR(mode):
            raise os_error(errno.EISDIR, written)
        if not stat.S_ISREG(mode):
            raise ValueError(f"{written!r} is not a regular file")
        return "/".join(names)

    def _follow(self, written: str) -> str:
        inside = os.path.realpath(self._folder) + "/"
        path = f"{self._folder}/{written}"
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.stat(path)  # Raises for a loop of links.
        except FileNotFoundError:
            pass
        target = os.path.realpath(path)
        if not target.startswith(inside):
            raise ValueError(f"{written!r} leads out of the entity's folder, through a link")
        return self._resolve(target[len(inside) :])


def encode(text: object, what: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be str, not {type(text).__name__}")
    return text.encode()


def os_error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)
