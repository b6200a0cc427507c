"""A verdict for each test of a suite: the pytest plugin, the @playwright/test fixture, and their judge."""
