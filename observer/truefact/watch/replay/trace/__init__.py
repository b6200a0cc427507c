"""A Playwright trace: its requests as a HAR has them, with the actions and the pages that a HAR lacks."""
