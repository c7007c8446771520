"""`hlo-lsp run`, with small stand-ins for a JAX program."""

import json
import os
import select
import signal
import subprocess
import sys

import pytest

from tests.dump_folders import FUSED

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")

COMPILES = f"""
import os, re, sys, time
folder = re.findall(r'--xla_dump_to=(?:"(.*?)"|(\\S+))', os.environ["XLA_FLAGS"])[-1]
open(os.path.join("".join(folder), "module_0000.jit_f.cpu_after_optimizations.txt"), "w").write({FUSED!r})
"""
HLO_LSP = [sys.executable, "-m", "hlo_lsp"]


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("XLA_FLAGS", raising=False)


def command(script, *flags):
    return [*HLO_LSP, "run", *flags, "--", sys.executable, "-c", script]


def finished(arguments, stdin=""):
    return subprocess.run(arguments, input=stdin, capture_output=True, text=True, timeout=60)


def test_streams_arguments_and_status_pass_through_and_the_answer_keeps():
    script = COMPILES + "print(input(), sys.argv[1:]); sys.exit('bad') "
    ran = finished([*command(script, "--dump", "a dump"), "--dump", "--", "$HOME; *"], stdin="typed\n")
    assert (ran.returncode, ran.stdout) == (1, "typed ['--dump', '--', '$HOME; *']\n")
    assert ran.stderr.startswith("bad\n") and "hlo-lsp explain 'a dump'" in ran.stderr
    later = finished([*HLO_LSP, "explain", "a dump"])
    assert "exited with 1" in later.stdout and "jit_f is valid" in later.stdout and ran.stderr.endswith(later.stdout)


@pytest.mark.parametrize("is_file", [False, True])
def test_the_flags_come_after_the_users_own(monkeypatch, tmp_path, is_file):
    (tmp_path / "flags").write_text("--own=1\n")
    monkeypatch.setenv("XLA_FLAGS", "flags" if is_file else "--own=1")
    ran = finished(command("import json, os; print(json.dumps(dict(os.environ)))", "--passes"))
    seen, [folder] = json.loads(ran.stdout), tmp_path.glob("hlo-lsp-*")
    assert seen["XLA_FLAGS"] == f"--own=1 --xla_dump_to={folder} --xla_dump_hlo_as_text --xla_dump_hlo_pass_re=.*"
    assert seen["JAX_ENABLE_COMPILATION_CACHE"] == "false"
    assert ran.returncode == 0 and "compiled nothing" in ran.stderr and "the dumps are in" not in ran.stderr


def test_nothing_runs_with_a_folder_that_is_in_use(run, tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "notes").write_text("mine")
    found = run("run", "--dump", "used", "--", "touch", "ran")
    assert found.status == 2 and "not an empty folder" in found.err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes", "used"]


def test_a_missing_command_leaves_nothing(tmp_path):
    ran = finished([*HLO_LSP, "run", "no-such-command"])
    assert (ran.returncode, ran.stderr) == (127, "hlo-lsp: cannot run no-such-command: there is no such command\n")
    assert not list(tmp_path.iterdir())


def test_a_killed_program():
    ran = finished(command(COMPILES + "os.kill(os.getpid(), 9)"))
    assert ran.returncode == 137 and "killed (SIGKILL)" in ran.stderr and "jit_f is valid" in ran.stderr


def test_a_message_is_explained_without_dumps():
    ran = finished(command("raise ValueError('RESOURCE_EXHAUSTED: Out of memory allocating 4398046511104 bytes.')"))
    assert "a request for 4 TiB failed" in ran.stderr and "replaced XLA_FLAGS" in ran.stderr


def test_only_the_end_of_long_output_is_kept(tmp_path):
    ran = finished(
        command(
            "import os; [os.write(2, b'.' * 999 + b'\\n') for _ in range(3000)]; os.write(2, b'\\0end')", "--dump=dump"
        )
    )
    kept = (tmp_path / "dump" / "program.stderr").read_text()
    assert len(ran.stderr) > 3_000_000 > 2 * len(kept) and "\nend\n" in kept


def test_a_process_left_behind_is_not_waited_for():
    script = "import subprocess as s, sys; print(s.Popen(['sleep', '600'], stdout=s.DEVNULL).pid)"
    ran = finished(command(script))
    os.kill(int(ran.stdout), signal.SIGKILL)
    assert ran.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_program(number):
    # Short sleeps, since Python may not run the handler of a signal that came just before one until it ends.
    script = (
        f"import signal, sys, time; signal.signal({number:d}, lambda *_: sys.exit(42)); print(flush=True)\n"
        "for _ in range(3000): time.sleep(0.01)"
    )
    with subprocess.Popen(
        command(script), stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        process.stdout.readline()
        process.send_signal(number)
        process.communicate(timeout=60)
    assert process.returncode == 42


def test_on_a_terminal_the_program_has_one_too_and_gets_one_ctrl_c():
    import termios

    script = COMPILES + (
        "import signal; hits = []; signal.signal(2, lambda *_: hits.append(1))\n"
        "print('columns', os.get_terminal_size(2).columns, file=sys.stderr)\n"
        "while not hits: time.sleep(0.01)\n"
        "time.sleep(0.3); sys.exit(10 + len(hits))"
    )
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (30, 77))
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", login, *command(script)], stdin=theirs) as process:
        seen, is_interrupted = b"", False
        while process.poll() is None:
            seen += os.read(ours, 9999) if select.select([ours], [], [], 0.05)[0] else b""
            if b"\n" in seen and not is_interrupted:
                is_interrupted = os.write(ours, b"\x03")
    os.close(ours)
    os.close(theirs)
    assert seen.startswith(b"columns 77\r\n") and process.returncode == 11
