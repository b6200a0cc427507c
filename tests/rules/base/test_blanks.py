from hypothesis import given
from hypothesis import strategies as st

from truefact_rules.base.blanks import MAX_PER_ROUTE, Address, Folder, could_match
from truefact_rules.base.patterns import url_matches

TEXT = st.text("ab1/&=?.", max_size=10)


@given(TEXT, TEXT, st.integers(0, 4), st.integers(0, 30), st.integers(0, 30))
def test_what_a_pattern_matches_it_could_still_match_once_folded(path, query, levels_full, start, length):
    url = f"https://t.test/{path}?{query}"
    folder = Folder()
    route = ("/" + path).partition("?")[0].split("/")
    for level in range(levels_full):
        key = (level, "https://t.test", "/".join("[id]" if "1" in each else each for each in route), "")
        folder._used[key] = MAX_PER_ROUTE
    stored = folder.fold(Address("POST", url)).url
    for pattern in (url, f"*{url[start : start + length]}*", f"*{url[start:]}"):
        assert url_matches(pattern, stored) or could_match(pattern, stored, bool), (pattern, stored)


def test_ever_new_hosts_methods_and_operations_fold_into_a_bounded_set():
    folder = Folder()
    folded = {folder.fold(Address(f"M{n}", f"https://h{n}.test/{n}?v={n}", f"op{n}")) for n in range(20_000)}
    assert len(folded) == 4 * 3000 + 300 + 1
