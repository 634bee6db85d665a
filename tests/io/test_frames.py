"""A DataFrame's digest."""

import numpy as np
import pandas as pd

from parity_pipeline.io.tables.sheet import frame_digest

DAYS = pd.to_datetime(["2024-01-02", "2024-01-03"])
FRAME = pd.DataFrame({"A": [1.0, 2.0], "B": [3.0, 4.0]}, DAYS)


def test_the_layout_in_memory_does_not_count():
    by_rows = pd.DataFrame(np.array([[1.0, 3.0], [2.0, 4.0]]), DAYS, ["A", "B"], copy=False)
    assert frame_digest(by_rows) == frame_digest(FRAME) == frame_digest(FRAME[["A"]].assign(B=FRAME["B"]))


def test_every_label_and_value_counts():
    frames = [
        FRAME,
        FRAME[:0],
        FRAME[[]],
        FRAME.replace(4.0, 4.0 + 1e-15),
        FRAME.shift(freq="D"),
        FRAME.set_axis(["B", "A"], axis=1),
        FRAME.assign(note=["a", "b"]),
        FRAME.assign(note=["a", "c"]),
        FRAME.assign(note=[[1], [2]]),
    ]
    assert len(set(map(frame_digest, frames))) == len(frames)
