"""Lektor's admin: a React app that edits a static site. Truth is in the site's content files."""

from bench.apps.harness import HOST
from bench.apps.install import from_pypi

PAGES = (
    *(f"/admin/add-child?path=/{page}" for page in ("blog", "projects")),
    *(f"/admin/edit?path=/{page}" for page in ("about", "blog/welcome", "projects/garden")),
)
AVOID = r"publish|refresh|browse|file ?system|attachment|website|preview"

_SITE = {
    "site.lektorproject": "[project]\nname = Site\n",
    "models/page.ini": """
[model]
name = Page
label = {{ this.title }}
[fields.title]
type = string
[fields.body]
type = markdown
""",
    "models/blog.ini": """
[model]
name = Blog
inherits = page
hidden = yes
[children]
model = post
""",
    "models/post.ini": """
[model]
name = Post
inherits = page
hidden = yes
[fields.author]
type = string
""",
    "content/contents.lr": "title: Home\n",
    "content/about/contents.lr": "title: About\n",
    "content/blog/contents.lr": "_model: blog\n---\ntitle: Blog\n",
    "content/blog/welcome/contents.lr": "title: Welcome\n",
    "content/projects/contents.lr": "title: Projects\n",
    "content/projects/garden/contents.lr": "title: Garden\n",
    **{
        f"templates/{model}.html": "<h1>{{ this.title }}</h1>{{ this.body }}"
        for model in ("page", "blog", "post")
    },
}


def install(home):
    from_pypi(home, "lektor==3.3.14", "flask==2.3.3", "setuptools==80.10.2")


def start(app):
    for name, text in _SITE.items():
        file = app.data / "site" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    server = "server", "--host", HOST, "--port", app.port, "--output-path", app.data / "cache/built"
    app.start(app.bin / "lektor", *server, cwd=app.data / "site", XDG_CACHE_HOME=app.data / "cache")


def stored(app):
    files = sorted((app.data / "site/content").rglob("*.lr"))
    return b"\n".join(bytes(file.relative_to(app.data)) + b"\n" + file.read_bytes() for file in files)
