"""A small schema of our own on real Strawberry GraphQL, over HTTP and WebSocket. Truth is in SQLite."""

from bench.apps.install import from_pypi


def install(home):
    from_pypi(
        home, "strawberry-graphql[asgi]==0.347.0", "starlette==1.11.2", "uvicorn==0.58.0", "websockets==17.4"
    )


def start(app):
    app.start_python("uvicorn", "books:app", "--host", "127.0.0.1", "--port", app.port)


def _log_in(page, password):
    page.fill("#password", password)
    with page.expect_response("**/graphql"):
        page.click("#login")


def sign_in(app, page):
    app.goto("/")
    _log_in(page, "correct-horse")


def drive(app, page):
    def submit(name, button, text, case=app.write, method="POST"):
        page.fill("#title", text)
        with case(name, "/graphql", method=method):
            page.click(button)

    app.state = app.tables("book", "session")
    app.goto("/")
    app.sign_in_cases(_log_in, "correct-horse", "/graphql")
    submit("search-query", "#search", "Doo", case=app.no_write)
    submit("add", "#add", "Dune")
    submit("add-duplicate-union-error", "#add", "Dune")
    submit("add-saved-but-nested-field-errors", "#cover", "Emma")
    submit("batch-query-ok-mutation-invalid", "#batch", "x")
    submit("add-over-websocket", "#live", "Ulysses", method="WS")
    app.sql("delete from book where title = 'Doomed'")  # a colleague got there first
    submit("delete-already-gone", "#delete", "Doomed")
    app.drop_cookies("session")
    submit("session-expired", "#add", "Too late")
