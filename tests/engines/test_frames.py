"""A table crosses between processes as it is, oddities included."""

import datetime
import socket
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from parity_pipeline.engines.function.worker import messages
from parity_pipeline.engines.function.worker.frames import decode_frame, encode_frame

DAYS = pd.DatetimeIndex(["2021-11-05", "2021-11-08"], name="date")
VALUES = {
    "float64": [0.1 + 0.2, np.nan],
    "float32": np.array([0.1, np.inf], "float32"),
    "uint8": np.array([0, 255], "uint8"),
    "bool": [True, False],
    "complex": [1j, 2],
    "Float64": pd.array([0.1, None], "Float64"),
    "Int64": pd.array([2**62 + 1, None], "Int64"),
    "boolean": pd.array([True, None], "boolean"),
    "arrow": pd.array([0.1, None], "double[pyarrow]"),
    "text": ["0.5", "é"],
    "string": pd.array(["a", None], "string"),
    "categories": pd.Categorical([0.5, None], categories=[1.0, 0.5], ordered=True),
    "naive": DAYS,
    "seconds": DAYS.as_unit("s"),
    "missing date": pd.DatetimeIndex(["2021-11-05 16:00:00.000000001", None]),
    "zoned": DAYS.tz_localize("America/New_York"),
    "utc": DAYS.tz_localize("UTC"),
    "offset": DAYS.tz_localize(datetime.timezone(datetime.timedelta(hours=9))),
    "months": pd.period_range("2021-01", periods=2, freq="M"),
    "years": pd.period_range("2021", periods=2, freq="Y"),
    "spans": pd.to_timedelta([1, 2], unit="D"),
    "dates": [datetime.date(2021, 11, 5), datetime.date(2021, 11, 8)],
    "mixed": [1, "1"],
    "exact": [Decimal("0.10"), Fraction(1, 3)],
    "nested": [("SPY", 1), ("QQQ", (2, None))],
}


def crossed(frame):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        messages.send(ours, encode_frame(frame))
        return decode_frame(messages.receive(theirs))


@pytest.mark.parametrize("kind", VALUES)
def test_values_and_labels_keep_their_type(kind):
    values = pd.Series(VALUES[kind]).array
    labels = pd.Index(values, name=("a", 1), tupleize_cols=False)
    for frame in (
        pd.DataFrame({"SPY": values}, DAYS),
        pd.DataFrame({"SPY": values, "rebalance": True}, DAYS),
        pd.DataFrame(np.eye(2), labels, labels),
    ):
        pd.testing.assert_frame_equal(crossed(frame), frame, check_exact=True, check_freq=False)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(),
        pd.DataFrame(index=DAYS),
        pd.DataFrame({"SPY": [], "rebalance": np.array([], bool)}),
        pd.DataFrame([[1, 2.0], [3, 4.0]], DAYS[[0, 0]], ["SPY", "SPY"]),
        pd.DataFrame(np.eye(2), pd.MultiIndex.from_arrays([DAYS, ["a", None]]), [["w", "w"], ["SPY", "QQQ"]]),
        pd.DataFrame({"weight": [0.5, 0.25]}, pd.RangeIndex(5, 1, -2)),
        pd.DataFrame(np.arange(16.0).reshape(4, 4)).iloc[::2, ::-1],
    ],
)
def test_odd_shapes_are_kept(frame):
    pd.testing.assert_frame_equal(crossed(frame), frame, check_exact=True)


def test_each_object_keeps_its_own_type():
    cells = [None, np.nan, pd.NA, pd.NaT, True, 1, 1.0, "1", np.float32(0.1), [1], {"SPY": 0.5}, DAYS[0]]
    cells.append(pd.Timestamp("2021-11-07 06:30", tz="UTC").tz_convert("America/New_York"))
    after = crossed(pd.DataFrame({"SPY": pd.Series(cells, dtype=object)}))
    assert list(map(repr, after["SPY"])) == list(map(repr, cells))


def test_an_object_of_an_unknown_class_keeps_its_text_and_is_no_string():
    (label,) = crossed(pd.DataFrame({range(3): [1.0]})).columns
    assert (str(label), isinstance(label, str)) == ("range(0, 3)", False)


def test_notes_are_kept():
    frame = pd.DataFrame({"SPY": [1.0]})
    frame.attrs = {"notes": ["Holdings were not compared."], "model": object()}
    assert crossed(frame).attrs == {"notes": ["Holdings were not compared."]}
