"""What a press comes to when nobody announced it: the rules of `watch --page`."""
