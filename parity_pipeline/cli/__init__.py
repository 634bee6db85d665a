"""The `parity` command. Imports wait until they are needed, so that Ctrl-C is handled from the first moment."""

import atexit
import gc
import sys

from parity_pipeline.cli.stopping import Stopper


def main() -> None:
    stopper = Stopper()
    try:
        stopper.install()
        from parity_pipeline.cli.running import run

        status = run(sys.argv[1:], stopper)
        stopper.finish()
    except KeyboardInterrupt:
        stopper.finish()
        status = 130
    atexit.register(gc.freeze)  # a process that is ending needs no last collection
    sys.exit(stopper.exit_status or status)
