import json

import pytest
from click.testing import CliRunner

from streamssl.cli import main


@pytest.fixture
def streamssl(tmp_path, monkeypatch):
    """Run a command in an empty folder, after writing the files named as keywords."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, **files):
        for name, content in files.items():
            if not isinstance(content, str):
                content = "".join(json.dumps(record) + "\n" for record in content)
            (tmp_path / name).write_text(content)
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run
