"""When each side starts. Symbols list on their own dates, so a warm-up is a count for each symbol."""

from collections.abc import Iterable, Mapping

from parity_pipeline.livefolio.terms import Comparison, Feature

_MOST_NAMED = 3


def warmups(features: Iterable[Feature]) -> dict[str, int]:
    """For each symbol, the index of the bar on which all its features first have a value."""
    found: dict[str, int] = {}
    for feature in features:
        found[feature.symbol] = max(feature.warmup, found.get(feature.symbol, 0))
    return found


def memories_start_together(band: Comparison, port_warmups: Mapping[str, int]) -> bool:
    """Whether a daily port first visits a band on the date of its first value in v0.3, whatever the range and listings.

    v0.3 starts a band between two features before the range does, and v0.4 waits for every feature that it has.
    """
    return len(band.features) == 1 and warmups(band.features) == port_warmups


def first_state_condition(bands: Iterable[Comparison]) -> str:
    names = list(dict.fromkeys(map(str, bands)))
    more = f"; and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return (
        f"the targets can differ from the window's start until {'each' if names[1:] else 'the'} band's value has first "
        f"left the band ({'; '.join(names[:_MOST_NAMED])}{more}), since v0.3's memory may be older than v0.4's"
    )
