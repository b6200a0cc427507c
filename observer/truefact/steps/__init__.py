"""One action bracketed by the page before and after it, and the ways to mark one."""
