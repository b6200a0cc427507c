from pathlib import Path

import pytest

from fixtures.log_builder import cli, record_run, write
from truefact import TrueFactError
from truefact.cli.commands.watch import command as watch
from truefact.watch import config_file
from truefact.watch.config_file import session_options


@pytest.fixture
def config(tmp_path, monkeypatch):
    """Writes ci/truefact.toml, and gives its path."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Path("ci").mkdir()
    Path("home").mkdir()

    def save(text):
        Path("ci/truefact.toml").write_text(text)
        return "ci/truefact.toml"

    return save


def test_paths_start_at_the_files_folder_or_at_home(config):
    path = config('[assert]\nwith = ["rules.toml"]\njunit = "~/junit.xml"')
    Path("ci/rules.toml").write_text('[[expect]]\nurl = "*/api/orders"')

    assert cli("assert", "--config", path, record_run("run.jsonl", write())).exit_code == 0
    assert Path("home/junit.xml").is_file()


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (r'jsonl = "C:\Users\ada\run.jsonl"', "single quotes"),
        (r'jsonl = "C:\temp\run.jsonl"', "single quotes"),
        ('[[rule]]\nurl = "*"\nignore = true\nmethod = "PSOT"', "Did you mean 'POST'"),
        ('[[rule]]\nurl = "*"\nignore = true\nmethod = "POST, PUT"', "a rule for each"),
        ('[[rule]]\nurl = "*"\njudge = true\nmethod = "GET"', "Rules apply to writes"),
    ],
)
def test_what_could_never_work_is_refused_with_its_fix(config, text, told):
    refused = cli("replay", "--config", config(text), "none.har")

    assert refused.exit_code == 2 and told in refused.stderr


def test_a_session_takes_the_keys_that_it_has_and_passes_over_the_commands(config):
    path = config(
        'jsonl = "run.jsonl"\nport = 9333\nactor = "agent=a1"\nredact-field = "note"\nbody_errors = false\n'
        '[assert]\nstrict = true\n[[rule]]\nurl = "*/drafts/*"\nignore = true'
    )

    assert session_options(path) == {
        "jsonl": "ci/run.jsonl",
        "actor": {"agent": "a1"},
        "redact_fields": ["note"],
        "body_errors": False,
        "rules": [{"url": "*/drafts/*", "ignore": True}],
        "rules_from": path,
    }
    with pytest.raises(TrueFactError, match="Did you mean 'api-origins'"):
        session_options(config('api_origin = "example.com"'))


def test_a_session_knows_each_of_watchs_options():
    flags = {each.opts[0].removeprefix("--") for each in watch.params} - {"config", "program"}
    taken = (*config_file.SESSION_FLAGS, *config_file.SESSION_PATHS, *config_file.SESSION_LISTS)

    assert flags == {*taken, *config_file.COMMAND_KEYS}
