"""What a page supports, never what is true.

`html` turns markup into passages, `retrieve` finds those that bear on a claim, `match` lays the claim over
each, and `judge` gives the outcome.
"""
