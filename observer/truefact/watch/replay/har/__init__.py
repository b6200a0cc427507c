"""A HAR file as the events that Chrome would have sent for the same traffic."""
