"""The `parity` command: argument parsing and exit codes. Each command imports only what it needs."""

import gc
import sys

from parity_pipeline.errors import InputError


def main() -> None:
    # Start-up makes many objects and little garbage, and exit needs no last collection.
    gc.set_threshold(200_000, 100, 100)
    # Where Hypothesis is installed, Pandera spends 0.13 s loading it for a feature that we do not use.
    sys.modules.setdefault("hypothesis", None)  # type: ignore[arg-type]
    from parity_pipeline.cli.commands import app
    from parity_pipeline.cli.console import say

    try:
        app(prog_name="parity")
    except InputError as error:
        say("error", f"error: {error}")
        sys.exit(2)
    finally:
        gc.freeze()
