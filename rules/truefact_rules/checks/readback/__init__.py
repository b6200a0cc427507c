"""Comparing a record that was read back with what was expected of it."""
