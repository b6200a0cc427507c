"""Tool contracts: running their checks, and wrapping tools in them."""
