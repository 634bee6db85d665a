"""The command that looks for prices on which two sides differ."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from parity_pipeline.cli import options
from parity_pipeline.cli.console import progress_bar, say_all
from parity_pipeline.cli.gating import pair_of_arguments
from parity_pipeline.errors import InputError
from parity_pipeline.io import outputs
from parity_pipeline.options import SideOptions
from parity_pipeline.settings import NamedPair, Settings, find_config, load_settings

if TYPE_CHECKING:
    from collections.abc import Sequence

    from parity_pipeline.pairs.finding import Found

_WHAT = "Two sides, as for diff; or pairs, as for check. Default: the project's pairs, less those with a recording."


@options.with_side_options
def fuzz(
    what: Annotated[
        list[str] | None, typer.Argument(metavar="[OLD NEW | PAIRS...]", help=_WHAT, show_default=False)
    ] = None,
    prices: options.Prices = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same histories.")] = 0,
    histories: Annotated[
        int | None, typer.Option(metavar="N", help="How many to try on each pair. Default: 400.", show_default=False)
    ] = None,
    against: options.Against = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    as_of: options.AsOf = None,
    config: options.Config = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For fuzz.json and the finds' prices.")] = None,
    closes: options.Closes = None,
    old_python: options.OldPython = None,
    new_python: options.NewPython = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    *,
    reading: SideOptions,
) -> None:
    """Run both sides on generated prices, looking for some on which they differ."""
    outputs.clear(out or _usual_folder(config), outputs.FUZZ_RESULTS)

    from msgspec.structs import replace

    from parity_pipeline.pairs.against import pairs_against
    from parity_pipeline.pairs.finding import find_pairs
    from parity_pipeline.parallel import running_on
    from parity_pipeline.tasks.fuzz import replay, running
    from parity_pipeline.tasks.fuzz.results import FuzzResult, earlier_finds
    from parity_pipeline.tasks.price_sets import load_price_sets

    histories = running.histories_wanted(histories)
    settings = load_settings(
        config,
        pairs=what,
        prices=prices,
        tolerance=tolerance,
        out=out,
        start=start,
        end=end,
        as_of=as_of,
        closes=closes,
        options=reading,
    )
    sides = what if what and _are_sides(what, against, settings) else None
    left_out: list[str] = []
    found: Sequence[Found]
    with ExitStack() as stack:
        if sides:
            both = [*sides, None][:2]
            found = [stack.enter_context(pair_of_arguments(both, (old_python, new_python), against, settings))]
        elif old_python or new_python:
            raise InputError("--old-python and --new-python are for OLD NEW; a named pair has `python` in parity.toml")
        else:
            found = stack.enter_context(pairs_against(against, settings)) if against else find_pairs(settings)
        if not what:
            found, left_out = running.without_recordings(found)
        price_sets = load_price_sets(settings, found)
        progress = stack.enter_context(progress_bar("Fuzzing"))
        runner = stack.enter_context(running_on(workers, cluster))
        pairs = running.fuzz_pairs(
            found, price_sets, settings, runner, seed=seed, histories=histories, progress=progress
        )

    given = replay.given_options(settings, config, against)
    if sides:
        pythons = {"--old-python": old_python, "--new-python": new_python}
        given += [word for name, path in pythons.items() if path for word in (name, path)]
        pairs = [replace(pairs[0], command=["parity", "diff", *sides, *given])]
    else:
        pairs = list(replay.with_commands(pairs, found, settings, given))
    result = FuzzResult(pairs, seed=seed, left_out=left_out)
    folder = settings.out or settings.default_out
    if settings.out or result.files:  # a find is worth nothing without its file
        result.write(folder)
    else:
        outputs.clear(folder, earlier_finds(folder))
    say_all(result.lines())
    raise typer.Exit(result.exit_status)


def _are_sides(words: list[str], against: str | None, settings: Settings) -> bool:
    """One file alone stands for its pair's folder, as it does for `check`."""
    from parity_pipeline.engines.function.named import is_function_name
    from parity_pipeline.tasks.diff import names_a_side

    if len(words) > 2 or any(isinstance(one, NamedPair) for one in settings.pairs):
        return False
    return any(map(names_a_side if against or len(words) == 2 else is_function_name, words))


def _usual_folder(config: Path | None) -> Path:
    """Where the results go without --out, even if the settings are at fault."""
    path = find_config(config)
    return outputs.configured_folder(path) or (path.parent if path else Path()) / "parity-report"
