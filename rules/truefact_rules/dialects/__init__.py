"""Protocols that report a write's outcome in the reply, one file each."""
