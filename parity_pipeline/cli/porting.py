"""The commands that write a port, and prove one."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from parity_pipeline.cli import options
from parity_pipeline.cli.console import progress_bar, put, say
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import shown
from parity_pipeline.settings import load_settings

_MOST_SHOWN = 30


def port(
    paths: Annotated[list[Path] | None, typer.Argument(help="A v03.json; with --write, folders of strategies.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Write each missing v04.json that has an exact port.")] = False,
    config: options.Config = None,
) -> None:
    """Write the v0.4 TacticalSpec for a v0.3 strategy."""
    from parity_pipeline.tasks.port import port_path

    if write:
        raise typer.Exit(_port_folders(paths or list(load_settings(config).pairs)))
    if not paths or len(paths) > 1:
        raise InputError("name one v03.json, or add --write to port folders")
    ported = port_path(paths[0])
    put(ported.to_json())
    for obstacle in ported.obstacles:
        say("error", f"{shown(paths[0])}: no exact port: {obstacle}")
    if ported.obstacles and ported.spec:
        say("warning", "The spec on stdout is only the nearest port; `parity check` shows where it differs.")
    raise typer.Exit(0 if ported.is_exact else 1)


def prove(
    pairs: options.Pairs = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    config: options.Config = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For proof.json and the counterexamples.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of the search for counterexamples.")] = 0,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Prove that a port is right for all prices, or find prices on which it fails."""
    from parity_pipeline.pairs.sources import find_sources
    from parity_pipeline.parallel import running_on
    from parity_pipeline.tasks.prove import prove_fleet

    settings = load_settings(config, pairs=pairs, tolerance=tolerance, out=out, start=start, end=end)
    with progress_bar("Proving") as progress, running_on(workers, cluster, progress) as runner:
        proofs = prove_fleet(find_sources(settings.pairs), settings, runner, seed)
    # A refutation is worth nothing without its file.
    folder = settings.out or (settings.default_out if proofs.counterexamples else None)
    if folder:
        proofs.write(folder)
    counts = Counter(proof.proof for proof in proofs.pairs)
    totals = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in ("proved", "refuted", "unknown"))
    say("pass" if proofs else "fail", f"{'PROVED' if proofs else 'NOT PROVED'}: {totals}")
    listed = [proof for proof in proofs.pairs if proof.proof != "proved" or len(proofs.pairs) <= _MOST_SHOWN]
    for proof in listed[:_MOST_SHOWN]:
        if proof.error:
            say("error", f"error: {proof.name}: {proof.error}")
            continue
        say("plain", f"{proof.name}: {proof.proof}" + (f": {proof.reason}" if proof.reason else " for all prices"))
        if folder and proof.counterexample:
            say("plain", f"  To replay it, check the pair with --prices {shown(folder / proof.counterexample)}")
    if len(listed) > _MOST_SHOWN:
        say("plain", f"and {len(listed) - _MOST_SHOWN:,} more; --out writes them all to proof.json")
    raise typer.Exit(proofs.exit_status)


def _port_folders(paths: list[Path]) -> int:
    from parity_pipeline.tasks.port import port_folders

    if not paths:
        raise InputError("name the folders to port")
    outcomes = list(port_folders(paths))
    counts = Counter(outcome.fate for outcome in outcomes)
    say(
        "fail" if counts["inexact"] or counts["error"] else "pass",
        f"{counts['written']:,} ported, {counts['kept']:,} had a v04.json already, "
        f"{counts['inexact']:,} have no exact port, {counts['error']:,} could not be read",
    )
    for outcome in outcomes:
        for reason in outcome.reasons:
            say(
                "error", f"error: {reason}" if outcome.fate == "error" else f"{outcome.folder}: no exact port: {reason}"
            )
    return 2 if counts["error"] else 1 if counts["inexact"] else 0
