"""A function named as `research.py:weights` or `package.module:weights`. It runs in a process of its own."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from parity_pipeline.engines.function.connection import Launch
from parity_pipeline.engines.function.interface import Function, ProgramError
from parity_pipeline.engines.function.pool import POOL
from parity_pipeline.engines.function.worker.frames import decode_frame, encode_frame
from parity_pipeline.engines.function.worker.watching import file_digest
from parity_pipeline.engines.revision import Checkout
from parity_pipeline.errors import InputError

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".json", ".jsonl")
_CODE_SUFFIXES = (".py", ".ipynb")


@dataclass(frozen=True)
class NamedFunction:
    label: str
    launch: Launch
    timeout: float

    @property
    def digest(self) -> str:
        if self.launch.is_file:
            return file_digest(self.launch.source)
        try:
            return file_digest(self._ask({"action": "locate"}))
        except ProgramError:
            return ""

    def start(self) -> None:
        with suppress(ProgramError):
            POOL.prepare(self.launch, self.label)

    def call(self, prices: pd.DataFrame) -> pd.DataFrame:
        encoded = self._ask({"action": "call", "prices": encode_frame(prices)})
        try:
            return decode_frame(encoded)
        except (TypeError, ValueError) as error:
            raise ProgramError(
                f"{self.label}: returned a table that pandas {pd.__version__} cannot hold: {error}"
            ) from None

    def apply(self, tool: ModuleType, prices: pd.DataFrame, **arguments: Any) -> Any:
        request = {"action": "apply", "tool": tool.__file__, "prices": encode_frame(prices), "arguments": arguments}
        return self._ask(request)

    def _ask(self, request: dict[str, Any]) -> Any:
        while True:
            with POOL.borrow(self.launch, self.label) as worker:
                reply = worker.ask(request, label=self.label, timeout=self.timeout)
            if "result" in reply:
                return reply["result"]
            if "error" in reply:
                raise ProgramError(f"{self.label}: {reply['error']}")
            POOL.discard(self.launch)  # it was out of date, which a new worker never is


def is_function_name(text: str) -> bool:
    """Whether `text` means a function rather than a file of targets. `research.py` does, though it is incomplete."""
    source, _, name = text.rpartition(":")
    if text.endswith(_CODE_SUFFIXES) or source.endswith(_CODE_SUFFIXES):
        return True
    return _is_dotted(source) and _is_dotted(name) and not text.lower().endswith(_TABLE_SUFFIXES)


def source_path(text: str, folder: Path) -> Path:
    """The function's file or, for a module, `folder`: the path to give to `checked_out`."""
    source, _ = _split(text)
    return folder / Path(source).expanduser() if source.endswith(".py") else folder


def function_named(
    text: str, folder: Path, *, python: str | None = None, timeout: float = 600, label: str | None = None
) -> Function:
    """The function that `text` names. It and `python` are relative to `folder`.

    Raises InputError if `text` is no such name. Nothing is read or run until the function is called.
    """
    return NamedFunction(label or text, _launch(text, folder, python), timeout)


def function_at_revision(
    text: str, folder: Path, at: Checkout, *, python: str | None = None, timeout: float = 600, label: str | None = None
) -> Function:
    """The same function, with the modules and files of the repository as they were. It works while `at` is open.

    Raises InputError if its file did not exist then.
    """
    launch = _launch(text, folder, python)
    path_then = at(source_path(text, folder))
    then = replace(
        launch,
        source=str(path_then) if launch.is_file else launch.source,
        folder=str(at.locate(folder) or launch.folder),
        checkout=at,
    )
    return NamedFunction(label or f"{text} at {at.revision}", then, timeout)


def _launch(text: str, folder: Path, python: str | None) -> Launch:
    source, name = _split(text)
    folder = folder.absolute()
    if python is not None and os.sep in python:
        python = str(folder / Path(python).expanduser())  # not resolved: the link is what selects a venv
    return Launch(
        python=python,
        source=str(source_path(text, folder)) if source.endswith(".py") else source,
        name=name,
        folder=str(folder),
    )


def _split(text: str) -> tuple[str, str]:
    source, _, name = text.rpartition(":")
    if text.endswith(".ipynb") or source.endswith(".ipynb"):
        raise InputError(
            f"{text}: a notebook cannot be imported. Move the function to a .py file, or pass it to diff()"
        )
    if text.endswith(".py"):
        raise InputError(f"{text}: name the function too, as in {text}:weights")
    if not (source.endswith(".py") or _is_dotted(source)) or not _is_dotted(name):
        raise InputError(f"{text}: a function is named as in research.py:weights or package.module:weights")
    return source, name


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))
