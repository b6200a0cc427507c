"""Laying a claim over one passage, and the reasons to distrust a fit.

`clauses`, `roles` and `values` find that the passage has the claim's words but says them of something else.
`caveats` finds that it says less than the claim. Each check returns its reason, or None.
"""
