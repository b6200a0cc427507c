"""A small shop, a browser that clicks through it, and the real observer."""
