"""A browser session for callers that do not speak trio: `attach`, `launch` and `serve`."""
