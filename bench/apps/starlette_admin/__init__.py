"""Two models of our own under stock Starlette-Admin. Truth is in SQLite."""

from bench.apps.harness import HOST
from bench.apps.install import from_pypi

PAGES = ("/admin/plant/create", "/admin/garden/create", "/admin/plant/list", "/admin/garden/list")
AVOID = r"export|import"


def install(home):
    from_pypi(home, "starlette-admin==1.0.3", "sqlalchemy==2.0.44", "uvicorn")


def start(app):
    app.start_python("uvicorn", "gardens:app", "--host", HOST, "--port", app.port)
