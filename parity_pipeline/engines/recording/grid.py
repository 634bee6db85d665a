"""What every form of recording is first read into."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from parity_pipeline.calendars import Dates
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.targets import Weights


class Grid(Struct, frozen=True, kw_only=True):
    """A row for each row written, and a column for each asset as it is spelt."""

    path: str
    dates: Dates
    ids: list[str]
    weights: Weights  # NaN is a blank; this may be the caller's own memory, so it is never changed
    rebalances: NDArray[np.bool_] | None
    ignored: tuple[str, ...]
    blank_rows: NDArray[np.bool_] | None = None  # for the forms in which a zero can stand for an asset not listed

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Grid":
        return Grid(
            path=self.path,
            dates=self.dates[rows],
            ids=self.ids,
            weights=self.weights[rows],
            rebalances=None if self.rebalances is None else self.rebalances[rows],
            ignored=self.ignored,
            blank_rows=None if self.blank_rows is None else self.blank_rows[rows],
        )


def zero_weights(dates: int, assets: int, path: str) -> Weights:
    if dates * assets > limits.RECORDING_CELLS:
        raise InputError(
            f"{path}: {dates:,} dates by {assets:,} assets is past the limit of {limits.RECORDING_CELLS:,} cells"
        )
    return np.zeros((dates, assets))
