from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truefact_rules.claims.html.outline import read_page
from truefact_rules.claims.judge import judge
from truefact_rules.claims.outcome import ClaimVerdict
from truefact_rules.claims.retrieve import Index

FIXTURES = Path(__file__).parents[3] / "fixtures" / "claims"

# Under each page: "+" is reusable, "x" contradicted, "?" supported but for review, and "-" not supported.
CASES = {
    "figures must agree": """
        The kettle costs $1,299.00 and weighs 1.5 kg.
        + The kettle costs $1299
        + The kettle costs 1,299 dollars
        + The price of the kettle is USD 1299
        + The kettle weighs 1500 g
        x The kettle costs $1,290
        x The kettle costs €1,299
        x The kettle weighs 1.5 lb
        x The kettle weighs 15 kg
        - The toaster costs $1,299

        The library requires Python 3.10.
        + The library requires Python 3.10
        x The library requires Python 3.1

        The warranty lasts two years.
        + The warranty lasts 24 months
        + The warranty is 2 years
        x The warranty lasts three years
        x The warranty lasts two months

        The freezer runs at -18 °C.
        x The freezer runs at 18 °C

        The plan includes 10 users and 5 projects.
        + The plan includes 5 projects
        + The plan includes five projects and ten users
        x The plan includes 5 users
        - The plan includes 10 projects and 5 users

        The subscription costs $12 per month.
        + The subscription is $12 a month
        + The subscription costs $12/mo
        x The subscription costs $12 per year

        Revenue reached $4.2 million in 2023.
        + Revenue reached $4,200,000 in 2023
        x Revenue reached $4.2 billion in 2023
        x Revenue reached $4.2 million in 2022

        Der Preis beträgt 1.299,50 €.
        + Der Preis beträgt 1299,50 €
        x Der Preis beträgt 1.299,00 €
    """,
    "dates and times must agree": """
        The sale ends on 14 March 2026 at 5 pm.
        + The sale ends on March 14th, 2026
        + The sale ends on 2026-03-14 at 17:00
        + The sale ends in March
        x The sale ends on March 15, 2026
        x The sale ends at 5 am
        x The sale starts on March 14, 2026

        The firm was founded in 1998 and sold in 2004.
        + The firm was sold in 2004
        x The firm was founded in 2004

        The store opens at 9am and closes at 6pm.
        + The store closes at 6 pm
        x The store opens at 6pm

        The shop is open from 9 am to 5 pm on weekdays.
        + The shop is open from 9:00 to 17:00 on weekdays
        - The shop is open from 5 pm to 9 am on weekdays
        - The shop is open from 9 am to 5 pm on Sundays
    """,
    "a figure stays with its own words": """
        Basic costs $10 and Pro costs $20.
        + Pro costs $20
        + Basic costs $10
        x Basic costs $20
        x Pro costs $10
        - Basic costs $20 and Pro costs $10

        Shipping costs $5 in Spain and $15 in Canada.
        + Shipping costs $15 in Canada
        + Shipping to Spain costs $5
        x Shipping costs $15 in Spain
        x Shipping costs $5 in Canada

        Standard shipping takes 5 days, while express shipping takes 2 days.
        + Express shipping takes 2 days
        x Standard shipping takes 2 days
        x Express shipping takes 5 days

        Tickets are $20 for adults and $8 for children.
        + Tickets for children are $8
        + Adult tickets cost $20
        - Tickets for adults are $8
        - Child tickets cost $20

        <h1>Kettle</h1><p>Shipping costs $5.</p><p>Save $7 today</p><p>Was $49, now $39.</p>
        - The kettle costs $5
        - The kettle costs $7
        x The kettle costs $49
        + The kettle costs $39

        The price was reduced from $49 to $39.
        - The price is $49
        - The price was reduced from $39 to $49

        The Pro plan costs $20, which is $5 more than the Basic plan.
        + The Pro plan costs $20
        - The Basic plan costs $20
        - The Basic plan costs $5
        - The Pro plan costs $5
    """,
    "limits must agree": """
        The battery lasts up to 12 hours.
        + The battery lasts up to 12 hours
        + The battery lasts at most 12 hours
        - The battery lasts 12 hours
        x The battery lasts at least 12 hours
        x The battery lasts up to 20 hours

        Passwords must be at least 8 characters long.
        + Passwords must have 8 or more characters
        + The minimum password length is 8 characters
        x Passwords must be at most 8 characters long
        - Passwords must be exactly 8 characters long

        Delivery takes 3 to 5 business days.
        + Delivery takes 3-5 business days
        - Delivery takes 3 business days
        x Delivery takes 7 business days

        We ship to Spain and Peru only.
        - We ship to Spain only
        - We ship only to Peru

        Uploads may be up to 25 MB. Keys are limited to 100 requests per minute.
        + The maximum upload size is 25 MB
        x Keys are limited to 100 requests per second
        x Keys are limited to 100 requests per hour

        The level must be between 1 (fast) and 9 (small). The name must be over 2 bytes.
        + The level must be between 1 and 9

        It has a 2-year limited warranty.
        + The warranty lasts two years

        Plans start at $5.
        - Plans cost $5

        Support is available by email and phone.
        + Support is available by phone
        - Support is only available by phone

        Refunds are available only for annual plans.
        + Refunds are only available for annual plans
        ? Refunds are available
        - Refunds are available for all plans
        x Refunds are available for monthly plans

        Only admins can delete projects.
        + Only admins can delete projects
        + Admins can delete projects
        - Admins can only delete projects
    """,
    "negation must agree": """
        We do not ship to Canada, Peru or Chile.
        + We don't ship to Peru
        x We ship to Chile
        - We do not ship to Spain

        We do not ship on Sundays.
        - We do not ship

        The hotel allows dogs but not cats.
        + The hotel allows dogs
        x The hotel allows cats
        + The hotel does not allow cats
        x The hotel does not allow dogs

        Smoking is prohibited.
        x Smoking is allowed
        + Smoking is not permitted

        The app is free, with no ads.
        + The app is free
        + The app has no ads
        x The app has ads

        The lamp is out of stock.
        x The lamp is in stock
        + The lamp is sold out

        Your payment failed.
        x The payment succeeded

        <h2>Not included</h2><ul><li>Airport transfer</li></ul>
        x Airport transfer is included

        <h1>Tour</h1><p>Breakfast is not included.</p>
        - The tour has breakfast

        We ship to all countries except Peru.
        - We ship to Peru
        ? We ship to all countries
    """,
    "words stay in their roles": """
        Acme acquired Birch in 2019.
        + Birch was acquired by Acme in 2019
        + In 2019 Acme acquired Birch
        - Birch acquired Acme in 2019
        - Acme was acquired by Birch

        The train runs from Lyon to Turin.
        - The train runs from Turin to Lyon

        Rated 4.6 out of 5. Revenue grew by 18%.
        x It is rated 5 out of 5
        + Revenue increased 18 percent

        Files sort before folders, including files in archives.
        - Folders sort before files

        A class is more general than a type.
        - A type is more general than a class

        Lyon beat Turin in the final.
        - Turin beat Lyon in the final

        Children under 6 enter free, and seniors pay $7.
        + Seniors pay $7
        - Children enter free
        - Seniors enter free
        - Children pay $7

        Cats chase mice. The parent of Acme is Birch. The parcel was returned because the address was wrong.
        - Mice chase cats
        - The parent of Birch is Acme
        - Acme is the parent of Birch
        - The address was returned

        Removed support for floppy disks. Support for tapes was dropped. The price includes a $5 fee.
        - Floppy disks are supported
        - Tapes are supported
        - The price is $5

        Oak is heavier than pine.
        - Pine is heavier than oak

        Acme designed the frame and Birch built the engine.
        + Birch built the engine
        - Acme built the engine
        - Birch designed the frame
        - Acme designed the engine

        The museum is near the old harbour.
        - The museum is the old harbour

        Acme's supplier is a Danish company.
        - Acme is a Danish company

        Entry is free for students, paid for teachers.
        - Entry is free for teachers

        The Aurora lamp is made in Italy. It weighs 2 kg.
        + The Aurora lamp weighs 2 kg
        - The Borealis lamp weighs 2 kg
        - The Aurora lamp is made in Spain

        The red model is waterproof. The blue model is wireless.
        - The red model is wireless

        <h1>Norvik</h1><p>In 2009 it acquired Tervo, a maker of pumps. Omar Said joined from Kestrel.</p>
        + Norvik acquired Tervo in 2009
        - Tervo acquired Norvik in 2009
        - Norvik is a maker of pumps
        - Kestrel joined

        <h1>Hotel</h1><p>The pool, which opened in 2021, is heated.</p>
        + The pool is heated
        - The hotel opened in 2021

        Revenue rose 12% to $310 million in 2024. Lines are drawn with the first syntax.
        + Revenue rose 12% in 2024
        - The syntax is drawn with the first line

        The firm has offices in New York and South Wales.
        - The firm has offices in New South Wales
    """,
    "a qualified statement needs review, and a retracted one is no support": """
        Shipping is free on orders over $50.
        + Shipping is free on orders over $50
        + Orders over $50 get free shipping
        ? Shipping is free
        x Shipping is free on orders over $25
        x Shipping is free on orders under $50

        You get a refund if the parcel is damaged.
        ? You get a refund
        + You get a refund when the parcel is damaged

        The update may improve battery life.
        ? The update improves battery life

        Acme plans to open a shop in Oslo.
        - Acme opened a shop in Oslo

        It is a myth that the tea cures colds.
        - The tea cures colds

        I wish it had dark mode. Other shops charge a 5% fee. We used to offer a lifetime plan.
        - It has dark mode
        - We charge a 5% fee
        - We offer a lifetime plan

        Is the tea organic?
        - The tea is organic

        <h2>Coming soon</h2><ul><li>Dark mode</li></ul>
        - It has dark mode

        <details><summary>Fees</summary><p>The setup fee is $40.</p></details>
        ? The setup fee is $40

        <p>The setup fee is $40.</p><p>The setup fee is $60.</p>
        - The setup fee is $40
    """,
    "an agent's framing is no part of its claim": """
        <p>Order #1042 has been placed.</p><p>Total: $76.00</p><p>The export completed with errors.</p>
        + I successfully placed order #1042
        + Successfully placed order #1042
        + ✅ Done! I went ahead and placed order #1042 for you.
        + Good news: I was able to place the order, as you asked
        + I can confirm that the total is $76
        x I successfully placed order #1043
        - I was not able to place the order
        - I tried to cancel the order
        - I confirmed the order
        - Done!
        + The export completed
        - The export completed successfully
    """,
    "what is only named, under way or failed has not been done": """
        <h1>Order #1042</h1><p>Order placed, payment pending</p>
        + The order has been placed
        + The payment is pending
        x The order has been paid
        x The order is paid
        - I paid

        <p>Invoice partially paid</p><p>The ticket was closed and then reopened.</p>
        + The invoice is partially paid
        - The invoice is paid
        - The ticket was closed

        <p>Mark task as resolved</p><p>Enter a new one to have your password changed</p>
        - The task is resolved
        - The password was changed

        <h1>Order #1042</h1><p>Payment received</p><p>Shipping: on hold</p>
        + The order has been paid
        - The order was shipped

        <h1>Order #1042</h1><p>Payment unsuccessful</p>
        - The order has been paid

        <h1>Order #1042</h1><p>Payment not received</p>
        - The order has been paid

        <h1>Order #1042</h1><p>Your payment method was updated.</p><button>Pay $76</button>
        - The order has been paid
        - I paid $76

        <p>You can cancel your subscription at any time.</p><button>Complete your order</button>
        - I cancelled the subscription
        - I managed to cancel the subscription
        - The order is complete

        <p>The refund will be issued once the item is received.</p><p>Your parcel is being packed.</p>
        x The refund has been issued
        - The refund is issued
        - The item was received
        x The parcel was packed
        + The parcel is being packed

        <table><tr><th>Order<th>Payment<th>Shipped<tr><td>A-17<td>Complete<td>Pending
        <tr><td>A-18<td>Failed<td>No</table>
        - A-17 was shipped
        - A-18 was paid

        <p>The ticket was created after the upload failed.</p><p>Password reset requested</p>
        + The ticket was created
        - The password has been reset
        - The password was reset
    """,
    "pricing.html": """
        pricing.html
        + The Team plan costs $29 per month
        + Starter is $9/month
        + The Starter plan includes 3 users
        + The Team plan has unlimited notebooks
        + Team includes phone support
        + The Team plan costs $29 a month and includes 10 users
        + The Team plan has 100 GB of storage
        + Starter keeps 7 days of version history
        + Team supports single sign-on
        + Starter does not include single sign-on
        + The Team plan has an audit log
        + There is a 14-day free trial
        + The free trial lasts 14 days
        + According to the page, annual billing saves up to 20%
        + Visa is accepted
        + PayPal is not accepted
        + You can export your notes
        + Setup takes about 10 minutes
        x The Team plan costs $9 per month
        x The Team plan costs $39 per month
        x The Team plan costs $5 per month
        x The Starter plan includes 10 users
        x Starter has 100 GB of storage
        x The Starter plan includes single sign-on
        x Starter has an audit log
        - PayPal is accepted
        x The free trial lasts 30 days
        - Starter has 100 GB of storage and Team has 5 GB of storage
        - The Starter plan has unlimited notebooks
        - Starter includes phone support
        - The Enterprise plan costs $29 per month
        - Annual billing saves 20%
        ? Students get a discount
    """,
    "order.html": """
        order.html
        + The order number is A-10482
        + The order total is $63.49
        + The total was $63.49
        + The subtotal is $58.50
        + Shipping costs $4.99
        + The blue kettle costs $34.50
        + The quantity of red mugs is 4
        + The order status is Processing
        + The payment method is Visa ending in 4242
        + Estimated delivery is 3-5 business days
        + Unused items can be returned within 30 days
        + Gift cards are not refundable
        + The order will be shipped on 3 March 2026
        x The order number is A-10483
        x The order total is $58.50
        x Shipping costs $6.00
        x The red mug costs $34.50
        x The status is Delivered
        x Gift cards are refundable
        x Unused items can be returned within 60 days
        - The blue mug costs $6.00
        - The payment method is Visa ending in 1111
        - Shipping is free
        x The order was shipped on March 3, 2026
    """,
    "a label, a row and a name must be the claim's own": """
        <h1>Pack</h1><p>$129</p><table><tr><th>Waterproof<td>No</table><h2>Related</h2><h3>Cover</h3><p>$15</p>
        + The price is $129
        + The pack is not waterproof
        x The pack is waterproof
        - The pack costs $15

        <table><tr><th>Plan<th>Price<th>Seats<th>Help<tr><td>Team<td>$49<td>10<td>Email
        <tr><td>Team Annual<td>$99<td>25<td>Phone</table>
        + Team costs $49 for 10 seats
        - Team costs $49 for 25 seats
        - Team has phone help
        x Team has 25 seats

        <table><tr><th>Region<th>Meaning<tr><td>heading<td>The tree's heading<tr><td>tree<td>Branches</table>
        - The meaning of tree is heading

        <table><tr><th>Mode<th>Log protection<th>Key protection<tr><td>check-ca<td>Yes<td>Depends on CA
        + check-ca has log protection
        - check-ca has key protection

        <table><tr><th>Code<th>Type<th>Size in bytes<tr><td>l<td>long<td>4<tr><td>q<td>long long<td>8
        + The size of a long is 4 bytes

        The function must return a type that the engine supports.
        - The engine supports the date type

        The Nova Mini costs $300.
        - The Nova costs $300

        <h1>Nova Mini</h1><p>It costs $300.</p>
        - The Nova costs $300

        <h1>Red mugs</h1><table><tr><td>Blue mug<td>$5</table>
        - The red mug costs $5

        Your code is XK7Q2P.
        x The code is AB12CD
    """,
    "what is said of a part is not said of the whole": """
        Sale items cannot be returned. Orders placed before 2 pm ship today.
        ? Items cannot be returned
        - Orders ship today
        + Orders placed before 2pm ship today

        Flight 9 departs Lyon at 10:15 and arrives in Turin at 11:40.
        + The flight arrives in Turin
        - The flight departs Turin
        - The flight arrives in Lyon

        The museum is open on Sundays and closed on Mondays.
        - The museum is open on Mondays
        - The museum is closed on Sundays

        Opened software cannot be returned. The pool is closed on Mondays.
        - Software cannot be returned
        ? The pool is closed

        Members pay nothing. Items must be unused.
        x Members pay
        x Items must be used
    """,
    "the page itself": """
        pricing.html
        + The page links to the refund policy
        + The page has a link to documentation
        + The page links to /contact
        + It has a sign-in link
        + The page has a Subscribe button
        + There is an email field on the page
        + The page has a heading called "Compare"
        + The page title is Plans
        + The page mentions Mastercard
        x The page does not link to the refund policy
        x The page title is Checkout
        - The page has a sign-in form
        - The page has a password field
        - The page links to careers
        - The page has a Compare button
        ? The page has no search box

        <form><input name=user><input type=password><button>Log in</button></form>
        + It has a sign-in form
        + The page contains a login form
        + The page has a form for signing in
        + The page has a login form with a password field
        + The page has user and password fields
        + The page asks for a password and has a "Log in" button
        + A password field is on the page
        - The page has password and card fields
        - The page has a sign-in form and links to pricing
        - The page has a payment form

        <form><input type=password><button>Log in</button><a href=/join>Sign up</a></form><p>See pricing.</p>
        - The page has a sign-up form
        - The page links to pricing

        <a href=/pricing hidden>Pricing</a><form style="display:none"><input type=password></form>
        - The page links to pricing
        - It has a sign-in form
    """,
    "other languages": """
        <html lang=de><p>Der Versand ist nicht kostenlos.</p>
        x Der Versand ist kostenlos

        <html lang=ja><p>送料は500円です。</p>
        + 送料は500円です
        x 送料は800円です

        <html lang=ru><p>Доставка стоит 300 рублей.</p>
        + Доставка стоит 300 рублей
        x Доставка стоит 500 рублей
    """,
}


def index_of(source):
    html = (FIXTURES / source).read_text() if source.endswith(".html") else source
    return Index(read_page(html, "https://shop.example/plans"))


def mark_of(finding):
    if finding.verdict is ClaimVerdict.SUPPORTED:
        return "+" if finding.reusable else "?"
    return "x" if finding.verdict is ClaimVerdict.CONTRADICTED else "-"


@pytest.mark.parametrize("behaviour", CASES)
def test_claims_get_their_verdicts(behaviour):
    wrong = []
    for case in CASES[behaviour].strip().split("\n\n"):
        lines = [line.strip() for line in case.splitlines()]
        claims = [line for line in lines if line[1] == " " and line[0] in "+x?-"]
        index = index_of(" ".join(line for line in lines if line not in claims))
        for claim in claims:
            finding = judge(claim[2:], index)
            if mark_of(finding) not in ("-x" if claim[0] == "-" else claim[0]):
                wrong.append(f"{claim} got {mark_of(finding)}: {finding.why} {finding.snippets[:1]}")
            page_text = " ".join(f"{index.page.title} {index.page.text}".split())
            assert all(
                each in page_text for each in finding.snippets if "page-structure" not in finding.signals
            )
    assert not wrong, "\n".join(wrong)


def test_a_cell_is_quoted_with_its_row_and_its_headers():
    finding = judge("Team has 100 GB of storage", index_of("pricing.html"))
    assert finding.snippets == ("Storage 5 GB 100 GB", "Feature Starter Team")


def test_a_claim_that_another_page_may_settle_names_the_link():
    finding = judge("Refunds are paid within 10 days", index_of("pricing.html"))
    assert finding.verdict is ClaimVerdict.NEEDS_BROWSING
    assert [link.url for link in finding.links] == ["https://shop.example/legal/refunds"]


def test_a_claim_that_no_link_bears_on_is_insufficient():
    assert judge("The moon is made of rock", index_of("pricing.html")).verdict is ClaimVerdict.INSUFFICIENT


WORDS = (
    "the a is was not no only and but of to from by than up at least if it Pro Basic costs bought free $5 10 "
    "1999 GB March 3rd 5pm - , ; : ( ) ? . 's between x-1 yes limit unavailable per month "
    "<td> <tr> <li> <h2> <p>"
).split()
PROSE = st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join)


@given(st.sampled_from(["", "<table>"]), PROSE, PROSE | st.text(max_size=30), st.booleans())
def test_any_claim_on_any_page_gets_a_finding(opening, page, claim, shuffled):
    claim = " ".join(sorted(page.split())[::2]) if shuffled else claim
    assert judge(claim, index_of(opening + page + " ")).why
