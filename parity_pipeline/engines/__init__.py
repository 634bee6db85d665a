"""Whatever gives a target history: our v0.3 and v0.4, a recording, or a command."""
