"""The v0.3 strategy and its engine."""
