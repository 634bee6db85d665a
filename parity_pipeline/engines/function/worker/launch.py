"""The worker's script. It does not import the project, which its environment need not have."""

import importlib
import os
import sys
from types import ModuleType

if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036 (this may be any environment's Python)
        sys.exit("A function needs Python 3.9 or later.")
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    package = sys.modules["_parity_worker"] = ModuleType("_parity_worker")
    package.__path__ = [here]
    importlib.import_module("_parity_worker.serving").serve(int(sys.argv[1]))
