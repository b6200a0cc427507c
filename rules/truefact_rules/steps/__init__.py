"""One bracketed action: what it changed, what it set off, and what was declared of it."""
