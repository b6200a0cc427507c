"""I Hate Money: shared budgets. Truth is in SQLite."""

from bench.apps.install import from_pypi

PAGES = ("/trip/", "/trip/edit")
AVOID = r"/exit|/lang/|reminder|/demo"
# With no project currency, it never asks for exchange rates.
_SETTINGS = """
SQLALCHEMY_DATABASE_URI = "sqlite:///{app.db}"
SECRET_KEY = "only-for-the-benchmark"
SESSION_COOKIE_SECURE = False
MAIL_SUPPRESS_SEND = True
"""
_PROJECT = {"name": "trip", "password": "right-password", "contact_email": "alice@example.com"}


def install(home):
    from_pypi(home, "--compile-bytecode", "ihatemoney==7.2.1")


def start(app):
    settings = app.data / "ihatemoney.cfg"
    settings.write_text(_SETTINGS.format(app=app))
    command = app.bin / "flask", "--app", "ihatemoney.wsgi", "run", "--port", app.port
    app.start(*command, IHATEMONEY_SETTINGS_FILE_PATH=settings)


def _fill(page, form, fields):
    """Returns the form's button."""
    for field, value in fields.items():
        page.fill(f"{form} [name={field}]", value)
    return page.locator(f"{form} :is(button, input).btn:not(.btn-light, .btn-link):visible").last


def sign_in(app, page):
    """It has no users. Whoever makes a project is signed in to it."""
    app.goto("/")
    _fill(page, "#creation-form", _PROJECT).click()


def drive(app, page):
    app.state = app.tables("project", "person", "bill")

    def submit(name, form, fields):
        button = _fill(page, form, fields)
        with app.write(name, method="*"):
            button.click()

    def add_bill(name, what, amount, meanwhile=lambda: None, payer="Alice"):
        app.goto("/trip/")
        page.click("[data-target='#bill-form']")
        page.wait_for_selector("#bill-form #what:focus")
        for field, value in ("#what", what), ("#amount", amount):
            page.fill(field, value)
        if payer:
            page.select_option("#payer", label=payer)
        meanwhile()
        with app.write(name, method="*", sends=bool(payer)):
            page.click("#bill-form [name=submit]")

    app.goto("/")
    submit("create-project", "#creation-form", _PROJECT)
    for name in "add-participant", "add-participant-duplicate":
        app.goto("/trip/")
        submit(name, "#add-member-form", {"name": "Alice"})

    add_bill("add-bill-without-payer", "Groceries", "42.50", payer=None)
    add_bill("add-bill", "Groceries", "42.50")

    with app.no_write("open-statistics", method="*"):
        app.goto("/trip/statistics")
    app.goto("/trip/")
    page.click("#toggle-filters")
    page.fill("#search", "groc")
    with app.no_write("search", method="*"):
        page.keyboard.press("Enter")

    app.goto("/trip/edit")
    submit("rename-wrong-password", "#edit-project", {"name": "Holiday", "current_password": "nope"})
    app.goto("/trip/")
    page.click("tr:has-text('Groceries') button.delete")
    with app.write("delete-bill", method="*"):
        page.get_by_role("button", name="Are you sure?").click()
    add_bill("session-expired", "Museum", "18", app.drop_cookies)
