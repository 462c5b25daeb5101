import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from streamssl import cli
from streamssl.cli.options import configurable
from streamssl.inputs.settings import InputSettings
from streamssl.settings import Settings


@pytest.fixture
def run(tmp_path):
    """Return what a command is called with, or the error that stopped it."""

    def run(*flags, toml="", **env):
        called = {}
        command = configurable(reading=InputSettings, settings=Settings)(
            lambda **arguments: called.update(arguments)
        )
        config = tmp_path / "config.toml"
        config.write_text(toml)
        arguments = ["--config", str(config), *flags]
        result = CliRunner().invoke(click.command("test")(command), arguments, env=env)
        return called or result.stderr

    return run


def test_a_flag_beats_a_variable_which_beats_the_file(run):
    toml = "alpha = 0.1\nneighbours = 1\nmin-confidence = 0.1"
    called = run("--neighbours", "0", toml=toml, STREAMSSL_NEIGHBOURS="2", STREAMSSL_ALPHA="0.2")
    assert called["settings"] == Settings(neighbours=0, alpha=0.2, min_confidence=0.1)


def test_a_collection_has_its_own_settings_over_the_rest(run):
    called = run("--alpha", "0.5", toml='[collections.forum]\nmethod = "harmonic"')
    assert called["settings"] == Settings(alpha=0.5)
    assert called["collections"] == {"forum": Settings(alpha=0.5, method="harmonic")}


def test_a_setting_may_be_a_number_or_a_word(run):
    assert run("--sigma", "1.5")["settings"].sigma == 1.5
    assert run("--sigma", "tuned")["settings"].sigma == "tuned"


def test_a_table_can_be_given_each_way(run):
    expected = InputSettings(field={"id": "Key", "text": "join(' ', [a, b])"})
    assert run("--field", "id=Key", "--field", "text=join(' ', [a, b])")["reading"] == expected
    assert run(STREAMSSL_FIELD="id=Key; text=join(' ', [a, b])")["reading"] == expected
    assert run(toml='[field]\nid = "Key"\ntext = "join(\' \', [a, b])"')["reading"] == expected


def test_one_file_serves_every_command(run):
    assert run(toml='broker = "kafka:9092"')["settings"] == Settings()


@pytest.mark.parametrize(
    ("flags", "toml", "cause"),
    [
        (["--alpha", "2"], "", "--alpha"),
        (["--method", "best"], "", "auto|consistency|harmonic|mincut"),
        (["--field", "text"], "", "NAME=VALUE"),
        ([], "neighbors = 3", "Did you mean neighbours?"),
        ([], 'alpha = "high"', "`alpha`"),
        (
            [],
            "[collections.a]\nalfa = 0.5",
            "[collections.a]: Object contains unknown field `alfa`",
        ),
        ([], "alpha = ", "not valid TOML"),
    ],
)
def test_errors_name_the_setting(run, flags, toml, cause):
    assert cause in run(*flags, toml=toml)


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_help_imports_nothing_heavy(name):
    command = [sys.executable, "-X", "importtime", "-m", "streamssl", name, "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "faust", "redis", "aiohttp"}
