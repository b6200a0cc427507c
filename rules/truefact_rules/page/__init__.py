"""Judging a step by what the page showed before and after it. `decide.py` holds the order of evidence."""
