"""An edit to a `v04.json`, as a value that can be told or applied."""

from collections.abc import Iterable
from typing import TypeAlias

from msgspec import Struct

from parity_pipeline.assets import Allocation
from parity_pipeline.livefolio.terms import Band, Comparison, Operand


class Holding(Struct, frozen=True):
    allocation: Allocation


class Kept(Struct, frozen=True):
    """The node that the port has at this place."""

    place: str


class NewFork(Struct, frozen=True):
    comparison: Comparison
    then: "Subtree"
    otherwise: "Subtree"


Subtree: TypeAlias = Holding | Kept | NewFork


class Swapped(Struct, frozen=True):
    """The same fork, with its branches the other way round."""


class Listed(Struct, frozen=True):
    """One more entry, for the synthetic with this id."""

    asset_id: str


# A feature is a ref to it, or under `asset` the series that it reads. None removes what is there.
Content: TypeAlias = str | int | Operand | Band | Allocation | Subtree | Swapped | Listed | None


class Edit(Struct, frozen=True, gc=False):
    place: str  # in the file's own keys, as in `features[1].period`
    content: Content
    text: str

    def __str__(self) -> str:
        return self.text


Advice: TypeAlias = Edit | str  # a sentence alone, where one date does not show the whole edit


def told(edits: Iterable[Advice]) -> list[str]:
    return list(dict.fromkeys(map(str, edits)))
