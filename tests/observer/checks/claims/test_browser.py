import pytest
import trio

import truefact
from truefact import TrueFactError
from truefact.checks.claims.access import Access
from truefact.checks.claims.opener import Opener

APP = """<div id=root></div><script>
alert("Welcome");
setTimeout(async () => root.innerHTML = `<p>The fee is ${await (await fetch("/fee")).text()}.</p>`, 1000)
</script>"""

ACCOUNT = """<!doctype html><title>Account</title><link rel=stylesheet href=/a.css>
<p>Your balance is <b id=balance></b>.</p><div id=host></div>
<p class=a>The limit is $1.</p><p class=b>The limit is $2.</p><p class=c>The limit is $3.</p>
<p class=d>The limit is $4.</p><p class=e>The limit is $5.</p><p class=hidden>The rate is 2%.</p>
<iframe srcdoc="<p>The branch is in Leeds.</p>"></iframe>
<form><input name=attributes><label>Nickname <input id=nick></label><input type=password id=pw></form>
<script>
balance.textContent = sessionStorage.balance;
host.attachShadow({mode: "open"}).innerHTML = "<p>The card expires in 2030.</p>";
changes = 0;
new MutationObserver(() => changes++).observe(document, {subtree: true, childList: true, attributes: true});
</script>"""
SHEET = """.a{display:none} .b{position:absolute;left:-999px} .c{color:var(--paper, #fff)} .d{font-size:0}
.e{height:0;overflow:hidden} .hidden{display:block}"""


def test_a_page_that_needs_script_is_rendered(web):
    web.page("/fee", "$5")
    url = web.page("/", APP)
    report = truefact.extract(url, "The fee is $5")
    assert (report["page"]["rendered"], report["reuseSummary"]["allClaimsReusable"]) == (True, True)
    assert truefact.extract(url, "The fee is $5", render="never")["summary"]["reusableClaims"] == 0


def test_an_old_page_that_closes_no_font_tag_is_read_as_markup_and_rendered(web):
    lines = "".join(f"<font size=2>Part {n} costs ${n + 1}.<br>" for n in range(400))
    url = web.page("/", lines + "<font style='display:none'>The fee is $5.")
    for render in ("never", "always"):
        report = truefact.extract(url, ["Part 399 costs $400", "The fee is $5"], render=render)
        assert [each["reusable"] for each in report["claimOutcomes"]] == [True, False]


def test_without_chrome_the_markup_is_read_and_that_is_said(web, monkeypatch):
    def no_browser():
        raise TrueFactError("no browser was found")

    monkeypatch.setattr("truefact.chrome.launch.find_browser", no_browser)
    url = web.page("/", APP)
    assert "read without it: no browser" in truefact.extract(url, "The fee is $5")["page"]["notes"][0]
    with pytest.raises(TrueFactError, match="no browser"):
        truefact.extract(url, "The fee is $5", render="always")


def test_an_open_tab_is_read_as_it_stands_and_left_alone(chrome, context, web, tmp_path):
    web.page("/a.css", SHEET, content_type="text/css")
    other, page = context.new_page(), context.new_page()
    other.goto(web.page("/other", "Other"))
    page.add_init_script("sessionStorage.balance = '$120'")
    page.goto(web.page("/account", ACCOUNT))
    page.fill("#nick", "Wren")
    page.fill("#pw", "hunter2")
    changes = page.evaluate("changes")
    shown = [
        "The balance is $120",
        "The card expires in 2030",
        "The branch is in Leeds",
        "The nickname is Wren",
        "The rate is 2%",
    ]
    hidden = [f"The limit is ${number}" for number in range(1, 6)]
    session = tmp_path / "session"
    report = truefact.extract("/account", shown + hidden, port=chrome.port, session=session)
    assert [each["claim"] for each in report["evidenceSupportedClaims"]] == shown
    assert [path for path, _ in web.requests].count("/account") == 1
    assert page.evaluate("changes") == changes
    assert "hunter2" not in session.read_text()
    with pytest.raises(TrueFactError, match=r"(?s)2 tabs are open.*/other"):
        truefact.extract(None, shown, port=chrome.port)
    with pytest.raises(TrueFactError, match="no open tab matches 'basket'"):
        truefact.extract("basket", shown, port=chrome.port)


def test_nothing_that_a_rendered_page_loads_reaches_a_private_address(web, public_web):
    secret = web.page("/secret", "The code is 7.", access_control_allow_origin="*")
    public_web.page("/bounce", status=302, location=secret)
    public_web.page("/fine", "The fee is $5.")
    public_web.page(
        "/worker.js", f"fetch('{secret}').finally(() => postMessage(0))", content_type="text/javascript"
    )
    url = public_web.page(
        "/",
        f"""<img src={secret}><iframe src={secret}></iframe><p id=out></p><script>
        new WebSocket("{secret.replace("http", "ws")}"); new Worker("/worker.js");
        for (const url of ["{secret}", "{secret.replace("127.0.0.1", "localhost")}", "/bounce", "/fine"])
            fetch(url).then(reply => reply.text()).then(text => out.append(text))</script>""",
    )
    document = trio.run(Opener(Access(files=False, private=False), render="always").open, url)
    assert (document.page.text, web.connections) == ("The fee is $5.", 0)
