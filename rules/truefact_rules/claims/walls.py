import re
from truefact_rules.claims.page import Page


def captcha_on(page: Page, html: str) -> str | None:
    m = re.search(r'class="[^"]*(g-recaptcha|h-captcha|cf-turnstile)', html)
    return m[1] if m else None
