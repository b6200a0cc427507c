"""`watch --page`: notices presses in an isolated world, and adds what the page shows to each write."""
