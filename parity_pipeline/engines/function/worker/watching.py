"""Which files this process has read, so that it is replaced once any of them changes."""

from __future__ import annotations

import hashlib
import os
import sys
import threading
import time
from contextlib import suppress
from importlib.machinery import all_suffixes
from typing import Any

from .failures import OUR_PACKAGE

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_NOT_THE_USERS = (os.path.dirname(os.__file__) + os.sep, OUR_PACKAGE + os.sep, "/proc/", "/sys/")
_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "import", "sqlite3.connect"})
_CLOCK_STEP_NS = 2 * 10**9  # the coarsest that file systems keep
_LIBRARY_CHECK_SECONDS = 1.0


def file_digest(path: str) -> str:
    """The SHA-256 of a regular file, or empty if there is none."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            digest = hashlib.sha256()
            while block := file.read(2**20):
                digest.update(block)
            return digest.hexdigest()
    return ""


def is_installed(path: str) -> bool:
    return path.startswith(_NOT_THE_USERS) or not _LIBRARY_FOLDERS.isdisjoint(path.split(os.sep))


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


class _Seen:
    """A file or folder as it was just before it was read."""

    def __init__(self, path: str, is_searched_for_modules: bool) -> None:
        self.path, self.is_searched_for_modules = path, is_searched_for_modules
        self._take_stamp()
        self.content = self._content() if self.is_recent or os.path.isdir(path) else None

    def _take_stamp(self) -> None:
        self.stamp = _stamp(self.path)
        # A second change within one step of the clock would leave the stamp as it is.
        self.is_recent = self.stamp is not None and time.time_ns() - self.stamp[0] < _CLOCK_STEP_NS

    def _content(self) -> object:
        try:
            names = set(os.listdir(self.path)) - {"__pycache__"}
        except OSError:
            return file_digest(self.path)
        if self.is_searched_for_modules:
            return {name for name in names if name.isidentifier() or name.endswith(tuple(all_suffixes()))}
        return names

    def has_changed(self) -> bool:
        if _stamp(self.path) == self.stamp and not self.is_recent:
            return False
        self._take_stamp()
        return self._content() != self.content


class Watcher:
    """Python's audit events show each file that is opened, with nothing patched."""

    def __init__(self) -> None:
        self.seen: dict[str, _Seen] = {}
        self._new: list[str] = []
        self._written: set[str] = set()
        self.libraries: dict[str, tuple[int, ...] | None] = {}
        self._libraries_checked = time.monotonic()
        self._module_count = 0
        self._inside = threading.local()
        self._may_cache = not sys.dont_write_bytecode
        sys.dont_write_bytecode = True
        os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # for the processes that the function starts

        def hook(event: str, arguments: tuple[Any, ...]) -> None:  # a plain function is the cheapest to call
            if event in _EVENTS:
                self._on_event(event, arguments)

        sys.addaudithook(hook)

    def has_changed(self) -> bool:
        self._inside.is_busy = True
        try:
            if any(seen.has_changed() for seen in list(self.seen.values())):
                return True
        finally:
            self._inside.is_busy = False
        if time.monotonic() - self._libraries_checked < _LIBRARY_CHECK_SECONDS:  # a thousand files, seldom changed
            return False
        self._libraries_checked = time.monotonic()
        return any(_stamp(path) != stamp for path, stamp in self.libraries.items())

    def after_call(self) -> None:
        while self._new:
            path = self._new.pop()
            if path in self.seen and self.seen[path].stamp and not os.path.exists(path) and not path.endswith(".py"):
                del self.seen[path]  # a temporary file of its own
        self._note_modules()

    def _note_modules(self) -> None:
        """Cover what is not watched as it is opened: libraries, and modules imported before this watcher began."""
        if len(sys.modules) == self._module_count:
            return
        self._module_count = len(sys.modules)
        for module in list(sys.modules.values()):
            with suppress(AttributeError, KeyError):
                path = object.__getattribute__(module, "__dict__")["__file__"]  # wakes no lazy module
                if isinstance(path, str) and path not in self.libraries:
                    self.libraries[path] = _stamp(path)
                    if not is_installed(path):
                        self.watch(path)

    def watch(self, path: str, is_searched_for_modules: bool = False) -> None:
        known = self.seen.get(path)
        if path in self._written or (known and known.is_searched_for_modules <= is_searched_for_modules):
            return
        self._inside.is_busy = True
        try:
            self.seen[path] = _Seen(path, is_searched_for_modules)
            self._new.append(path)
        finally:
            self._inside.is_busy = False

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        target = arguments[1] if event == "import" else arguments[0]  # an import names the file of compiled modules
        if event in ("os.listdir", "os.scandir") and target is None:
            target = os.curdir
        if getattr(self._inside, "is_busy", False) or not isinstance(target, (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(target))
        is_importing = sys._getframe(2).f_code.co_filename.startswith("<frozen importlib")
        if is_importing and path.endswith(".pyc") and (sys.pycache_prefix or "__pycache__" in path):
            # Python trusts a cache whose source has the same size and second. Refused, it compiles the source.
            sys.dont_write_bytecode = not (self._may_cache and is_installed(path))
            if not is_installed(path):
                raise FileNotFoundError(path)
        elif is_installed(path):
            return
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and not path.endswith(".py"):
            self._written.add(path)  # its own log or cache
            self.seen.pop(path, None)
        else:
            self.watch(path, is_searched_for_modules=is_importing)
