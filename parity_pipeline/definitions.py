"""The Dagster code location."""

import dagster as dg

from parity_pipeline.defs import build_definitions

# A process for each step would spend ten seconds on imports.
defs = build_definitions(executor=dg.in_process_executor)
