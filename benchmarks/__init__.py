"""Timings, side by side with peers. Run with `python -m benchmarks`."""
