"""A test's calls to its driver, and which of them led to a write."""

import linecache
import os
import re
from typing import NamedTuple

_NAVIGATES = re.compile(r"goto|get")
_ACTS = re.compile(
    r"(dbl)?click|(un)?check$|tap|press|fill|type|select(Option|Text)|setInputFiles|dispatchEvent|drag|drop"
    r"|hover|focus|blur|go(to|Back|Forward)|reload|setContent|eval|keyboard|mouse|touchscreen|accept|dismiss"
    r"|get$|refresh|sendKeys|clearElement|actions|w3c(Execute|Accept|Dismiss)"
)


class Call(NamedTuple):
    time: float
    name: str
    """In Playwright's or WebDriver's protocol."""
    path: str
    line: int

    @property
    def acts(self) -> bool:
        """One that only looks or waits is often under way by the time of a write."""
        return bool(_ACTS.match(self.name))

    @property
    def navigates(self) -> bool:
        return bool(_NAVIGATES.fullmatch(self.name))

    def described(self, *, with_code: bool) -> str:
        """The code may hold a password, so a log gets none."""
        code = with_code and linecache.getline(self.path, self.line).strip()
        return f"{self.path.removeprefix(os.getcwd() + os.sep)}:{self.line}: {code or self.name}"
