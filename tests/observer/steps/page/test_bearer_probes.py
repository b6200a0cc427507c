"""A probe of an API that takes a token, on the page's origin or another."""

import pytest

import truefact
from truefact_rules.steps import waits

TOKEN = "t0ken-of-the-page"
CLICK = {"selector": "#save", "method": "click"}


@pytest.fixture
def save(chrome, page, site, tmp_path, monkeypatch):
    """Presses a button that saves with `fetch`'s options as given. Gives the outcome."""
    monkeypatch.setattr(waits, "EXPECT_S", 0)

    def press(api, query="", *, sends_token=True, **probe):
        headers = f"headers: {{Authorization: 'Bearer {TOKEN}'}}," * sends_token
        script = f"fetch('{api}/api/note?cors&{query}', {{{headers} method: 'POST', body: 'tea'}})"
        page.goto(
            site.page("/notes", f'<button id=save onclick="{script}.then(r => r.text())">Save</button>')
        )
        expect = {"kind": "probe", "get": f"{api}/api/all?cors&tell&bearer={TOKEN}", "text": "note", **probe}
        with truefact.attach(port=chrome.port, jsonl=tmp_path / "run.jsonl") as tr:
            with tr.step("save", expect=expect) as step:
                page.click("#save")
            assert step.verdict == step.truefact.verdict
        assert TOKEN not in (tmp_path / "run.jsonl").read_text()
        return step.reason

    return press


@pytest.mark.parametrize("is_split", [False, True])
def test_the_pages_own_authorization_is_reused_for_that_origin(save, site, is_split):
    api = site.other_site if is_split else site.url

    assert save(api, "store=no") == "expectation-unmet"
    assert save(api) == "expectation-met"


def test_a_probe_that_is_denied_accuses_nobody_and_headers_let_it_in(save, site):
    assert save(site.url, sends_token=False) == "probe-failed"
    assert (
        save(site.url, sends_token=False, headers={"Authorization": f"Bearer {TOKEN}"}) == "expectation-met"
    )


def test_a_probe_that_could_not_see_before_the_step_does_not_outweigh_a_refusal(save, site):
    site.stored.append("note")

    assert save(site.url, "status=422") == "rejected"
