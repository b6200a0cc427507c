"""From network events to a verdict for each write."""
