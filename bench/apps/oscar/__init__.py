"""Django Oscar: a shop's basket, checkout and dashboard. Truth is in SQLite."""

import base64
import re
import zlib
from pathlib import Path

from bench.apps.install import from_pypi, run

PAGES = (
    "/dashboard/",
    "/accounts/addresses/add/",
    "/accounts/wishlists/create/",
    "/dashboard/partners/create/",
    "/dashboard/ranges/create/",
)
AVOID = r"password|/accounts/profile"
_SEED = """
from django.contrib.auth.models import User
from oscar.core.loading import get_model as model
User.objects.create_superuser('admin', 'admin@example.com', 'correct-horse-9')
model('address', 'Country').objects.create(
    iso_3166_1_a2='GB', printable_name='United Kingdom', name='UK', is_shipping_country=True)
books = model('catalogue', 'ProductClass').objects.create(name='Book')
shelf = model('catalogue', 'Category').add_root(name='Books')
partner = model('partner', 'Partner').objects.create(name='Depot')
for title in 'Atlas', 'Bestiary', 'Cookbook':
    book = model('catalogue', 'Product').objects.create(title=title, upc=title.upper(), product_class=books)
    book.categories.add(shelf)
    book.stockrecords.create(partner=partner, partner_sku=title, price=10, num_in_stock=5)
"""
_ADDRESS = {
    "first_name": "Ada",
    "last_name": "Byron",
    "line1": "12 Acacia Avenue",
    "line4": "London",
    "postcode": "N12 9RT",
}


def install(home):
    pins = "django-oscar==4.2.1 django==5.2.20 django-haystack==3.4.0 django-treebeard==7.0.3"
    from_pypi(home, "--compile-bytecode", *pins.split(), "sorl-thumbnail==12.11.0", "whoosh==2.7.4")
    for template in home.glob("venv/lib/*/site-packages/oscar/templates/**/*.html"):
        # It falls back on its own copies of what it asks a CDN for.
        local = re.sub(rb'.*<(script|link)[^>]*(src|href)="(https?:)?//.*', b"", template.read_bytes())
        template.unlink()  # uv links its files to its cache
        template.write_bytes(local)
    env = {"PYTHONPATH": Path(__file__).parent, "APP_DATA": home / "seed"}
    for command in ["migrate"], ["shell", "-c", _SEED], ["rebuild_index", "--noinput"]:
        run(home / "venv/bin/django-admin", *command, DJANGO_SETTINGS_MODULE="shopsite", **env)


def _in_session(app, text):
    for (signed,) in app.sql("select session_data from django_session"):
        packed = signed.split(":")[0]
        data = base64.urlsafe_b64decode(packed.lstrip(".") + "==")
        if text in (zlib.decompress(data) if packed.startswith(".") else data):
            return True
    return False


def start(app):
    options = "--settings", "shopsite", "--noreload", "--insecure", "--skip-checks"
    app.start_python("django-admin", "runserver", *options, app.port)


def _log_in(page, password):
    page.fill("#id_login-username", "admin@example.com")
    page.fill("#id_login-password", password)
    page.click("[name=login_submit]")


def sign_in(app, page):
    app.goto("/accounts/login/")
    _log_in(page, "correct-horse-9")


def drive(app, page):
    app.state = app.tables("basket_line", "order_order", "catalogue_product", "address_useraddress")

    def stock(product, count):
        app.sql("update partner_stockrecord set num_in_stock = ? where product_id = ?", count, product)

    with app.no_write("browse-and-search-signed-out", sends=False):
        app.goto("/catalogue/")
        page.click("h3 a[title=Atlas]")
        page.locator("input[name=q]:visible").first.fill("Cookbook")
        page.keyboard.press("Enter")
        page.wait_for_url("**/search/**")

    app.goto("/accounts/login/")
    app.sign_in_cases(
        _log_in, "correct-horse-9", "/accounts/login/", app.changes("select last_login from auth_user")
    )

    for name, product in ("add-to-basket-sold-out", "bestiary_2"), ("add-to-basket", "atlas_1"):
        app.goto(f"/catalogue/{product}/")
        stock(2, 0)  # the last Bestiary is sold meanwhile
        with app.write(name, "/basket/add/"):
            page.click("#add_to_basket_form button[type=submit]")

    # Over the stock, the field's own `max` stops the form in the browser.
    for name, quantity, sends in ("quantity-over-stock", "50", False), ("quantity", "2", True):
        app.goto("/basket/")
        page.fill("#id_form-0-quantity", quantity)
        with app.write(name, "/basket/", method="POST" if sends else "*", sends=sends):
            page.click("#basket_formset button[type=submit]")

    app.goto("/basket/")
    page.click("#voucher_form_link a")
    page.fill("#id_code", "NOSUCH")
    with app.write("unknown-voucher", "/vouchers/add/", app.changes("select * from basket_basket_vouchers")):
        page.click("#voucher_form button[type=submit]")

    app.goto("/checkout/shipping-address/")
    for field, value in _ADDRESS.items():
        page.fill(f"#id_{field}", value)
    with app.write("checkout-address", "/checkout/shipping-address/", lambda: _in_session(app, b"Acacia")):
        page.click("#new_shipping_address button[type=submit]")
        page.wait_for_selector("#view_preview")

    for name, left in ("place-order-stock-gone", 1), ("place-order", 5):
        stock(1, 5)
        app.goto("/checkout/preview/")
        stock(1, left)
        with app.write(name, "/checkout/preview/", app.changes("select id from order_order")):
            page.click("#place-order")

    with app.no_write("dashboard-filter-orders", sends=False):
        app.goto("/dashboard/")
        app.goto("/dashboard/orders/")
        page.locator("input[name=order_number]:visible").first.fill("1000")
        page.keyboard.press("Enter")
    page.locator("input[name=selected_order]").first.check()
    with app.no_write("dashboard-download-csv", "/dashboard/orders/"):
        page.click("button[value=download_selected_orders]")
    app.idle("idle")
