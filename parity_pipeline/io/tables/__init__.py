"""Dated tables as people and tools save them. Prices and recorded targets are both read through here."""
