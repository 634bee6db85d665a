"""The v0.4 `TacticalSpec` and its engine."""
