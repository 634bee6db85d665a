"""Some pairs that go through the gate together."""

from collections.abc import Callable, Sequence
from typing import Any

from parity_pipeline.errors import InputError
from parity_pipeline.pairs.pair import BadPair, Pair


class Batch:
    """Each stage takes every pair before the next starts. Its code then stays in the processor's cache."""

    def __init__(self, pairs: Sequence[Pair | BadPair]) -> None:
        self.pairs = pairs
        self.errors = [pair.error if isinstance(pair, BadPair) else None for pair in pairs]

    def each(self, stage: Callable[..., Any], *columns: Sequence[Any]) -> list[Any]:
        """`stage(pair, *row)` for each pair, or None for one that this stage or an earlier one has refused."""
        results: list[Any] = [None] * len(self.pairs)
        for index, row in enumerate(zip(self.pairs, *columns, strict=True)):
            if self.errors[index] is None:
                try:
                    results[index] = stage(*row)
                except InputError as error:
                    self.errors[index] = str(error)
        return results
