"""`watch -- COMMAND` through the tools that rewrite or filter its environment."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from fixtures.suites.stage import NODE, NODE_MODULES, copy_suite
from tests.support.commands import TRUEFACT

pytestmark = [pytest.mark.framework, pytest.mark.timeout(900)]

QUIET = {"NEXT_TELEMETRY_DISABLED": "1", "TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1"}


def npm_project(name, *packages):
    home = NODE_MODULES.parents[1] / "npm" / name
    if not (home / "installed").exists():
        install = "npm", "install", "--silent", "--ignore-scripts", "--no-package-lock", "--no-audit"
        subprocess.run([*install, "--prefix", home, *packages], check=True)
        (home / "installed").touch()
    return home


def watch(folder, environment, *command):
    path = os.pathsep.join((str(Path(NODE).parent), environment["PATH"]))
    environment = {**environment, **QUIET, "PATH": path}
    command = *TRUEFACT, "watch", "--", *command
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("version", "options"),
    [("15.5", "$NODE_OPTIONS --require $MINE"), ("16.1", "--require $MINE $NODE_OPTIONS")],
)
def test_nextjs_workers_live_and_keep_the_users_own_require(version, options, tmp_path):
    home = npm_project(f"next-{version}", f"next@{version}", "react@19", "react-dom@19")
    shutil.rmtree(home / ".next", ignore_errors=True)
    (home / "pages").mkdir(exist_ok=True)
    (home / "pages" / "index.js").write_text(
        "export const getStaticProps = () => ({ props: { said: globalThis.mine } });\n"
        "export default function Page({ said }) { return said; }\n"
    )
    (tmp_path / "mine.cjs").write_text("globalThis.mine = 'preloaded';")
    script = f'NODE_OPTIONS="{options}" node_modules/.bin/next build'
    ran = watch(home, {**os.environ, "MINE": str(tmp_path / "mine.cjs")}, "sh", "-c", script)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "preloaded" in (home / ".next/server/pages/index.html").read_text()


def test_a_browser_is_watched_through_turborepos_strict_environment(stage, node_modules, tmp_path):
    turbo = npm_project("turbo", "turbo@2") / "node_modules/.bin/turbo"
    copy_suite(tmp_path, agent="puppeteer_agent.mjs")
    package = {"name": "shop", "packageManager": "npm@10.0.0", "scripts": {"e2e": "node agent.mjs"}}
    (tmp_path / "package.json").write_text(json.dumps(package))
    task = {"cache": False, "passThroughEnv": ["CHROME", "GOOD", "FALSE_200"]}
    (tmp_path / "turbo.json").write_text(json.dumps({"tasks": {"e2e": task}}))
    ran = watch(tmp_path, stage, turbo, "run", "e2e", "--no-daemon", "--env-mode=strict")
    assert "2 writes: 1 landed, 1 did-not-land" in ran.stderr and "Not observed" not in ran.stderr, ran
