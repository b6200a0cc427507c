"""Hooks for coding agents: check each tool call, and pass on browser writes that failed."""
