"""One thin file for each command, loaded only when it runs."""
