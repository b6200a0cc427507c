"""Redmine in Japanese: Rails forms, and remote forms answered with JavaScript. Truth is in SQLite."""

import shutil

from bench.apps.install import from_debian, run, system_packages

PAGES = ("/projects/new", "/groups/new", "/issue_statuses/new", "/users/new", "/roles/new", "/admin")
AVOID = r"repositor|auth_sources|password|twofa|^/settings"
_GEMS = (
    "actionpack-action-caching actionpack-xml-parser addressable bundler coderay commonmarker csv task-list"
    " html-pipeline i18n jquery-rails mail marcel mini-magick mini-mime mocha net-ldap nokogiri rack"
    " rack-test rails rails-dom-testing rails-observers rbpdf redcarpet request-store roadie roadie-rails"
    " rotp rouge rqrcode sanitize zip sqlite3 webrick"
)
_ENV = {"RAILS_ENV": "production", "REDMINE_LANG": "ja", "SECRET_KEY_BASE": "test-only"}
_SEED = """
Setting.default_language = 'ja'; Setting.force_default_language_for_anonymous = '1'
User.find(1).update!(password: 'right-password', must_change_passwd: false, language: 'ja')
"""


def install(home):
    system_packages("ruby", *(f"ruby-{gem}" for gem in _GEMS.split()))
    from_debian(
        home,
        "redmine",
        "libjs-chart.js",
        "libjs-jquery",
        "libjs-jquery-ui",
        "libjs-raphael",
        "ruby-jquery-rails",
    )
    site = home / "root/usr/share/redmine"
    (site / "Gemfile.lock").unlink(missing_ok=True)
    (site / "Gemfile.local").write_text("gem 'webrick'\n")
    config = site / "instances/default/config"
    config.resolve().mkdir(parents=True, exist_ok=True)
    (config / "database.yml").write_text("production:\n  adapter: sqlite3\n  database: db/live.sqlite3\n")
    for task in "db:migrate", "redmine:load_default_data":
        run("ruby", "bin/rake", task, cwd=site, **_ENV)
    run("ruby", "bin/rails", "runner", _SEED, cwd=site, **_ENV)
    shutil.move(site / "db/live.sqlite3", home / "seed/db.sqlite3")


def start(app):
    site = app.home / "root/usr/share/redmine"
    server = "ruby", "bin/rails", "server", "-u", "webrick", "-b", "127.0.0.1", "-p", app.port
    app.start(
        *server,
        "-P",
        app.data / "pid",
        cwd=site,
        DATABASE_URL=f"sqlite3:{app.db}",
        RAILS_SERVE_STATIC_FILES=1,
        **_ENV,
    )


def _log_in(page, password):
    page.fill("#username", "admin")
    page.fill("#password", password)
    page.click("#login-submit")


def sign_in(app, page):
    app.goto("/login")
    _log_in(page, "right-password")


def drive(app, page):
    app.state = app.tables("projects", "issues", "journals", "watchers", "versions", "issue_relations")

    app.goto("/login")
    app.sign_in_cases(_log_in, "right-password", "/login", app.changes("select last_login_on from users"))

    for name in "create-project", "create-project-duplicate":
        app.goto("/projects/new")
        page.fill("#project_name", "デモ")
        page.fill("#project_identifier", "demo")
        with app.write(name, "/projects"):
            page.click("[name=commit]")

    app.goto("/projects/demo/issues/new")
    with app.no_write("change-tracker", "/issues/new"):
        page.select_option("#issue_tracker_id", "2")
    page.fill("#issue_description", "保存に*失敗*しました。")
    with app.no_write("preview", "/issues/preview"):
        page.click(".tab-preview")
    for name, subject in ("issue-blank-subject", ""), ("create-issue", "エラーが発生"):
        page.fill("#issue_subject", subject)
        with app.write(name, "/issues"):
            page.click("#issue-form [name=commit]")

    with app.write("watch-issue", "/watchers/watch"):
        page.click("#content .contextual .issue-1-watcher >> nth=0")

    page.click("#relations .contextual a")
    with app.no_write("issue-autocomplete", "/auto_complete", method="GET"):
        page.locator("#relation_issue_to_id").press_sequentially("99")
    page.fill("#relation_issue_to_id", "999")
    with app.write("relate-to-missing-issue", "/relations"):
        page.click("#new-relation-form [name=commit]")

    app.opens("open-issue-list", "/projects/demo/issues")

    app.goto("/issues/1/edit")
    page.fill("#issue_subject", "私の変更")
    app.sql("update issues set lock_version = lock_version + 1")  # a colleague edits meanwhile
    with app.write("edit-conflict", "/issues/1"):
        page.click("#issue-form [name=commit]")

    app.goto("/trackers")
    with app.write("delete-tracker-in-use", "/trackers/2", app.changes("select id from trackers")):
        page.click("a.icon-del[href='/trackers/2']")
    app.goto("/trackers")
    with app.write("delete-tracker", "/trackers/3", app.changes("select id from trackers")):
        page.click("a.icon-del[href='/trackers/3']")

    app.goto("/projects/demo/versions/new")
    page.fill("#version_name", "1.0")
    app.sql("delete from tokens")  # the session is revoked on the server
    with app.write("session-expired", "/versions"):
        page.click("[name=commit]")
