"""Which line of a test led to a write."""

import linecache
import os
import re
from collections.abc import Sequence

from truefact.base.printable import printable

Call = tuple[float, str, str, int]
"""When it was made, its name in Playwright's or WebDriver's protocol, and its file and line."""

_ACTS = re.compile(
    r"(dbl)?click|(un)?check$|tap|press|fill|type|select(Option|Text)|setInputFiles|dispatchEvent|drag|drop"
    r"|hover|focus|blur|go(to|Back|Forward)|reload|setContent|eval|keyboard|mouse|touchscreen|accept|dismiss"
    r"|get$|refresh|sendKeys|clearElement|actions|w3c(Execute|Accept|Dismiss)"
)


def step_before(began: float, calls: Sequence[Call]) -> str | None:
    """The last call that acts. One that only looks or waits is often under way by the time of the write."""
    for time, name, path, line in reversed(calls):
        if time <= began and _ACTS.match(name):
            code = linecache.getline(path, line).strip() or name
            return printable(f"{path.removeprefix(os.getcwd() + os.sep)}:{line}: {code}", 300)
    return None
