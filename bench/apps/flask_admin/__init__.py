"""Two models of our own under stock Flask-Admin: Bootstrap forms and inline edits. Truth is in SQLite."""

from bench.apps.install import from_pypi

PAGES = ("/admin/product/",)


def install(home):
    from_pypi(home, "flask-admin[sqlalchemy]==2.2.1", "flask-sqlalchemy==3.1.1")


def start(app):
    app.start_python("flask", "--app", "shop", "run", "--port", app.port)


def drive(app, page):
    app.state = app.tables("product")
    products = "/admin/product/"

    def create(name, title, stock, button="[type=submit][value=Save]", meanwhile=lambda: None):
        app.goto(products + "new/")
        page.fill("#name", title)
        page.fill("#stock", stock)
        meanwhile()
        with app.write(name, products + "new/"):
            page.click(button)

    def delete(name, row, meanwhile=lambda: None):
        app.goto(products)
        meanwhile()
        with app.write(name, products + "delete/"):
            page.click(f"form[action$='delete/']:has([name=id][value='{row}']) button")

    create("create", "Lamp", "3")
    create("create-duplicate", "Lamp", "3")
    create("create-breaks-constraint", "Desk", "-1")
    create("create-and-add-another", "Chair", "2", "[name=_add_another]")

    for name, stock in ("inline-edit", "7"), ("inline-edit-breaks-constraint", "-7"):
        app.goto(products)
        page.click("td.col-stock a >> nth=0")
        page.fill("td.col-stock input:visible, .editable-input input", stock)
        with app.write(name, "/ajax/update/"):
            page.keyboard.press("Enter")

    delete("delete", 2)
    delete("delete-still-referenced", 1)
    delete("delete-already-gone", 3, lambda: app.sql("delete from product where id = 3"))

    app.goto(products)
    page.check("[name=rowid][value='4']")
    page.click("a.dropdown-toggle:has-text('With selected')")
    with app.write("bulk-delete", products + "action/"):
        page.click(".dropdown-menu a:has-text('Delete')")

    create("csrf-session-lost", "Shelf", "1", meanwhile=app.drop_cookies)
