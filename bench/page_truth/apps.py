"""The real apps, with each of their actions bracketed as a step that declares nothing."""

from contextlib import contextmanager

import truefact
from bench.apps.browser import chromium
from bench.apps.harness import run_cases
from bench.page_truth.climb import Result

# The apps that the figures in the docs were measured on.
APPS = (
    *("django-admin", "drf", "trac", "strawberry", "gitea", "dokuwiki", "tiddlywiki", "nextjs"),
    *("wordpress", "mediawiki", "redmine", "roundup", "flask-admin", "jupyter", "wagtail", "adminer"),
)


def run_app(name: str) -> list[Result]:
    """A case that is not meant to write has no truth to score."""
    steps = []

    @contextmanager
    def around(page, case):
        tr.pump = lambda: page.wait_for_timeout(5)  # The harness answers dialogs from this thread.
        with tr.step(case) as step:
            yield
        tr.pump = None
        steps.append(step)

    with chromium() as port, truefact.attach(port) as tr:
        cases = run_cases(name, port, around)
    return [
        Result(f"{name}/{case.case}", name, case.truth == "landed", step.verdict, step.reason, step.why)
        for case, step in zip(cases, steps, strict=True)
        if case.truth != "no-write"
    ]
