"""Laying a claim over one passage, and the reasons to distrust the fit. Each check gives its reason, or None.

`align` finds the claim's words. `sentence` and `cells` ask whether the passage puts them together as the
claim does, `polarity` whether it denies them, `progress` whether an action is done, and `caveats` whether it
says less. `bearing` asks them in that order.
"""
