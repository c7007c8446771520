"""`hlo-lsp run`, with small stand-ins for a JAX program."""

import errno
import json
import os
import select
import shlex
import signal
import subprocess
import sys
import time

import pytest

from hlo_lsp.cli.run.flags import OwnFlags, dump_flags
from hlo_lsp.cli.run.folder import remove_unread
from hlo_lsp.inputs.dumps.run_record import RunRecord, record_in
from tests.support.dump_folders import FUSED

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")

COMPILES = f"""
import os, re, sys, time
folder = "".join(re.findall(r'--xla_dump_to=(?:"(.*?)"|(\\S+))', os.environ["XLA_FLAGS"])[-1])
def dump(name, text={FUSED!r}):
    with open(os.path.join(folder, name), "w") as file: file.write(text)
dump(f"{{time.time_ns() // 1000}}.module_0000.jit_f.cpu_after_optimizations.txt")
"""
COUNTS_SIGNALS = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGUSR2])
print("ready", flush=True)
while (number := signal.sigwait([signal.SIGINT, signal.SIGTERM, signal.SIGUSR2])) != signal.SIGUSR2:
    print(number.name, flush=True)
"""
HLO_LSP = [sys.executable, "-m", "hlo_lsp"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    for name in ("XLA_FLAGS", "XLA_HLO_DEBUG", "XLA_CLIENT_MEM_FRACTION"):
        monkeypatch.delenv(name, raising=False)


def command(script, *flags):
    return [*HLO_LSP, "run", *flags, "--", sys.executable, "-S", "-c", script]


def finished(arguments, stdin=""):
    return subprocess.run(arguments, input=stdin, capture_output=True, text=True, timeout=60)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_streams_arguments_and_status_pass_through_and_the_answer_keeps(run):
    script = COMPILES + "print(input(), sys.argv[1:]); sys.exit('bad') "
    ran = finished([*command(script, "--dump", "a dump"), "--dump", "--", "$HOME; *"], stdin="typed\n")
    assert (ran.returncode, ran.stdout) == (1, "typed ['--dump', '--', '$HOME; *']\n")
    assert ran.stderr.startswith("bad\n") and "hlo-lsp explain 'a dump'" in ran.stderr
    later = run("explain", "a dump")
    assert "exited with 1" in later.out and "jit_f is valid" in later.out and ran.stderr.endswith(later.out)


@pytest.mark.parametrize(
    ("own", "kept", "set_aside"),
    [
        ("--a=false threads=1 --xla_dump_to=unread", "--a=false threads=1 --xla_dump_to=unread", []),
        ('--xla_dump_to="my \\" dumps" --a=\'b c\'', "--a='b c'", ['--xla_dump_to="my \\" dumps"']),
        ("--xla_dump_max_hlo_modules=2\n--xla_dump_hlo_as_text=true --a", "--a", ["--xla_dump_max_hlo_modules=2"]),
        ("--xla_dump_hlo_pass_re=spmd", "--xla_dump_hlo_pass_re=spmd", []),
        ("a-file", "--from=file", []),
    ],
)
def test_our_flags_stand_where_xla_reads_them(monkeypatch, tmp_path, own, kept, set_aside):
    (tmp_path / "a-file").write_text("--from=file\n")
    monkeypatch.setenv("XLA_FLAGS", own)
    ours = f"--xla_dump_to={tmp_path} --xla_dump_hlo_as_text --xla_dump_include_timestamp"
    assert dump_flags(OwnFlags.from_environment(), tmp_path, every_pass=False) == (f"{ours} {kept}", set_aside)


def test_the_environment_and_what_is_said_and_recorded_of_it(monkeypatch, tmp_path):
    monkeypatch.setenv("XLA_FLAGS", "--xla_dump_to=mine --xla_dump_hlo_module_re=nothing")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_MEM_FRACTION", ".9")
    monkeypatch.setenv("JAX_ENABLE_COMPILATION_CACHE", "true")
    arguments = command("import json, os; print(json.dumps(dict(os.environ)))", "--passes")
    ran = finished(arguments)
    seen, [folder] = json.loads(ran.stdout), tmp_path.glob("hlo-lsp-*")
    assert seen["XLA_FLAGS"].endswith("--xla_dump_hlo_pass_re=.* --xla_dump_hlo_module_re=nothing")
    assert (seen["JAX_ENABLE_COMPILATION_CACHE"], seen["XLA_HLO_DEBUG"]) == ("false", "1")
    caveat = "XLA_FLAGS had --xla_dump_hlo_module_re=nothing, so modules with other names were not dumped."
    assert record_in(folder) == RunRecord(arguments[-4:], 0.9, [caveat])
    assert "left --xla_dump_to=mine out" in ran.stderr and ran.stderr.endswith(f"There are no dumps. {caveat}\n")
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("flags", "own", "keeps_all"),
    [([], "--xla_dump_to=mine", False), ([], "--xla_dump_hlo_as_proto", True), (["--dump=hlo-lsp-named"], "", True)],
)
def test_a_temporary_folder_loses_what_nobody_has_asked_for(tmp_path, monkeypatch, flags, own, keeps_all):
    monkeypatch.setenv("XLA_FLAGS", own)
    stem = "module_0000.jit_f"
    read = ["cpu_after_optimizations-memory-usage-report.txt", "cpu_after_optimizations.txt", "gpu_target_config.pbtxt"]
    unread = [stem, f"{stem}.obj-file.o"] if keeps_all else []
    script = COMPILES + (
        f"os.mkdir(f'{{folder}}/{stem}'); dump('{stem}/module.mlir'); dump('{stem}.obj-file.o'); dump('notes')\n"
        f"dump('{stem}.{read[0]}', ''); dump('{stem}.{read[2]}', '')"
    )
    ran = finished(command(script, *flags))
    [folder] = tmp_path.glob("hlo-lsp-*")
    expected = [*unread, *(f"{stem}.{suffix}" for suffix in read), "notes", "program.stderr", "run.json"]
    assert names_in(folder) == sorted(expected) and " KiB); to read this again" in ran.stderr


def test_two_processes_keep_their_dumps(tmp_path):
    ran = finished(command(COMPILES * 2, "--dump=dump"))
    assert len(list(tmp_path.glob("dump/*.module_0000.*"))) == 2 and "largest of 2 modules" in ran.stderr


def test_nothing_runs_with_a_folder_that_is_in_use(run, tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "notes").write_text("mine")
    found = run("run", "--dump", "used", "--", "touch", "ran")
    assert found.status == 2 and "not an empty folder" in found.err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes", "used"]


def test_nothing_runs_with_a_folder_that_cannot_be_written(run, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("hlo_lsp.cli.run.folder.save_record", refuse)
    found = run("run", "--dump", "dump", "--", "touch", "ran")
    assert found.status == 2 and "cannot write to dump: Read-only file system" in found.err
    assert names_in(tmp_path) == ["dump"]


def test_dumps_that_could_not_be_written_are_the_one_cause_given():
    logged = "E0101 dump.cc:1] Could not write XLA debug data to d/m.txt: UNKNOWN: d/m.txt; No space left on device"
    ran = finished(command(f"import sys; print({logged!r}, file=sys.stderr)"))
    assert "XLA could not write every dump (No space left on device)" in ran.stderr
    assert "compiled nothing" not in ran.stderr


def test_a_missing_command_leaves_nothing(tmp_path):
    ran = finished([*HLO_LSP, "run", "no-such-command"])
    assert (ran.returncode, ran.stderr) == (127, "hlo-lsp: cannot run no-such-command: there is no such command\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("number", "words"), [(signal.SIGKILL, "killed (SIGKILL)"), (signal.SIGINT, "interrupted")])
def test_run_explains_and_then_dies_as_the_program_did(number, words):
    ran = finished(
        command(COMPILES + f"import signal; signal.signal(2, signal.SIG_DFL); os.kill(os.getpid(), {number:d})")
    )
    assert ran.returncode == -number and words in ran.stderr and "jit_f is valid" in ran.stderr


def test_a_message_is_explained_without_dumps():
    ran = finished(command("raise ValueError('RESOURCE_EXHAUSTED: Out of memory allocating 4398046511104 bytes.')"))
    assert "a request for 4 TiB failed" in ran.stderr and "compiled nothing" in ran.stderr


def test_only_the_end_of_long_output_is_kept(tmp_path):
    ran = finished(
        command(
            "import os; [os.write(2, b'.' * 999 + b'\\n') for _ in range(3000)]; os.write(2, b'\\0end')", "--dump=dump"
        )
    )
    kept = (tmp_path / "dump" / "program.stderr").read_text()
    assert len(ran.stderr) > 3_000_000 > 2 * len(kept) and "\nend\n" in kept


def test_a_log_file_is_the_programs_own_and_only_its_part_is_kept(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with open("log", "a") as log:
        subprocess.run(command("import os, sys; sys.exit(f'inode {os.fstat(2).st_ino}')", "--dump=dump"), stderr=log)
    inode = (tmp_path / "log").stat().st_ino
    assert (tmp_path / "dump" / "program.stderr").read_text() == f"inode {inode}\n\nhlo-lsp run: status 1\n"


def test_a_worker_is_not_waited_for_and_goes_on_writing():
    script = "import os, sys\nif not os.fork(): sys.exit(input())"
    with subprocess.Popen(command(script), stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait(60) == 0
        process.stdin.write(b"still here\n")
        process.stdin.close()
        assert process.stderr.read().endswith(b"still here\n")


def test_a_slow_reader_gets_everything_in_order():
    script = "import os\nfor n in range(50_000): os.write(1 + n % 2, b'%d' % (n % 2) * 2)\nopen('ended', 'w')"
    with subprocess.Popen(command(script), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0) as process:
        first = b""
        while not os.path.exists("ended"):
            first += process.stdout.read(100)
            time.sleep(0.001)
        assert (first + process.stdout.read()).startswith(b"0011" * 25_000 + b"\nhlo-lsp: ")


def test_a_program_learns_that_its_reader_has_gone():
    with subprocess.Popen([*HLO_LSP, "run", "yes"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.readline()
    assert process.returncode == -signal.SIGPIPE


@pytest.mark.parametrize("leaves_group", [False, True])
def test_each_signal_arrives_once_whoever_it_was_sent_to(leaves_group):
    script = "import os; os.setpgid(0, 0)" + COUNTS_SIGNALS if leaves_group else COUNTS_SIGNALS
    with subprocess.Popen(command(script), **PIPES, start_new_session=True, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        for send, number in (os.kill, signal.SIGINT), (os.killpg, signal.SIGTERM), (os.killpg, signal.SIGINT):
            send(process.pid, number)
            assert process.stdout.readline() == f"{number.name}\n"
        process.send_signal(signal.SIGUSR2)
        assert process.stdout.read() == "" and process.wait(60) == 0


def test_killing_run_kills_the_program():
    with subprocess.Popen(command(COUNTS_SIGNALS), **PIPES, start_new_session=True) as process:
        process.stdout.readline()
        os.kill(process.pid, signal.SIGINT)  # Its arrival shows that the relay has started.
        process.stdout.readline()
        process.kill()
        assert process.communicate(timeout=60) == (b"", b"")


class Terminal:
    """Runs a command as a shell with job control does."""

    def __init__(self, script, afterwards=""):
        import termios

        self.fd, theirs = os.openpty()
        termios.tcsetwinsize(self.fd, (30, 77))
        login = "import os, sys; os.login_tty(0); os.execvp('bash', ['bash', '-mc', sys.argv[1]])"
        line = f"{shlex.join(command(script))}; echo status $?; {afterwards}"
        self.process = subprocess.Popen([sys.executable, "-S", "-c", login, line], stdin=theirs)
        os.close(theirs)
        self.unread = b""

    def until(self, words):
        """Returns what is shown up to the end of these words."""
        while words not in self.unread:
            assert select.select([self.fd], [], [], 60)[0], self.unread
            self.unread += os.read(self.fd, 9999)
        shown, _, self.unread = self.unread.partition(words)
        return shown + words

    def type(self, keys):
        os.write(self.fd, keys)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.fd)
        self.process.wait(60)


def test_a_terminal_keeps_its_size_its_order_and_its_input():
    import termios

    script = (
        "import os, signal\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])\n"
        "for n in range(40): os.write(1 + n % 2, b'%d\\n' % (n % 2))\n"
        "print(os.get_terminal_size(2).columns, flush=True)\n"
        "while os.get_terminal_size(2).columns != 99: signal.sigwait([signal.SIGWINCH])\n"
        "print('read', input())"
    )
    with Terminal(script) as terminal:
        assert terminal.until(b"77\r\n") == b"0\r\n1\r\n" * 20 + b"77\r\n"
        termios.tcsetwinsize(terminal.fd, (30, 99))
        terminal.type(b"typed\n")
        assert b"read typed" in terminal.until(b"status 0")


@pytest.mark.parametrize("keyboard", [0, 2], ids=["curses", "less"])
def test_a_program_that_sets_the_modes_of_its_output_gets_keys(keyboard):
    import termios

    script = (
        "import os, termios, tty\n"
        "modes = termios.tcgetattr(2); tty.setcbreak(2); print('more?', flush=True)\n"
        f"print(os.read({keyboard}, 1)); termios.tcsetattr(2, termios.TCSANOW, modes)"
    )
    with Terminal(script, afterwards="read") as terminal:
        terminal.until(b"more?\r\n")
        terminal.type(b"q")
        assert terminal.until(b"status 0").startswith(b"b'q'\r\n")
        assert termios.tcgetattr(terminal.fd)[3] & termios.ICANON


def test_ctrl_z_stops_the_job_and_ctrl_c_arrives_once():
    script = "import os; print(os.getppid(), 'is run')" + COUNTS_SIGNALS
    with Terminal(script, afterwards="fg >/dev/null; echo then $?") as terminal:
        run = int(terminal.until(b"ready").split()[0])
        terminal.type(b"\x1a")
        terminal.until(b"status %d" % (128 + signal.SIGTSTP))
        os.kill(run, signal.SIGINT)
        terminal.until(b"SIGINT")
        terminal.type(b"\x03")
        terminal.until(b"SIGINT")
        os.kill(run, signal.SIGUSR2)
        assert b"SIGINT" not in terminal.until(b"then 0")


def test_the_final_dump_keeps_the_time_at_which_compiling_ended(tmp_path):
    files = {
        "module_0000.jit_f.cpu_after_optimizations.txt": 10,
        "module_0000.jit_f.obj-file.o": 30,
        "module_0001.o": 50,
    }
    for name, seconds in files.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (seconds, seconds))
    remove_unread(tmp_path)
    assert [path.stat().st_mtime for path in tmp_path.iterdir()] == [30]
