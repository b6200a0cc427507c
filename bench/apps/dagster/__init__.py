"""Dagster's web UI, with no daemon, so that launched runs stay queued. Truth is in its SQLite files."""

import sqlite3
from contextlib import closing

from bench.apps.install import from_pypi

PAGES = ("/assets/invoices", "/locations/pipeline.py/jobs/report/playground")
_JOB = "/locations/pipeline.py/jobs/report/playground"
_RUNS, _EVENTS, _SCHEDULES = "history/runs.db", "history/runs/index.db", "schedules/schedules.db"


def install(home):
    from_pypi(home, "dagster==1.13.33", "dagster-webserver==1.13.33")
    (home / "seed/dagster.yaml").write_text("telemetry: {enabled: false}\nnux: {enabled: false}\n")


def start(app, *options):
    address = "-h", "127.0.0.1", "-p", app.port
    command = app.bin / "dagster-webserver", *address, "-f", app.source / "pipeline.py", *options
    app.start(*command, DAGSTER_HOME=app.data, HOME=app.data)


def drive(app, page):

    def sql(file, query):
        with closing(sqlite3.connect(app.data / file, timeout=10)) as db, db:
            return db.execute(query).fetchall()

    def button(name):
        return page.get_by_role("button", name=name).last

    def press(name, target, operation):
        target.click(trial=True)  # waits until it is enabled
        with app.write(name, operation):
            target.click()

    def add_partition(name, key, meanwhile=lambda: None):
        button("Add a partition").click()
        page.get_by_role("dialog").last.get_by_role("textbox").fill(key)
        meanwhile()
        press(name, button("Save"), "AddDynamicPartition")

    app.state = lambda: (
        sql(_RUNS, "select run_id, status from runs"),
        sql(_EVENTS, "select partition from dynamic_partitions"),
        sql(_SCHEDULES, "select status from instigators"),
    )
    schedule_switch = page.locator("label:has([type=checkbox])").first

    with app.no_write("open-launchpad", method="*"):
        app.goto(_JOB)
        page.wait_for_selector("text=No missing config")
    press("start-schedule", schedule_switch, "StartThisSchedule")
    press("launch-run", button("Launch Run"), "LaunchPipelineExecution")
    button("Terminate").click()
    press("terminate-run", button("Terminate 1 run"), "Terminate")

    app.goto(_JOB)
    page.wait_for_selector("text=No missing config")
    button("Launch Run").click()
    button("Terminate").click()
    sql(_RUNS, "delete from runs where status = 'QUEUED'")  # a colleague got there first
    press("terminate-run-already-deleted", button("Terminate 1 run"), "Terminate")

    app.goto("/assets/invoices")
    page.get_by_role("button", name="Materialize").first.click()
    add_partition("add-partition", "acme")
    taken = "insert into dynamic_partitions (partitions_def_name, partition) values ('customers', 'globex')"
    add_partition("add-partition-taken", "globex", lambda: sql(_EVENTS, taken))

    app.goto(_JOB)
    page.wait_for_selector("text=No missing config")
    button("Search").click()
    with app.no_write("search", method="*", sends=False):
        page.keyboard.type("invoices")
    page.keyboard.press("Escape")
    with app.no_write("idle", method="*", sends=False):
        page.wait_for_timeout(6000)

    with closing(sqlite3.connect(app.data / _RUNS)) as migration:
        migration.execute("begin immediate")
        with app.write("launch-run-database-locked", "LaunchPipelineExecution"):
            button("Launch Run").click()
            page.wait_for_selector("text=database is locked")

    app.goto(_JOB)
    button("Launch Run").click(trial=True)
    app.stop()
    start(app, "--read-only")  # an administrator locked it while the tab was open
    press("stop-schedule-read-only", schedule_switch, "StopSchedule")
