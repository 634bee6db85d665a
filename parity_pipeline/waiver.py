"""A waiver: a difference that is known and wanted, with its reason, scope and expiry."""

import re
from datetime import date
from typing import Annotated

from msgspec import Meta, Struct, field

from parity_pipeline.assets import asset_name, parse_asset
from parity_pipeline.causes import Cause
from parity_pipeline.io.documents import check_range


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
        if self.cause in ("look_ahead", "unexplained"):
            raise ValueError(f"{self.cause} cannot be waived by name; leave `cause` out to waive these dates")
        if self.assets:
            self.assets = tuple(map(_asset, self.assets))


def _asset(text: str) -> str:
    asset = parse_asset(re.sub(r"(?i)^us:", "", text))
    if asset is None:
        raise ValueError(f"`assets`: {text!r} is not an asset such as SPY or SPY?L=2")
    return asset_name(*asset)
