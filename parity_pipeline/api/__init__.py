"""The Python API: what the commands do, with results that a test can assert on.

What a call leaves out comes from `parity.toml`, but files are written only if it gives `out`.
"""
