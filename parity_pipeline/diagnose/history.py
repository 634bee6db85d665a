"""One side's targets, with what several hypotheses ask of them."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.compare.weights import matches
from parity_pipeline.days import Days
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.engines.recording.engine import RecordingEngine
from parity_pipeline.targets import Allocations, Targets, Weights

Positions: TypeAlias = NDArray[np.intp]

_LEADING_COLUMNS = 8  # most moves show in these, which spares reading the others


@dataclass(frozen=True, eq=False)
class History:
    role: Literal["old", "new"]
    engine: Engine
    targets: Targets
    tolerance: float

    @property
    def name(self) -> str:
        """As in `the new side (live.py:weights)`."""
        label = self.engine.label
        return f"the {self.role} side" if label == self.role else f"the {self.role} side ({label})"

    @property
    def subject(self) -> str:
        """The name, to begin a sentence."""
        return f"T{self.name[1:]}"

    @property
    def is_table(self) -> bool:
        """Whether it is read as a recording, so that the options for reading one apply to it."""
        return isinstance(self.engine, RecordingEngine | ProgramEngine)

    def weights(self, positions: Positions, assets: tuple[str, ...]) -> Weights:
        own = self.targets.allocations
        return Allocations(own.assets, own.weights[self.targets.holdings.rows[positions]]).over(assets)

    def holds(self, asset: str, sessions: Days) -> bool:
        """Whether it has more than the tolerance of an asset on any of these sessions."""
        return not matches(self.targets.weight_of(asset, days.positions(sessions)), 0, self.tolerance).all()

    @cached_property
    def moves(self) -> Days:
        """The sessions on which a weight changes by more than the tolerance."""
        table, rows = self.targets.allocations.weights, self.targets.holdings.rows
        switches = unmoved = days.positions(self.targets.holdings.switches)
        for columns in (table[:, :_LEADING_COLUMNS], table[:, _LEADING_COLUMNS:]):
            unmoved = unmoved[matches(columns[rows[unmoved]], columns[rows[unmoved - 1]], self.tolerance).all(axis=1)]
        return days.from_positions(switches) & ~days.from_positions(unmoved)

    @cached_property
    def signature(self) -> Weights:
        """A number for each session of the timeline. Targets that are alike, on either side, have numbers alike."""
        allocations = self.targets.allocations
        multipliers = np.sin([zlib.crc32(asset.encode()) for asset in allocations.assets])
        of_rows: Weights = np.einsum("ij,j->i", allocations.weights, multipliers)
        return of_rows[self.targets.holdings.rows]
