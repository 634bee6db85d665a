"""A strategy's file as an engine."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from parity_pipeline.assets import symbol_of
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.recording.engine import RecordingEngine
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.engines.recording.reading import read_recording
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import decode_json
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.live import LiveHistory
from parity_pipeline.livefolio.sides import StandIn, StrategySide, V03Side, V04Side
from parity_pipeline.livefolio.v03.schema import UNSETTLED_DELAY, parse_strategy
from parity_pipeline.livefolio.v03.stored import expand_history
from parity_pipeline.livefolio.v04.schema import parse_spec
from parity_pipeline.settings_file import Command

T = TypeVar("T")

_ANY_JSON = msgspec.json.Decoder()
_SPEC_KEYS = frozenset({"kind", "universe", "features", "synthetics", "rebalance"})


def v03_side(
    file: File, live_history: LiveHistory | None = None, *, label: str = "v0.3", file_name: str = "v03.json"
) -> V03Side:
    side = _describe_v03(file, live_history, label, file_name)
    if side.strategy.is_unsettled and not live_history:
        raise InputError(f"{file.path}: {UNSETTLED_DELAY}")
    return side


def v04_side(file: File, *, label: str = "v0.4", file_name: str = "v04.json") -> V04Side:
    spec = parse_spec(_filled(file))
    return V04Side(label=label, file_name=file_name, file=file, features=spec.features, spec=spec)


def strategy_side(file: File, *, label: str, file_name: str) -> StrategySide | None:
    """The version is told by the content. None if the file is no strategy."""
    if not file.data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return None
    if len(file.data) > limits.DOCUMENT_BYTES:
        raise InputError(f"{file.path}: larger than the limit of {limits.DOCUMENT_BYTES // 2**20} MB")
    document: dict[str, Any] = decode_json(file, _ANY_JSON, {})
    if _SPEC_KEYS & document.keys():
        return v04_side(file, label=label, file_name=file_name)
    return v03_side(file, label=label, file_name=file_name) if {"rules", "freq"} & document.keys() else None


def live_history_of(file: File, strategy: File, options: ReadingOptions, tolerance: float) -> LiveHistory:
    recording = read_recording(expand_history(file, strategy), options=options)
    label = file.name.rpartition(": ")[2]
    return LiveHistory(RecordingEngine(label=label, recording=recording, options=options, file=file), tolerance)


def with_stand_ins(
    files: tuple[File, File],
    commands: tuple[Command | None, Command | None],
    options: tuple[ReadingOptions, ReadingOptions],
    *,
    live_history: LiveHistory | None,
    name: str,
    folder: Path,
) -> tuple[Engine, Engine]:
    """Both sides, where a command runs one of them or both. A command may take any JSON."""
    v03, v04 = files
    if commands[0]:
        old = _if_readable(lambda: _describe_v03(v03, live_history, "v0.3", "v03.json"), v03)
    else:
        old = v03_side(v03, live_history)
    new = _if_readable(lambda: v04_side(v04), v04) if commands[1] else v04_side(v04)
    if live_history and old is None:
        raise InputError(f"{v03.path}: v03_history needs a v03.json that our v0.3 engine can run")
    named: frozenset[str] = frozenset()
    if old and new:
        named = old.strategy.held.union(old.symbols, new.symbols, map(symbol_of, new.spec.assets.values()))

    def engine(index: int, role: str, described: StrategySide | None) -> Engine:
        if (command := commands[index]) is None:
            assert described
            return described
        return StandIn(
            label=f"engines.{role}",
            symbols=tuple(described.symbols) if described else (),
            options=options[index],
            arguments=command.command,
            timeout=command.timeout,
            folder=folder,
            role=role,
            pair_name=name,
            strategy=files[index].text().encode(),
            asset_names=described.spec.assets if isinstance(described, V04Side) else {},
            described=described,
            named=named,
        )

    return engine(0, "v03", old), engine(1, "v04", new)


def _describe_v03(file: File, live_history: LiveHistory | None, label: str, file_name: str) -> V03Side:
    strategy = parse_strategy(_filled(file))
    return V03Side(
        label=label,
        file_name=file_name,
        file=file,
        features=strategy.features,
        strategy=strategy,
        live_history=live_history,
    )


def _filled(file: File) -> File:
    if not file.data:
        raise InputError(f"{file.path}: is missing or empty")
    return file


def _if_readable(read: Callable[[], T], file: File) -> T | None:
    try:
        return read()
    except InputError:
        decode_json(_filled(file), _ANY_JSON, {})
        return None
