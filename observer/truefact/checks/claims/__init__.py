"""Getting pages, and checking claims against them. `watch` loads none of this."""
