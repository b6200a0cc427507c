"""What a page supports, never what is true.

`outline` turns HTML into passages, `retrieve` finds those that bear on a claim, `align` lays the claim over
each, `doubts` looks for reasons to distrust the fit, and `judge` gives the outcome.
"""
