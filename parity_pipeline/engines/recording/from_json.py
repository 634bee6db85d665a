"""A recording in JSON: a list of `{"date", "weights"}`, each with an optional `"rebalance"`."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct

from parity_pipeline.calendars import XNYS, Dates
from parity_pipeline.engines.recording.dating import row_dates
from parity_pipeline.engines.recording.grid import Grid
from parity_pipeline.engines.recording.long_form import pivot
from parity_pipeline.engines.recording.naming import ignore_option, is_ignored
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.errors import InputError
from parity_pipeline.io.documents import decode_json
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.dates import AmbiguousDatesError, parse_stamps
from parity_pipeline.targets import Weights


class _Entry(Struct):
    date: str
    weights: dict[str, float | str | bool | None]  # so that the refusal can name the asset
    rebalance: bool | None = None


_DECODER = msgspec.json.Decoder(list[_Entry])


def grid_from_json(file: File, options: ReadingOptions, names: Mapping[str, str]) -> Grid:
    if file.data.lstrip()[:1] == b"{":
        raise InputError(f'{file.path}: must be a list, such as [{{"date": "2024-01-31", "weights": {{"SPY": 1}}}}]')
    entries = decode_json(file, _DECODER, {})
    if not entries:
        raise InputError(f"{file.path}: lists no targets")
    ignored = _other_keys(file, options)
    dates = _dates(entries, options, file.path)
    listed = pa.array([key for entry in entries for key in entry.weights], pa.string()).dictionary_encode()
    ids = listed.dictionary.to_pylist()
    weights = pivot(
        dates=dates,
        ids=ids,
        rows=np.repeat(np.arange(len(entries)), [len(entry.weights) for entry in entries]),
        columns=listed.indices.to_numpy(),
        weights=_weights(entries, file.path),
        names=names,
        path=file.path,
    )
    flags = [entry.rebalance for entry in entries]
    rebalances = np.array(flags, np.bool_) if set(flags) != {None} and "rebalance" not in ignored else None
    return Grid(path=file.path, dates=dates, ids=ids, weights=weights, rebalances=rebalances, ignored=ignored)


def _weights(entries: list[_Entry], path: str) -> Weights:
    for index, entry in enumerate(entries):
        if set(map(type, entry.weights.values())) - {float}:
            asset, weight = next(held for held in entry.weights.items() if not isinstance(held[1], float))
            raise InputError(f"{path}: [{index}].weights: {asset[:80]!r} has {json.dumps(weight)[:60]}, not a number")
    return np.array([weight for entry in entries for weight in entry.weights.values()], np.float64)


def _dates(entries: list[_Entry], options: ReadingOptions, path: str) -> Dates:
    try:
        stamps = parse_stamps(pa.array([entry.date for entry in entries]), options.calendar or XNYS)
    except AmbiguousDatesError as error:
        raise InputError(f"{path}: {error}") from None
    if (undated := np.isnat(stamps.dates)).any():
        index = undated.argmax()
        raise InputError(
            f"{path}: [{index}].date: {entries[index].date[:60]!r} is not a date from 1900 to 2100, such as 2024-01-31"
        )
    return row_dates(stamps, options.calendar, path)


def _other_keys(file: File, options: ReadingOptions) -> tuple[str, ...]:
    """The keys that the user set aside. Unknown and repeated ones, which decoding drops, are refused."""

    def keys_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
            raise InputError(f"{file.path}: {repeated[:60]!r} is listed twice in one object; keep one")
        return dict.fromkeys(found) if "weights" in found else {}

    try:
        entries = json.loads(file.text(), object_pairs_hook=keys_of, parse_float=bool, parse_int=bool)
    except RecursionError:
        raise InputError(f"{file.path}: nested too deeply") from None
    ignored: dict[str, None] = {}
    for index, keys in enumerate(entries):
        for key in keys:
            if key not in ("date", "weights") and is_ignored(key, options):
                ignored[key] = None
            elif key not in _Entry.__struct_fields__:
                raise InputError(
                    f"{file.path}: [{index}]: has the key {key[:60]!r} besides date, weights and rebalance, which "
                    f"could change what the weights mean; if not, give {ignore_option(key[:60])}"
                )
    return tuple(ignored)
