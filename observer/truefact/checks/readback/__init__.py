"""Read-back: act, read the record again, and judge by what it shows."""
