"""A log as one standalone HTML page."""
