import io
import json
import signal
from typing import NamedTuple

import pytest

from hlo_lsp.cli.main import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs `hlo-lsp` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as request:
            status = request.code
        return Run(status, *capsys.readouterr())

    return run


def pytest_configure():
    """A shell's background job starts with Ctrl-C ignored, and some tests send it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs on all cores. A part that is named runs in this process, as the editors' tests need."""
    return 0 if config.args_source is pytest.Config.ArgsSource.ARGS else None
