"""What any part may need: errors, text, and ways of running."""
