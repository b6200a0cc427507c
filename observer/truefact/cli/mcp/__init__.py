"""The MCP server: verdicts on a browser that another server drives, and the configured contracts."""
