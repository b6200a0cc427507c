"""Finding, launching and listening to Chrome."""
