"""A user's Python function as an engine."""
