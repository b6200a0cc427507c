"""Judging traffic that was captured earlier: a HAR file or a CDP recording."""
