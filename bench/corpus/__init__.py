"""Real traffic with its truth, replayed through the observer. See docs/accuracy.md."""
