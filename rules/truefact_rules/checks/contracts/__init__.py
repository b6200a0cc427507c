"""Tool contracts: their format, their templates, and what their checks make of what was observed."""
