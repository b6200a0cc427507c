"""Reading and acting on a page, through a script in an isolated world."""
