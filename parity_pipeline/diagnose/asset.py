"""The cause `asset`: they agree after assets are renamed or swapped, or apart from those that one side never holds."""

import shlex
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.diagnose.discrepancy import MOST, Correction, Discrepancy, spread
from parity_pipeline.diagnose.phrases import listed
from parity_pipeline.engines.recording.naming import ignore_option
from parity_pipeline.targets import Allocations, Targets

_MOST_TOLD = 3
_FEWEST_SPELLS = 3
_BRIEF = 0.25  # of the window
_SMALL_UNIVERSE = 8
_NEARER = 0.25  # the squared distance to the other asset's weights, against that to its own


def renamings(found: Discrepancy) -> Iterator[Correction]:
    assets = _telling_assets(found)
    if len(assets) > 1 and (old_names := _counterparts(found, assets)):
        renamed = _renamed(found.new.targets, old_names)
        yield Correction("asset", _describe(found, old_names), found, found.with_targets(found.new, renamed))
    yield from _merging(found)


def _counterparts(found: Discrepancy, assets: list[str]) -> dict[str, str]:
    """For some of the new side's assets, another of the old side's whose weights they have."""
    # Each asset's own first and last mismatch are looked at, since it may be held only now and then.
    ends = days.union(1 << days.first(dates) | 1 << days.last(dates) for dates in found.cells.values())
    positions = np.union1d(found.sample, spread(ends, most=256))
    column_of = {asset: column for column, asset in enumerate(found.assets)}
    old, new = (weights[:, [column_of[asset] for asset in assets]] for weights in found.weights(positions))
    old_sizes, new_sizes = (old * old).sum(axis=0), (new * new).sum(axis=0)
    distances = new_sizes[:, None] + old_sizes - 2 * new.T @ old
    own = distances.diagonal()
    limits = _NEARER * np.minimum(np.minimum(own, new_sizes)[:, None], np.minimum(own, old_sizes))
    sources, targets = np.nonzero(distances < limits)
    old_names: dict[str, str] = {}
    taken = set()
    for at in distances[sources, targets].argsort(kind="stable").tolist():
        source, target = assets[sources[at]], assets[targets[at]]
        if source not in old_names and target not in taken:
            old_names[source] = target
            taken.add(target)
    # A name must be free: the new side's own weights in it go elsewhere, or it has none.
    are_free = all(name in old_names or not found.new.holds(name, found.window.compared) for name in taken)
    return dict(sorted(old_names.items())) if are_free else {}


def _merging(found: Discrepancy) -> Iterator[Correction]:
    """One side puts into an asset that both hold what the other puts into a second."""
    if len(found.cells) != 2:
        return
    compared = found.window.compared
    for side, other in found.both_ways:
        for second, shared in (tuple(found.cells), tuple(found.cells)[::-1]):
            if _is_rare(found, second) or other.holds(second, compared) or not side.holds(shared, compared):
                continue
            # A side whose signal never fires also holds one asset for two, and it does not switch.
            moves = side.moves & compared & compared << 1
            if moves and (moves & other.moves).bit_count() >= MOST * moves.bit_count():
                text = f"{other.subject} never holds {second}. It puts into {shared} what {side.name} puts into both."
                after = found.with_targets(side, _renamed(side.targets, {second: shared}))
                yield Correction("asset", text, found, after)


def _is_rare(found: Discrepancy, asset: str) -> bool:
    """Whether its mismatches are few enough to be a signal that went the other way once or twice."""
    dates = found.cells[asset]
    is_seldom = days.run_starts(dates).bit_count() < _FEWEST_SPELLS
    return is_seldom and dates.bit_count() < _BRIEF * found.window.compared.bit_count()


def _telling_assets(found: Discrepancy) -> list[str]:
    """The mismatched assets, less any chance pick from a large universe that both sides list."""
    listed_by_both = {*found.old.targets.allocations.assets} & {*found.new.targets.allocations.assets}
    doubtful = listed_by_both if len(listed_by_both) > _SMALL_UNIVERSE else set()
    return [asset for asset in found.cells if asset not in doubtful or not _is_rare(found, asset)]


def _renamed(targets: Targets, names: dict[str, str]) -> Targets:
    """Assets that come to share a name add up."""
    table = targets.allocations.weights
    columns: dict[str, list[int]] = {}
    for column, asset in enumerate(targets.allocations.assets):
        columns.setdefault(names.get(asset, asset), []).append(column)
    assets = tuple(sorted(columns))
    weights = table.take([columns[asset][0] for asset in assets], axis=1)
    for place, asset in enumerate(assets):
        for column in columns[asset][1:]:
            weights[:, place] += table[:, column]
    return replace(targets, allocations=Allocations(assets, weights))


def _describe(found: Discrepancy, old_names: dict[str, str]) -> str:
    if all(old_names.get(old) == new for new, old in old_names.items()):
        swaps = listed([f"{new} with {old}" for new, old in old_names.items() if new < old], _MOST_TOLD)
        return f"{found.new.subject} swaps the weights of {swaps}, against {found.old.name}."
    places = listed([f"{new} in place of {old}" for new, old in old_names.items()], _MOST_TOLD)
    text = f"{found.new.subject} holds {places}, against {found.old.name}."
    if old_names.keys() & old_names.values() or found.old.holds(next(iter(old_names)), found.window.compared):
        return text
    # Only a side that is read as a table can be renamed.
    renamings = [f"{new}={old}" if found.new.is_table else f"{old}={new}" for new, old in old_names.items()]
    options = [f"--rename {shlex.quote(renaming)}" for renaming in renamings]
    return f"{text}\nIf only the names differ, give {_first_few(options)}."


def unshared_assets(found: Discrepancy) -> Iterator[Correction]:
    if not found.do_both_hold:
        return
    assets, lines, options = _telling_assets(found), [], []
    unshared: dict[str, days.Days] = {}
    for side, other in found.both_ways:
        held = abs(other.weights(found.sample, found.assets)).max(axis=0, initial=0) > found.tolerance
        unseen = {asset for asset, is_held in zip(found.assets, held.tolist(), strict=True) if not is_held}
        if own := [asset for asset in assets if asset in unseen and not other.holds(asset, found.window.compared)]:
            own.sort(key=lambda asset: -found.cells[asset].bit_count())
            unshared |= {asset: found.cells[asset] for asset in own}
            lines.append(f"{side.subject} holds {listed(own)}, which {other.name} never does.")
            options += [ignore_option(asset) for asset in own if side.is_table]
    if options:
        lines.append(f"A column that is no asset can be set aside: {_first_few(options)}.")
    if unshared:
        yield Correction("asset", "\n".join(lines), found, found.excusing(unshared))


def _first_few(options: list[str]) -> str:
    return " ".join(options[:_MOST_TOLD]) + (", and so on" if len(options) > _MOST_TOLD else "")
