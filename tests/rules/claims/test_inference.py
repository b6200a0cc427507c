import pytest

from truefact_rules.claims.html.outline import read_page
from truefact_rules.claims.inference import Opinion
from truefact_rules.claims.judge import judge
from truefact_rules.claims.retrieve import Index


class Biased:
    """A model with one answer to everything."""

    def __init__(self, opinion):
        self.opinion = opinion

    def similarities(self, query, texts):
        return [0.0] * len(texts)

    def infer(self, premise, hypothesis):
        return self.opinion


def finding(page, claim, opinion):
    return judge(claim, Index(read_page(f"<h1>Shop</h1>{page}", "https://shop.example/")), Biased(opinion))


@pytest.mark.parametrize(
    ("page", "claim"),
    [
        ("The kettle costs $30.", "The kettle costs $31"),
        ("The kettle costs $30.", "You can get the appliance for $31"),
        ("The kettle is cheap.", "The kettle costs $30"),
        ("The battery lasts up to 12 hours.", "The battery runs for 12 hours"),
        ("Basic costs $10 and Pro costs $20.", "Basic sells for $20"),
        ("<p>Basic costs $10.<p>Pro costs $20.", "Basic will set you back $20"),
        ("<table><tr><th>Plan<th>Seats<th>Sites<tr><td>Pro<td>5<td>9</table>", "Pro has 9 seats"),
        ("<table><tr><th>Tool<th>Use<tr><td>dig<td>DNS client</table>", "ping is a DNS client"),
        ("Oak is the heaviest wood.", "Oak is heavier than steel"),
        ("<table><tr><th><th>Plus<th>Max<tr><th>Sites<td>3<td>Unlimited</table>", "Plus has endless sites"),
        ("Return it within 14 days of delivery.", "Return it within 14 days of purchase"),
        ("Return it within 14 days.", "Return it after 14 days"),
        ("Your order is A-1042.", "The purchase has the reference A-1043"),
        ("The shop opened on 3 May 2020.", "The store began trading on 4 May 2020"),
        ("We deliver to Spain.", "Parcels go to Portugal"),
        ("It is cheap.", "The is"),
        ("It weighs 2 kg.", "The Aurora weighs 2 kg"),
        ("We deliver to Spain.", "We deliver only to Spain"),
        ("We do not deliver to Spain.", "We deliver to Spain"),
        ("We do not ship on Sundays.", "We do not ship"),
        ("You get a refund if the parcel is damaged.", "You get your money back"),
    ],
)
def test_no_model_overrides_a_figure_a_name_or_a_limit(page, claim):
    assert not finding(page, claim, Opinion(1, 0)).reusable


def test_a_model_can_accept_a_paraphrase():
    found = finding("Returns are free.", "Sending it back costs nothing", Opinion(1, 0))
    assert (found.reusable, found.signals) == (True, ("model-entails",))


def test_a_model_can_send_a_match_to_review():
    assert "model-disagrees" in finding("Returns are free.", "Returns are free", Opinion(0, 1)).signals
