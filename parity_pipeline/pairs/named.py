"""Any two sides as a pair: a `[pair.NAME]` of the settings, or the arguments of `diff`."""

import os
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline.engines.command import CommandEngine
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.function.engine import FunctionEngine
from parity_pipeline.engines.function.local import LocalFunction
from parity_pipeline.engines.function.named import function_at_revision, function_named, is_function_name
from parity_pipeline.engines.recording.engine import RecordingEngine
from parity_pipeline.engines.recording.naming import renamings
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.engines.recording.reading import read_recording
from parity_pipeline.engines.revision import Checkout
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import encode_json
from parity_pipeline.io.files import File, read_file, shown
from parity_pipeline.livefolio.conventions import conventions_for
from parity_pipeline.livefolio.loading import strategy_side
from parity_pipeline.livefolio.sides import StrategySide, V03Side, V04Side
from parity_pipeline.options import Role, SideOptions
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.pairs.terms import calendar_of, on_xnys, reading_options, renaming_notes
from parity_pipeline.settings import Settings
from parity_pipeline.settings_file import PairTable, ProgramTable

SideInput: TypeAlias = (
    str | PathLike[str] | ProgramTable | pd.DataFrame | Mapping[str, Any] | Callable[[pd.DataFrame], pd.DataFrame]
)

_FUNCTION_SECONDS, _COMMAND_SECONDS = 600, 60
_NO_TERMS = PairTable(old="", new="")


class Place(Struct, frozen=True, kw_only=True):
    """Where a side's paths lead."""

    folder: Path
    at: Checkout | None = None  # the repository at a revision, for the old side of `--against`

    def label(self, text: str) -> str:
        return f"{text} at {self.at.revision}" if self.at else text


def pair_of_sides(
    old: SideInput,
    new: SideInput,
    settings: Settings,
    *,
    name: str,
    origin: str,
    place: Place,
    terms: PairTable = _NO_TERMS,
    old_symbols: Sequence[str] | None = None,
) -> Pair:
    """With `place.at`, the old side is read as it was at that revision, when it was given `old_symbols`."""
    options = settings.options.over(terms.over(settings.default_options))
    if place.at:  # both sides are the new one
        options = replace(options, changes=("old", "new") if options.lists_changes("new") else ())
    before_symbols, after_symbols = _as_symbols(old_symbols), _as_symbols(terms.symbols)

    def engines(options: SideOptions) -> tuple[Engine, Engine]:
        return (
            _SideReader("old", place, options, name, before_symbols).read(old),
            _SideReader("new", Place(folder=place.folder), options, name, after_symbols).read(new),
        )

    before, after = engines(options)
    notes: tuple[str, ...] = ()
    if isinstance(before, StrategySide) or isinstance(after, StrategySide):
        options, notes = on_xnys(options, settings, terms.calendar)
        before, after = engines(options) if notes else (before, after)
    before, after = _told_apart(before, after)
    has_own_tolerance = terms.tolerance is not None and not settings.is_tolerance_given
    return Pair(
        name=name,
        origin=origin,
        old=before,
        new=after,
        conventions=conventions_for(before, after),
        tolerance=terms.tolerance or 0.0 if has_own_tolerance else settings.tolerance,
        calendar=calendar_of(options.calendar),
        start=settings.start or terms.start or settings.default_start,
        end=settings.end or terms.end or settings.default_end,
        finished=options.finished,
        symbols=_as_symbols(before_symbols + after_symbols) if before_symbols and after_symbols else (),
        waivers=() if place.at else terms.waivers,
        about=terms.about,
        notes=notes + renaming_notes(options),
    )


class _SideReader:
    def __init__(self, role: Role, place: Place, options: SideOptions, name: str, symbols: tuple[str, ...]) -> None:
        self._role, self._place, self._pair_name, self._symbols = role, place, name, symbols
        self._options: ReadingOptions = reading_options(options, role)

    def read(self, side: SideInput) -> Engine:
        if isinstance(side, str | PathLike):
            text = os.fspath(side)
            is_function = is_function_name(text) and not (self._place.folder / text).is_file()
            return (
                self._program(ProgramTable(function=text)) if is_function or text.endswith(".py") else self._file(text)
            )
        if isinstance(side, ProgramTable):
            return self._program(side)
        if self._place.at:
            raise InputError("only a side that is named by its file can be read at a revision")
        if isinstance(side, pd.DataFrame):
            recording = read_recording(side, f"the {self._role} DataFrame", self._options)
            return RecordingEngine(label=self._role, recording=recording, options=self._options, file=None)
        if isinstance(side, Mapping):
            origin = f"the {self._role} strategy"
            return self._from_file(File(origin, encode_json(side, origin)), self._role, origin)
        if callable(side):
            function = LocalFunction(side)
            return FunctionEngine(label=function.label, function=function, symbols=self._symbols, options=self._options)
        raise InputError(
            f"the {self._role} side is a {type(side).__name__}; give a DataFrame, a function, a strategy or a path"
        )

    def _file(self, text: str) -> Engine:
        path, at = self._place.folder / os.path.expanduser(text), self._place.at
        data = read_file(at(path) if at else path, limits.TABLE_BYTES).data
        file = File(self._place.label(shown(path)), data)
        return self._from_file(file, self._place.label(text), self._place.label(path.name))

    def _from_file(self, file: File, label: str, file_name: str) -> Engine:
        if strategy := strategy_side(file, label=label, file_name=file_name):
            return replace(strategy, renamed=renamings(self._options))
        recording = read_recording(file, options=self._options)
        return RecordingEngine(label=label, recording=recording, options=self._options, file=file)

    def _program(self, table: ProgramTable) -> Engine:
        folder, at = self._place.folder, self._place.at
        if table.command:
            return CommandEngine(
                label=self._place.label(f"the {self._role} command"),
                arguments=_command_at(table.command, folder, at) if at else table.command,
                timeout=table.timeout or _COMMAND_SECONDS,
                folder=at(folder) if at else folder,
                environment=at.environment() if at else None,
                role=self._role,
                pair_name=self._pair_name,
                symbols=self._symbols,
                options=self._options,
            )
        assert table.function is not None
        timeout = table.timeout or _FUNCTION_SECONDS
        if at:
            function = function_at_revision(table.function, folder, at, python=table.python, timeout=timeout)
        else:
            function = function_named(table.function, folder, python=table.python, timeout=timeout)
        return FunctionEngine(label=function.label, function=function, symbols=self._symbols, options=self._options)


def _as_symbols(written: Sequence[str] | None) -> tuple[str, ...]:
    return tuple(sorted({symbol.upper() for symbol in written or ()}))


def _command_at(arguments: tuple[str, ...], folder: Path, at: Checkout) -> tuple[str, ...]:
    """Paths into the repository lead to the revision's files. A program that git does not hold stays today's."""
    program, *rest = (str(at.locate(Path(one)) or one) if os.path.isabs(one) else one for one in arguments)
    if os.sep in program and not (at(folder) / program).exists():
        program = str(folder / arguments[0])
    return program, *rest


def _told_apart(old: Any, new: Any) -> tuple[Engine, Engine]:
    """A strategy and its port go by their versions, and two sides with one label by their roles."""
    if isinstance(old, V03Side) and isinstance(new, V04Side):
        return replace(old, label="v0.3"), replace(new, label="v0.4")
    if old.label == new.label:
        return replace(old, label=f"{old.label} (old)"), replace(new, label=f"{new.label} (new)")
    return old, new
