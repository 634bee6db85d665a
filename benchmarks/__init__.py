"""Timings against peers and goals. Run with `python -m benchmarks`."""
