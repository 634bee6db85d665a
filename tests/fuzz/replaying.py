import json
import runpy
import shlex
from pathlib import Path

from tests.support.build import DATA

MISTAKES = DATA / "mistakes"


def functions_of(folder):
    return [runpy.run_path(str(folder / f"{side}.py"))["weights"] for side in ("old", "new")]


def entries(folder="out"):
    return json.loads(Path(folder, "fuzz.json").read_text())["pairs"]


def replay(parity, run):
    """Run the first command that a run printed."""
    command = next(line for line in run.out.splitlines() if line.startswith("    parity "))
    return parity(*shlex.split(command)[1:])
