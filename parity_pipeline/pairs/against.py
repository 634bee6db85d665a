"""Each pair's new side as it was at a git revision, against that side as it is now."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from parity_pipeline.engines.revision import Checkout, checked_out
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File, shown
from parity_pipeline.livefolio.loading import v04_side
from parity_pipeline.pairs.finding import Found, read_named_pair
from parity_pipeline.pairs.livefolio_pairs import PairFiles, PairReader, read_files
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pairs.sources import find_sources
from parity_pipeline.settings import Settings


@contextmanager
def pairs_against(revision: str, settings: Settings) -> Iterator[list[Found]]:
    """The pairs can be run while this is open. Their waivers are left out: those are about their own old sides."""
    with ExitStack() as stack:
        checkouts: list[Checkout] = []

        def checkout_holding(path: Path) -> Checkout:
            if not (holding := [at for at in checkouts if at.locate(path)]):
                checkouts.append(stack.enter_context(checked_out(revision, path)))
            return (holding or checkouts)[-1]

        found: list[Found] = []
        for one in settings.pairs:
            if isinstance(one, Path):
                found += _ports_against(one, checkout_holding(one), settings)
            else:
                found.append(read_named_pair(one, settings, checkout_holding(settings.root)))
        yield found


def _ports_against(path: Path, at: Checkout, settings: Settings) -> Iterator[Pair | BadPair]:
    if settings.engines.v04:
        raise InputError(
            f"{shown(path)}: --against cannot run [engines.v04] as it was. "
            "Make the command the new side of a [pair.NAME], and name that pair"
        )
    now = [read_files(source) for source in find_sources([path])]
    try:
        then = {files.name: files for files in map(read_files, find_sources([at(path)]))}
    except InputError:
        then = {}
    reader = PairReader(settings)
    for files in now:
        if isinstance(files, BadPair):
            yield files
            continue
        try:
            yield _port_against(files, then.get(files.name), at.revision, reader)
        except InputError as error:
            yield BadPair(files.name, files.origin, str(error))


def _port_against(files: PairFiles, then: PairFiles | BadPair | None, revision: str, reader: PairReader) -> Pair:
    if not isinstance(then, PairFiles) or not then.v04.data:
        raise InputError(f"{files.origin}: it had no readable v04.json at {revision}, so there is nothing to compare")
    label = f"v04.json at {revision}"
    earlier = File(f"{files.v04.path} at {revision}", then.v04.data)
    old, new = v04_side(earlier, label=label, file_name=label), v04_side(files.v04, label="v04.json")
    return reader.pair_of(replace(files, v03=earlier, live_history=None, waivers=()), old, new)
