def test_the_main_content_keeps_its_structure_and_loses_menus_and_hidden_text(run, pricing):
    markdown = run("read-view", pricing).stdout
    for kept in ("# Larkspur Notes plans", "## Team", "- 10 users", "| Storage | 5 GB | 100 GB |"):
        assert kept in markdown
    for dropped in ("Documentation", "$5 per month", "$39"):
        assert dropped not in markdown


def test_short_values_in_divs_are_kept(run, pricing):
    markdown = run("read-view", pricing.with_name("order.html")).stdout
    assert "Subtotal $58.50" in markdown and "$4.99" in markdown


def test_a_page_too_short_for_the_extractor_is_given_whole(run, web):
    assert (
        run("read-view", web.page("/", "<nav>Home</nav><h2>Done</h2><p>Saved.")).stdout
        == "## Done\n\nSaved.\n"
    )
