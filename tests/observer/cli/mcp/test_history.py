from fixtures.log_builder import judged
from truefact.cli.mcp.history import WriteHistory
from truefact.log.records import GapRecord
from truefact_rules.base.verdict import Judgement, Reason


def write(seq, path, reason, **more):
    network = {"method": "POST", "url": f"https://shop.test{path}"}
    return judged(f"POST {path}", Judgement(reason), {"network": network}, seq=seq, **more)


def test_much_news_is_short_and_keeps_what_went_wrong():
    history = WriteHistory()
    history.add(write(0, "/pay", Reason.REJECTED))
    history.add(GapRecord.of("browser-absent", "the browser closed"))
    for seq in range(1, 101):
        history.add(write(seq, f"/item/{seq // 2}", Reason.ACCEPTED))
    news = history.news()
    assert news[:3] == [
        "did-not-land POST shop.test/pay: the server rejected it. "
        "Next: mend what was refused, then submit again.",
        "not observed: the browser closed",
        "landed POST shop.test/item/45 (x2)",
    ]
    assert news[8:] == ["and 89 more landed"]


def test_a_failure_that_was_mended_has_no_next_step():
    history = WriteHistory()
    history.add(write(1, "/pay", Reason.REJECTED), "No. Next: pay")
    history.add(write(2, "/pay", Reason.ACCEPTED, corrects=1))
    assert history.news()[0].endswith('"No. Next: pay". [since corrected]')


def test_only_the_last_word_counts_and_a_changed_one_is_flagged():
    history = WriteHistory()
    history.add(write(1, "/pay", Reason.UNAVAILABLE))
    history.news()
    history.add(write(2, "/pay", Reason.ACCEPTED, supersedes=1))
    assert history.news() == ["landed POST shop.test/pay [replaces the earlier verdict]"]
    assert [entry.verdict for entry in history.like("pay", "")] == ["landed"]
