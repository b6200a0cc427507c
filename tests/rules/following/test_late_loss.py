from tests.rules.kept.test_read_back import OLD, App


def test_a_write_that_turns_out_to_be_lost_does_not_correct_itself():
    (app := App().edit()).read("/api/books/7", {"id": 7, "title": OLD})
    (write,) = app.end()
    assert (write.judgement.reason.code, write.corrects) == ("not-kept", ())
