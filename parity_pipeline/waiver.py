"""A waiver: a difference that is known and wanted, with its reason, scope and expiry."""

from datetime import date
from typing import Annotated, Literal, TypeAlias, get_args

from msgspec import Meta, Struct, field

from parity_pipeline.assets import asset_name, parse_asset
from parity_pipeline.io.documents import check_range

# In the order in which they win where several fit.
Cause: TypeAlias = Literal[
    "late_start", "missing_bar", "schedule", "delay", "feature", "band_memory", "rules", "weights"
]
CAUSES: tuple[Cause, ...] = get_args(Cause)


class Waiver(Struct, forbid_unknown_fields=True, kw_only=True):
    reason: str
    start: date = field(name="from")
    end: date = field(name="to")
    expires: date  # the last day on which it holds
    assets: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    cause: Cause | None = None

    def __post_init__(self) -> None:
        check_range(self.start, self.end)
        if not self.reason.strip():
            raise ValueError("`reason` is empty; say why the difference is wanted")
        if self.cause == "late_start":
            raise ValueError("a late start cannot be waived; mend the port, or start the range later")
        if self.assets:
            self.assets = tuple(map(_asset, self.assets))


def _asset(text: str) -> str:
    asset = parse_asset(text)
    if asset is None:
        raise ValueError(f"`assets`: {text!r} is not an asset such as SPY or SPY?L=2")
    return asset_name(*asset)
