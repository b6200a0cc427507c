"""Ways for other frameworks into the page bracket. None of them imports its framework."""
