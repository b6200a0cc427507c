"""Which attempts are one write, and which writes put an earlier failure right."""
