"""From HTML to what a reader sees: passages, links and controls."""
