"""The worker's loop: settings first, and then one reply for each request."""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import messages
from .failures import describe_error, require_frame
from .history import Revision
from .loading import AdapterFinder, find_function, load_module, run_file
from .watching import Watcher


class Server:
    def __init__(self, source: str, name: str, folder: str, paths: list[str], checkout: dict[str, Any] | None) -> None:
        self.source, self.name, self.folder = source, name, folder
        sys.path[:] = dict.fromkeys([*paths, *sys.path])
        sys.meta_path.append(AdapterFinder)
        self.revision = Revision(**checkout) if checkout else None
        if self.revision:
            self.revision.redirect_imports()
        self.watcher = Watcher()
        self.function: Callable[..., Any] | None = None
        self.source_file = ""
        self.tools: dict[str, ModuleType] = {}

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if self.function and self.watcher.has_changed():
            return {"is_last": True}
        try:
            try:
                return {"result": self._perform(**request)}
            finally:
                self.watcher.after_call()
                if self.revision:
                    self.revision.require_old_files([*self.watcher.seen, *self.watcher.libraries])
        except BaseException as error:
            # An import that failed half-way cannot be done again.
            return {"error": self._describe(error), "is_last": self.function is None}

    def _describe(self, error: BaseException) -> str:
        text = describe_error(error)
        if isinstance(error, FileNotFoundError):
            text += f"\nIt ran in the folder {os.path.dirname(self.source) or self.folder}"
        if self.revision and isinstance(error, (FileNotFoundError, ImportError)):
            text += f"\nThe old side has only those files of the repository that were committed at {self.revision.name}"
        return self.revision.hide_folder(text) if self.revision else text

    def _perform(self, action: str, prices: Any = None, tool: str = "", arguments: Any = None) -> Any:
        from .frames import decode_prices, encode_frame

        function = self.function or self._load()
        if action == "locate":
            return self.source_file
        if action == "call":
            return encode_frame(require_frame(function(decode_prices(prices))))
        if tool not in self.tools:
            self.tools[tool] = run_file(tool, f"{__package__}.tool_{len(self.tools)}")
        return self.tools[tool].run(function, decode_prices(prices), **arguments)

    def _load(self) -> Callable[..., Any]:
        if self.source.endswith(".py"):
            self.watcher.watch(self.source)  # by this name too, in case it is a link
        module = load_module(self.source, self.folder)
        self.source_file = getattr(module, "__file__", None) or ""
        self.watcher.watch(self.source_file)
        if self.revision:
            self.revision.require_old_source(self.source_file)
        self.function = find_function(module, self.name)
        return self.function


def serve(descriptor: int) -> None:
    channel = socket.socket(fileno=descriptor)
    channel.setblocking(True)
    channel.set_inheritable(False)
    try:
        from . import frames  # noqa: F401 (pandas is imported while the other end is still busy)
    except Exception as error:
        messages.receive(channel)
        messages.send(channel, {"error": f"{sys.executable} cannot import pandas: {error}"})
        return
    try:
        server = Server(**messages.receive(channel))
        messages.send(channel, {})
        while True:
            reply = server.answer(messages.receive(channel))
            try:
                messages.send(channel, reply)
            except (TypeError, ValueError) as error:
                messages.send(channel, {"error": f"gave a result that cannot be passed on: {error}"})
    except (EOFError, ConnectionError):
        return
