"""What only a process of its own shows: what it imports, and how it ends when its surroundings fail."""

import os
import subprocess
import sys

import pytest

from tests.support.paths import EXAMPLES

SUBTRACT = str(EXAMPLES / "subtract.hlo")

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and signals")


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


def imported_by(*arguments):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); from hlo_lsp.cli.main import main; main()"
    return set(python(script, *arguments).stderr.split())


def redirected(redirection, *arguments):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "hlo_lsp", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_check_imports_no_other_command():
    imported = imported_by("check", SUBTRACT)
    assert "hlo_lsp.verify" in imported
    assert not imported & {
        "hlo_lsp.inputs.dumps",
        "hlo_lsp.analysis",
        "hlo_lsp.features",
        "hlo_lsp.server",
        "pygls",
        "rich",
    }


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_and_version_import_no_parser(flag):
    imported = imported_by(flag)
    assert "hlo_lsp.cli.main" in imported
    assert not imported & {"lark", "hlo_lsp.syntax", "hlo_lsp.ops"}


@posix
def test_ctrl_c_during_start_up_is_quiet():
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sys.addaudithook(lambda event, about: event == 'import' and about[0] == 'hlo_lsp.codes' and signal.raise_signal(signal.SIGINT));"
        "from hlo_lsp.cli.main import main; sys.exit(main())"
    )
    ended = python(script, "check", SUBTRACT)
    assert (ended.returncode, ended.stderr) == (130, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [("check", SUBTRACT), ("check", "--format=json", SUBTRACT)])
def test_a_full_disk_is_named(arguments):
    ended = redirected(">/dev/full", *arguments)
    assert (ended.returncode, ended.stderr) == (2, "hlo-lsp: cannot write the output: No space left on device\n")
    assert redirected(">/dev/full 2>&1", *arguments).returncode == 2


@posix
def test_a_closed_output_is_named():
    ended = redirected(">&-", "check", SUBTRACT)
    assert (ended.returncode, ended.stderr) == (2, "hlo-lsp: standard output is closed\n")


@posix
def test_messages_for_a_closed_standard_error_stay_out_of_the_output():
    ended = redirected("2>&-", "check", "--format=json", "missing.hlo")
    assert (ended.returncode, ended.stdout) == (2, "[]\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_server_that_cannot_write_ends(tmp_path):
    (tmp_path / "input").write_bytes(b"Content-Length: 2\r\n\r\n[]")
    ended = redirected(f'<"{tmp_path}/input" >/dev/full', "serve")
    assert ended.returncode == 1 and ended.stderr.endswith(":cannot write the output: No space left on device\n")
