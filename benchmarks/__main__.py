"""`python -m benchmarks [SECTION...]` prints Markdown tables. With no section, all of them.

`python -m benchmarks against REV` times the fleets and price intake side by side with a git revision.
"""

import compileall
import os
import sys
import tempfile
from contextlib import chdir
from functools import partial

from benchmarks.commands import commands, intake, reports
from benchmarks.fleets import cluster, dagster, fixing, fleets, peers
from benchmarks.fuzzing import fuzzing
from benchmarks.measure import HERE
from benchmarks.revision import against
from benchmarks.sides import diagnosis, frames, functions
from tests.support.build import ROOT

SECTIONS = {
    section.__name__: section
    for section in (
        frames,
        functions,
        diagnosis,
        fuzzing,
        peers,
        fleets,
        fixing,
        dagster,
        intake,
        reports,
        commands,
        cluster,
    )
}

if sys.argv[1:2] == ["against"] and len(sys.argv) == 3:
    chosen = [partial(against, sys.argv[2])]
elif unknown := set(sys.argv[1:]) - SECTIONS.keys():
    sys.exit(f"no section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
else:
    chosen = [SECTIONS[name] for name in sys.argv[1:] or SECTIONS]
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
for folder in (ROOT / "parity_pipeline", HERE / "peers"):
    compileall.compile_dir(folder, quiet=1)  # as an install would
with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    for section in chosen:
        section()
