"""Following requests from their first event to their last, and taking their evidence to the tables."""
