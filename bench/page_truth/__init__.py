"""How often a bracketed step gets the verdict that the server's own state calls for."""
