"""The offline readers of a log."""
