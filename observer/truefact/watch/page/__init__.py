"""Looking at pages when the rules ask. It runs no script and changes nothing."""
