"""A side's variables: the slots that hold the same values are one variable, known by its best name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from parity_pipeline.diagnose.measures.observing import Flags, Floats, Replacement, Site, Slot
from parity_pipeline.diagnose.measures.series import SeriesIndex, are_equal

_MOST_FLAG_VALUES = 4
_LONGEST_NAME = 60


@dataclass(frozen=True, eq=False)
class Variable:
    slots: list[Slot]
    order: int  # in which it was first computed
    symbol: str | None  # that its column or loop suggests
    is_price: bool = False
    given_formula: str | None = None  # for a measure known without looking

    @cached_property
    def main(self) -> Slot:
        """Later slots may be masked by a decision, and unnamed ones not yet masked for the warm-up."""
        return next((slot for slot in self.slots if slot.site.name), self.slots[0])

    @cached_property
    def shown(self) -> Slot:
        """`trend = average(closes)` names it better than `out` inside `average` does, or a frame that holds it."""
        enough = 0.9 * np.isfinite(self.main.values).sum()
        named = [slot for slot in self.slots if slot.site.name and np.isfinite(slot.values).sum() >= enough]
        if self.is_price:
            named.sort(key=lambda slot: slot.width)
            return (named or self.slots)[0]
        return min(named, key=lambda slot: (_is_frame_column(slot, self.symbol), slot.site.depth), default=self.main)

    @property
    def values(self) -> Floats:
        return self.main.values

    @property
    def origin(self) -> Site:
        """The expression that first gave these values."""
        return self.slots[0].site

    @property
    def name(self) -> str:
        slot = self.shown
        name = slot.site.name or slot.site.text
        if _is_frame_column(slot, self.symbol):
            column = slot.label.partition("\t")[0]
            name = f'{name}["{column}"]' if slot.site.name else column
        return name if len(name) <= _LONGEST_NAME else f"...{name[3 - _LONGEST_NAME :]}"

    @property
    def place(self) -> str:
        return self.shown.site.place

    @property
    def is_named(self) -> bool:
        return bool(self.main.site.name)

    @cached_property
    def is_compared(self) -> bool:
        return any(slot.site.is_compared for slot in self.slots)

    @property
    def is_prominent(self) -> bool:
        """Not a mere step in an expression."""
        return self.is_named or self.is_compared

    @property
    def is_singled_out(self) -> bool:
        """Whether the code takes it up by itself, not just as one column of a table."""
        return any(slot.width == 1 for slot in self.slots)

    @property
    def is_missing(self) -> Flags:
        """The dates on which it was computed as NaN and, if it is daily, those before its first value."""
        has_value = np.isfinite(self.values)
        has_begun = np.logical_or.accumulate(has_value)
        is_daily = self.main.is_dated[has_begun].mean() > 0.9 and has_begun.sum() > 20
        return np.asarray(~has_value & (self.main.is_dated | (~has_begun & is_daily)))

    def replaced_by(self, values: Floats, blanks: Flags | None = None) -> list[Replacement]:
        """Where `values` has none the variable keeps its own, except on the dates `blanks`."""
        replacements = []
        for slot in self.slots:
            is_given = np.isfinite(values)
            if slot is not self.main:
                is_given &= np.isfinite(slot.values) | ~np.isfinite(self.values)
            elif blanks is not None:
                is_given |= blanks
            replacements.append(Replacement(slot, values, is_given))
        return replacements

    def pinned(self, on: Flags | None = None, *, only_where_compared: bool = False) -> list[Replacement]:
        """Each slot keeps the values that it had, on all dates or on those given."""
        return [
            Replacement(slot, slot.values, np.isfinite(slot.values) & (True if on is None else on))
            for slot in self.slots
            if slot.site.is_compared or not only_where_compared
        ]


def variables_in(slots: Sequence[Slot], closes: Floats, symbols: Sequence[str]) -> list[Variable]:
    """Flags and constants are left out. `closes` has a line for each symbol."""
    varied = {slot for slot in slots if _has_many_values(slot.values)}
    sites = {slot.site.id for slot in varied}
    # An asset that is seldom picked has few values of a measure that is computed only for the picked.
    slots = [slot for slot in slots if slot in varied or (slot.site.id in sites and _has_odd_value(slot.values))]
    table = np.array([*closes, *(slot.values for slot in slots)])
    counts = np.isfinite(table).sum(axis=1)
    index = SeriesIndex(table)
    groups: dict[int, list[Slot]] = {line: [] for line in range(len(symbols))}
    for line, slot in enumerate(slots, start=len(symbols)):
        same = (
            earlier
            for earlier in index.near(slot.values)
            if earlier in groups and 2 * counts[earlier] >= counts[line] and are_equal(table[earlier], slot.values)
        )
        groups.setdefault(next(same, line), []).append(slot)
    known = set(symbols)
    return [
        Variable(group, line, symbols[line], is_price=True)
        if line < len(symbols)
        else Variable(group, line, _suggested_symbol(group, symbols, known))
        for line, group in groups.items()
        if group
    ]


def _has_many_values(values: Floats) -> bool:
    return bool(np.count_nonzero(np.diff(np.sort(values)) > 1e-12) >= _MOST_FLAG_VALUES)


def _has_odd_value(values: Floats) -> bool:
    values = values[np.isfinite(values)]
    return len(values) <= _MOST_FLAG_VALUES and bool((np.abs(values - values.round(3)) > 1e-9).any())


def _suggested_symbol(slots: list[Slot], symbols: Sequence[str], known: set[str]) -> str | None:
    for slot in slots:
        for word in (*slot.label.split("\t"), *slot.track.split("/")):
            if word in known:
                return word
    for slot in slots:
        if re.fullmatch(r"#\d+", slot.label) and slot.width == len(symbols):
            return symbols[int(slot.label[1:])]
    return None


def _is_frame_column(slot: Slot, symbol: str | None) -> bool:
    column = slot.label.partition("\t")[0]
    return bool(column) and column != symbol and not column.startswith("#")
