"""Writing a port, and proving one."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from parity_pipeline.api.arguments import Day, Location, PairInput, as_path, listed, pairs_given, settings_for
from parity_pipeline.io.documents import encode_json
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.port import Port
from parity_pipeline.parallel import running_on
from parity_pipeline.report.counterexamples import clear_proofs
from parity_pipeline.tasks.port import port_file, port_path

if TYPE_CHECKING:
    from parity_pipeline.tasks.prove import Proofs


def port(strategy: PairInput) -> Port:
    """Write the `TacticalSpec` for a v0.3 strategy.

    Args:
        strategy: A `v03.json`, as a path or a dict.

    Returns:
        The port: its `spec` and `to_json()`, whether it `is_exact`, any `condition`, and the `obstacles` if it is
        only the nearest.

    Raises:
        InputError: If the strategy cannot be read.
    """
    if isinstance(strategy, Mapping):
        return port_file(File("strategy", encode_json(strategy, "strategy")))
    return port_path(Path(strategy))


def prove(
    pairs: PairInput | Iterable[PairInput] | None = None,
    *,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    seed: int = 0,
    accept_conditional: bool = False,
    config: Location | None = None,
    out: Location | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> "Proofs":
    """Prove each pair for all prices, or search for prices that refute it.

    Args:
        pairs: As for `check`. By default the project's, less those with a function.
        start: The first date of a counterexample's range. A proof holds for every range.
        end: Its last date.
        tolerance: How far two weights may differ.
        seed: The seed of the search.
        accept_conditional: Let ports count that are right but for a band's first state.
        config: The settings file.
        out: The folder for `proof.json` and the counterexamples.
        workers: The size of a local Dask cluster to run on.
        cluster: The address of a running Dask scheduler.

    Returns:
        `pairs`, as in `proof.json`, and `counterexamples`. It is true only if every pair is proved.

    Raises:
        InputError: If there are no pairs, or the settings cannot be read.
    """
    from parity_pipeline.tasks.prove import prove_pairs  # loads the solver

    clear_proofs(as_path(out))
    given = None if pairs is None else list(listed(pairs))
    settings = settings_for(config, given, None, out, tolerance=tolerance, start=start, end=end)
    with running_on(workers, cluster) as runner:
        proofs = prove_pairs(
            pairs_given(given, settings),
            settings,
            runner,
            seed,
            accept_conditional=accept_conditional,
            leave_out_functions=given is None,
        )
    if out is not None:
        proofs.write(Path(out))
    return proofs
