"""The passive observer: from a browser to records in the log and lines in the terminal."""
