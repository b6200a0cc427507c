"""Asking the page what came of a write. It runs no script and changes nothing."""
