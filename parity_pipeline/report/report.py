"""A result as the Python API returns it."""

from functools import cached_property

import pandas as pd

from parity_pipeline.compare.result import Checked, PairResult
from parity_pipeline.report import frames
from parity_pipeline.report.result import Result
from parity_pipeline.report.terminal import plain_text
from parity_pipeline.report.wording import headline

# Reports and frames have always called the old side `v03` and the new side `v04`, whatever the engines.
_IS_OLD = {"old": True, "v03": True, "new": False, "v04": False}


class Report(Result):
    """True only when there are pairs and every one passed, so `assert report` means what it says.

    Attributes:
        verdict: `pass`, `fail` or `error`.
        pairs: Each pair's entry, with the fields of `report.json`. `report[name]` gives one.
    """

    def __repr__(self) -> str:
        return f"<Report {headline(self)}>"

    def __getitem__(self, name: str) -> PairResult:
        return self._by_name[name].result

    def assert_passed(self) -> None:
        """Raise AssertionError, with the findings, unless every pair passed."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(plain_text(self))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each pair, by name."""
        return frames.summary(self.pairs)

    @cached_property
    def mismatches(self) -> pd.DataFrame:
        """A row for each mismatched or waived cell: `pair, date, asset, v03, v04, waived`, `v03` being the old side."""
        frame: pd.DataFrame = frames.mismatches(self.checked).to_pandas(date_as_object=False)
        return frame

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """A row for each episode of each pair."""
        return frames.episodes(self.checked)

    def targets(self, name: str, side: str) -> pd.DataFrame:
        """One side's weights over the whole range.

        Args:
            name: The pair's name.
            side: `old` (or `v03`), or `new` (or `v04`).

        Returns:
            A row for each session on which the side has a target, and a column for each asset.

        Raises:
            KeyError: If there is no such pair or side.
            ValueError: If the pair could not be checked.
        """
        checked = self._by_name[name]
        if checked.evidence is None:
            raise ValueError(f"{name} has no targets: {checked.result.error}")
        targets = checked.evidence.old if _IS_OLD[side] else checked.evidence.new
        return targets.to_frame(targets.present)

    @cached_property
    def _by_name(self) -> dict[str, Checked]:
        return {one.result.name: one for one in reversed(self.checked)}
