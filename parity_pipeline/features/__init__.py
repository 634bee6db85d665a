"""The indicators, and the table of those that a set of pairs needs."""
