"""A DataFrame as plain values and arrays, and back. Nothing is tidied: judging a table is the reader's job."""

from __future__ import annotations

import datetime
import functools
import re
import zoneinfo
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd


class Foreign:
    """Stands for an object whose class only the other process has."""

    def __init__(self, text: str, representation: str) -> None:
        self.text, self.representation = text, representation

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.representation


def encode_frame(frame: pd.DataFrame) -> dict[str, Any]:
    encoded: dict[str, Any] = {"index": _encode_index(frame.index), "columns": _encode_index(frame.columns)}
    dtypes = set(frame.dtypes.tolist())
    if len(dtypes) == 1 and _is_plain(dtypes.pop()):
        encoded["matrix"] = frame.to_numpy()
    else:
        encoded["series"] = [_encode_values(column) for _, column in frame.items()]
    if "notes" in frame.attrs:
        encoded["notes"] = _encode_object(frame.attrs["notes"])
    return encoded


def decode_frame(encoded: dict[str, Any]) -> pd.DataFrame:
    index, columns = _decode_index(encoded["index"]), _decode_index(encoded["columns"])
    if "matrix" in encoded:
        frame = pd.DataFrame(encoded["matrix"], index=index, columns=columns, copy=False)
    else:
        arrays = map(_decode_values, encoded["series"])
        series = {position: pd.Series(array, dtype=array.dtype) for position, array in enumerate(arrays)}
        frame = pd.DataFrame(series, index=pd.RangeIndex(len(index)))
        frame.index, frame.columns = index, columns
    if "notes" in encoded:
        frame.attrs["notes"] = _decode_object(encoded["notes"])
    return frame


def decode_prices(encoded: dict[str, Any]) -> pd.DataFrame:
    """Code that was written for pandas 2 expects dates in nanoseconds."""
    prices = decode_frame(encoded)
    if pd.__version__.startswith("2.") and isinstance(prices.index, pd.DatetimeIndex):
        prices.index = prices.index.as_unit("ns")
    return prices


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biufcmM"


def _encode_index(index: pd.Index[Any]) -> dict[str, Any]:
    names = [_encode_object(name) for name in index.names]
    if isinstance(index, pd.RangeIndex):
        return {"names": names, "range": [index.start, index.stop, index.step]}
    if index.inferred_type == "string" and index.dtype.name in ("object", "str") and not index.hasnans:
        return {"names": names, "text": index.tolist()}
    levels = [_encode_values(index.get_level_values(level)) for level in range(index.nlevels)]
    return {"names": names, "levels": levels, "is_multi": isinstance(index, pd.MultiIndex)}


def _decode_index(encoded: dict[str, Any]) -> pd.Index[Any]:
    names = [_decode_object(name) for name in encoded["names"]]
    if "range" in encoded:
        return pd.RangeIndex.from_range(range(*encoded["range"]), name=names[0])
    if "text" in encoded:
        return _text_labels(tuple(encoded["text"])).copy(deep=True).set_names(names)
    levels = [_decode_values(level) for level in encoded["levels"]]
    if encoded["is_multi"]:
        return pd.MultiIndex.from_arrays(levels, names=names)
    (labels,) = levels
    dtype = object if labels.dtype == object else None
    index: pd.Index[Any] = pd.Index(labels, dtype=dtype, name=names[0], tupleize_cols=False, copy=False)
    return index


@functools.lru_cache(maxsize=4)  # the same symbols come back on every call
def _text_labels(labels: tuple[str, ...]) -> pd.Index[str]:
    """Of the type that is usual for text in this version of pandas."""
    return pd.Index(labels)


def _encode_values(values: Any) -> list[Any]:
    """A Series or an Index, as its kind and what that kind needs."""
    dtype = values.dtype
    if _is_plain(dtype):
        return ["plain", values.to_numpy()]
    if isinstance(dtype, pd.DatetimeTZDtype) and (zone := _zone_name(dtype.tz)):
        return ["zoned", pd.DatetimeIndex(values).tz_convert(None).to_numpy(), zone]
    if isinstance(dtype, pd.CategoricalDtype):
        return ["categories", values.array.codes, _encode_values(dtype.categories), bool(dtype.ordered)]
    if isinstance(dtype, pd.SparseDtype):
        return _encode_values(pd.Series(np.asarray(values)))
    return ["objects", [_encode_object(value) for value in values.tolist()], str(dtype)]


def _decode_values(encoded: list[Any]) -> Any:
    kind, data, *details = encoded
    if kind == "plain":
        return data
    if kind == "zoned":
        return pd.DatetimeIndex(data).tz_localize("UTC").tz_convert(details[0]).array
    if kind == "categories":
        return pd.Categorical.from_codes(data, categories=_decode_values(details[0]), ordered=details[1])
    objects = np.fromiter(map(_decode_object, data), dtype=object, count=len(data))
    if details[0] == "str":  # pandas 3's usual type for text. Earlier versions keep it as objects.
        return pd.Index(objects).values
    if details[0] != "object":
        with suppress(TypeError, ValueError, ImportError, NotImplementedError):  # a type that this pandas lacks
            return pd.array(objects, dtype=details[0])
    return objects


def _zone_name(zone: Any) -> str | None:
    """The name that zoneinfo or pytz has for it. Times in any other zone cross one by one, each with its offset."""
    name = "UTC" if zone == datetime.timezone.utc else getattr(zone, "key", None) or getattr(zone, "zone", None)  # noqa: UP017
    with suppress(TypeError, ValueError, KeyError):
        return zoneinfo.ZoneInfo(str(name)).key
    return None


def _encode_object(value: Any) -> Any:
    """JSON's own scalars stay as they are. All else becomes a list that begins with its kind."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if value is pd.NA or value is pd.NaT:
        return ["missing", value is pd.NA]
    if isinstance(value, np.generic) and _is_plain(value.dtype):
        return ["numpy", np.array([value])]
    if isinstance(value, datetime.datetime):
        return ["time", value.isoformat(), value.tzinfo and _zone_name(value.tzinfo)]
    if isinstance(value, datetime.date):
        return ["date", value.isoformat()]
    if isinstance(value, pd.Period):
        return ["period", value.ordinal, re.sub("^A", "Y", value.freqstr)]  # years were `A` before pandas 2.2
    if isinstance(value, (Decimal, Fraction)):
        return ["decimal" if isinstance(value, Decimal) else "fraction", str(value)]
    if isinstance(value, (tuple, list)):
        return ["tuple" if isinstance(value, tuple) else "list", *map(_encode_object, value)]
    if isinstance(value, dict):
        return ["dict", *map(_encode_object, value.items())]
    return ["foreign", str(value), repr(value)]


def _decode_object(encoded: Any) -> Any:
    return _DECODERS[encoded[0]](*encoded[1:]) if isinstance(encoded, list) else encoded


_DECODERS: dict[str, Any] = {
    "missing": lambda is_na: pd.NA if is_na else pd.NaT,
    "numpy": lambda array: array[0],
    "time": lambda text, zone: pd.Timestamp(text, tz=zone) if zone else pd.Timestamp(text),
    "date": datetime.date.fromisoformat,
    "period": lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    "decimal": Decimal,
    "fraction": Fraction,
    "tuple": lambda *items: tuple(map(_decode_object, items)),
    "list": lambda *items: list(map(_decode_object, items)),
    "dict": lambda *items: dict(map(_decode_object, items)),
    "foreign": Foreign,
}
