"""Whose call was it? `table.py` decides, and the other files find its evidence."""
