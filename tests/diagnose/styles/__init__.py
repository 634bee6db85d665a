"""Strategies in many styles. The tests put mistakes into copies of these files."""
