"""Many logs rolled up into counts and rates."""
