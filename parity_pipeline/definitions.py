"""The Dagster code location."""

from parity_pipeline.defs import build_definitions

defs = build_definitions()
