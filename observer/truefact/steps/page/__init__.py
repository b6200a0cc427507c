"""The bracket: read the page, let someone act, wait for page and network to settle, read again."""
