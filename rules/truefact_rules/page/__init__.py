"""What a page shows after a write, as evidence. The same for watch, traces and steps."""
