"""The same cases with the API moved off the page's origin, and a noisy tracker on the page."""
