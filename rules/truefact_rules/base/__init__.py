"""Verdicts, JSON, URLs and masking: what every rule may need."""
