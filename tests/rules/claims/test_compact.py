from truefact_rules.claims.compact import compact_view, count_tokens
from truefact_rules.claims.html.outline import read_page

PAGE = """<title>Shop</title><h1>Kettles</h1><p>They boil water.</p><a href="/cart">Cart</a><p hidden>No</p>
<label>Email <input type=email></label><button disabled>Buy</button><button disabled>Buy</button>"""


def view(html, **options):
    return compact_view(read_page(html, "https://shop.example/a"), html, **options)


def test_it_lists_headings_text_links_and_controls_behind_distinct_refs():
    refs, bodies = zip(*(line.split(" ", 1) for line in view(PAGE).text.splitlines()[1:]), strict=True)
    assert bodies == (
        "# Kettles",
        "They boil water.",
        "[Cart](/cart)",
        "[email] Email",
        *["[button disabled] Buy"] * 2,
    )
    assert len(set(refs)) == len(refs)


def test_refs_outlast_changes_elsewhere():
    changed = PAGE.replace("<h1>", "<h2>Sale</h2><a href=/sale>See</a><button>Close</button><h1>")
    assert set(view(PAGE).text.splitlines()) < set(view(changed).text.splitlines())


def test_a_page_of_nothing_but_text_still_fits_in_a_third_and_says_what_it_cut():
    html = (
        "".join(f"<h2>Part {n}</h2>" + f"<p>{f'Paragraph {n} goes on. ' * 12}" * 5 for n in range(40))
        + "<button>Go"
    )
    compact = view(html)
    assert count_tokens(compact.text) < count_tokens(html) / 3 and len(compact.text) < len(html) / 3
    assert "## Part 39" in compact.text and "[button] Go" in compact.text
    assert compact.text.endswith(f"{compact.omitted} left out)") and compact.omitted
    assert (view(html, full=True).omitted, view(html, full=True).shortened) == (0, 0)
