"""Finding out why TrueFact does not work."""
