"""The step engine. A step starts from a call (`calls`) or from a press (`presses`), and the rest is shared.

`routing` gives each input and finding to the step's `bracket`, which looks at the page until the rules say
that its verdict stands. `records` then writes it, and supersedes or corrects it as more is heard.
"""
