"""Traffic that a site sends about itself."""

from truefact_rules.network.http import Request
from truefact_rules.verdict import Exclusion


def background_rule(request: Request) -> Exclusion | None:
    if request.resource_type == "CSPViolationReport":
        return Exclusion.CSP_REPORT
    return None
