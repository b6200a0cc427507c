"""Judging a write by the HTML that it ends on, compared with the page that it came from."""
