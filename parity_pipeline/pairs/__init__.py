"""A pair, and finding pairs: in folders, fleet files, the settings and the arguments of `diff`."""
