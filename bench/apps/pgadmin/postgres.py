"""A throwaway PostgreSQL, for an app that sets DROPS_ROOT. Its one role is `alice`."""

import os
import re
import shutil
from pathlib import Path

from bench.apps.harness import HOST, App, free_port
from bench.apps.install import run, system_packages

PASSWORD = "right-password"
_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


def _program(name: str) -> Path:
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


def _hand_over(folder: Path) -> None:
    if _USER:
        for path in folder, *folder.rglob("*"):
            shutil.chown(path, _USER)


def create(home: Path) -> None:
    system_packages("postgresql")
    cluster, password = home / "seed/postgres", home / "password"
    cluster.mkdir()
    _hand_over(cluster)
    password.write_text(PASSWORD)
    options = "--username=alice --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync --wal-segsize=1"
    run(_program("initdb"), *options.split(), f"--pwfile={password}", cluster, cwd=home, user=_USER)


def serve(app: App) -> None:
    port = app.db_port = free_port()
    cluster = app.data / "postgres"
    app.data.chmod(0o755)
    _hand_over(cluster)
    # It is killed, so it must leave no shared memory behind in /dev/shm.
    options = "-F", "-k", "", "-c", "dynamic_shared_memory_type=mmap", "-c", "shared_buffers=16MB"
    app.start(_program("postgres"), "-D", cluster, "-h", HOST, "-p", port, *options, user=_USER, port=port)
    while "ready" not in (cluster / "postmaster.pid").read_text():  # it listens before it serves
        app.page.wait_for_timeout(50)


def address(app: App) -> str:
    return f"postgresql://alice:{PASSWORD}@{HOST}:{app.db_port}/postgres"


def sql(app: App, query: str) -> str:
    return run(_program("psql"), "-XAt", address(app), "-c", query)


def dump(app: App) -> bytes:
    """Every database and role, less the lines with a key that differs from dump to dump."""
    script = run(_program("pg_dumpall"), "-d", address(app), PGPASSWORD=PASSWORD)
    return re.sub(r"(?m)^\\(un)?restrict .*", "", script).encode()
