"""The commands that write a port, and prove one."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from parity_pipeline.cli import options
from parity_pipeline.cli.console import progress_bar, put, say
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import shown
from parity_pipeline.settings import load_settings

if TYPE_CHECKING:
    from parity_pipeline.tasks.prove import Proofs

_MOST_SHOWN = 30


def port(
    paths: Annotated[list[Path] | None, typer.Argument(help="A v03.json; with --write, folders or fleets.")] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Write each missing port that is exact or conditional.")
    ] = False,
    config: options.Config = None,
) -> None:
    """Write the v0.4 TacticalSpec for a v0.3 strategy."""
    from parity_pipeline.tasks.port import port_path

    if write:
        raise typer.Exit(_write_ports(paths or load_settings(config).pair_paths))
    if not paths or len(paths) > 1:
        raise InputError("name one v03.json, or add --write to port folders or fleet files")
    ported = port_path(paths[0])
    put(ported.to_json())
    for obstacle in ported.obstacles[:_MOST_SHOWN]:
        say("error", f"{shown(paths[0])}: no exact port: {obstacle}")
    if len(ported.obstacles) > _MOST_SHOWN:
        say("error", f"and {len(ported.obstacles) - _MOST_SHOWN:,} more")
    if ported.obstacles and ported.spec:
        say("warning", "The spec on stdout is only the nearest port; `parity check` shows where it differs.")
    if ported.condition:
        say("warning", f"{shown(paths[0])}: the port is conditional: {ported.condition}")
    if ported.is_exact:
        say("note", f"{shown(paths[0])}: the port is exact, proved for all prices")
    raise typer.Exit(1 if ported.obstacles else 0)


def prove(
    pairs: options.Pairs = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    config: options.Config = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For proof.json and the counterexamples.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of the search for counterexamples.")] = 0,
    accept_conditional: Annotated[
        bool,
        typer.Option("--accept-conditional", help="Exit with 0 for ports that are right but for a band's first state."),
    ] = False,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Prove that a port is right for all prices, or find prices on which it fails."""
    from parity_pipeline.pairs.finding import find_pairs
    from parity_pipeline.parallel import running_on
    from parity_pipeline.tasks.prove import prove_pairs

    settings = load_settings(config, pairs=pairs, tolerance=tolerance, out=out, start=start, end=end)
    with progress_bar("Proving") as progress, running_on(workers, cluster, progress) as runner:
        proofs = prove_pairs(
            find_pairs(settings),
            settings,
            runner,
            seed,
            accept_conditional=accept_conditional,
            leave_out_functions=not pairs,
        )
    # A refutation is worth nothing without its file.
    folder = settings.out or (settings.default_out if proofs.counterexamples else None)
    if folder:
        proofs.write(folder)
    given = {"--from": start, "--to": end, "--tolerance": tolerance, "--config": config}
    replay_options = [text for name, value in given.items() if value is not None for text in (name, str(value))]
    _say_proofs(proofs, folder, replay_options)
    raise typer.Exit(proofs.exit_status)


def _say_proofs(proofs: "Proofs", folder: Path | None, replay_options: list[str]) -> None:
    counts: Counter[str] = Counter(proof.proof for proof in proofs.pairs)
    kinds = ("proved", "conditional", "refuted", "unknown")
    totals = ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind] or kind != "conditional")
    if not proofs:
        say("fail", f"NOT PROVED: {totals}")
    else:
        say("pass", f"{'PROVED OR CONDITIONAL' if counts['conditional'] else 'PROVED'}: {totals}")
    listed = proofs.pairs
    if len(listed) > _MOST_SHOWN:  # only what needs a look, the worst first
        listed = sorted(
            (proof for proof in listed if proof.proof != "proved"), key=lambda proof: proof.proof == "conditional"
        )
    for proof in listed[:_MOST_SHOWN]:
        if proof.error:
            say("error", f"error: {proof.name}: {proof.error}")
            continue
        detail = proof.reason or proof.condition
        say("plain", f"{proof.name}: {proof.proof}" + (f": {detail}" if detail else " for all prices"))
        if folder and proof.counterexample:
            replay = shlex.join([*replay_options, "--prices", shown(folder / proof.counterexample)])
            say("plain", f"  To replay it, check the pair with {replay}")
    if len(listed) > _MOST_SHOWN:
        say("plain", f"and {len(listed) - _MOST_SHOWN:,} more; --out writes them all to proof.json")
    if proofs.left_out:
        say(
            "note",
            f"Left out, as a function cannot be proved: {', '.join(proofs.left_out)}. `parity fuzz` is for those.",
        )
    if counts["conditional"] and not proofs.accept_conditional:
        say("note", "No port can avoid such a condition; --accept-conditional lets these pairs count.")


def _write_ports(paths: list[Path]) -> int:
    from parity_pipeline.tasks.port import write_missing_ports

    if not paths:
        raise InputError("name the folders or fleet files to port")
    outcomes = write_missing_ports(paths)
    counts = Counter(outcome.fate for outcome in outcomes)
    conditional = f" ({counts['conditional']:,} conditional)" if counts["conditional"] else ""
    say(
        "fail" if counts["inexact"] or counts["error"] else "pass",
        f"{counts['written'] + counts['conditional']:,} ported{conditional}, "
        f"{counts['kept']:,} had a v04.json already, "
        f"{counts['inexact']:,} have no exact port, {counts['error']:,} could not be read",
    )
    for outcome in outcomes:
        for reason in outcome.reasons[:_MOST_SHOWN]:
            if outcome.fate == "conditional":
                say("warning", f"{outcome.origin}: the port is conditional: {reason}")
            elif outcome.fate == "inexact":
                say("error", f"{outcome.origin}: no exact port: {reason}")
            else:
                say("error", f"error: {reason}")
    if counts["error"]:
        return 2
    return 1 if counts["inexact"] else 0
