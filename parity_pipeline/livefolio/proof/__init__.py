"""Porting v0.3 to v0.4, and proving or refuting a pair."""
