"""What came of it? `table.py` decides, and the other files find its evidence in the reply."""
