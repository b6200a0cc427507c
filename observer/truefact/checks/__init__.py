"""Evidence that needs no watched browser: read-back, tool contracts and claims."""
