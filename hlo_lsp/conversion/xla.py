"""Has XLA convert, in a child process: it aborts on some input, and its jaxlib may belong to another Python."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.conversion import child
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.text.wording import shorten

_VARIABLE = "HLO_LSP_JAX_PYTHON"
_REMEDY = f"name a Python that has it in {_VARIABLE} (in an editor, in the setting jaxPython)"
_SECONDS_BETWEEN_CHECKPOINTS = 0.05
_LONGEST_COMPLAINT = 600


def hlo_of_protos(protos: Sequence[bytes], settings: Settings | None = None) -> list[str]:
    """The text of each `HloModuleProto`, `HloProto` or `HloSnapshot`. Raises `NoAnswer` if one cannot be had."""
    return _converted([_module_in(proto) for proto in protos], ".pb", settings) if protos else []


def hlo_of_stablehlo(module: bytes, settings: Settings | None = None) -> str:
    """From text or bytecode."""
    return _converted([module], ".mlir", settings)[0]


def _module_in(proto: bytes) -> bytes:
    """A snapshot's first field is an `HloProto`, whose first is the module, whose first is its name."""
    from google.protobuf.message import DecodeError
    from google.protobuf.wrappers_pb2 import BytesValue  # Any message, as far as its first field goes.

    with suppress(DecodeError):  # XLA will say so.
        for _ in range(2):
            # That is the tag of a first field, and no name starts with it.
            if (first := BytesValue.FromString(proto).value).startswith(b"\n"):
                proto = first
    return proto


def _converted(modules: Sequence[bytes], suffix: str, settings: Settings | None) -> list[str]:
    python = (settings and settings.jax_python) or os.environ.get(_VARIABLE) or sys.executable
    with tempfile.TemporaryDirectory(prefix="hlo-lsp-") as name:
        folder = Path(name)
        files = [folder / f"{number}{suffix}" for number in range(len(modules))]
        for file, module in zip(files, modules, strict=True):
            file.write_bytes(module)
        status = _run(python, [file.name for file in files], folder)
        with suppress(FileNotFoundError):
            if status == 0:
                return [_read(file.with_suffix(".hlo")) for file in files]
        raise NoAnswer(_failure(python, status, folder))


def _run(python: str, arguments: list[str], folder: Path) -> int:
    """In a folder of its own, so that nothing is imported from the user's, and no core dump is left there."""
    if not (program := shutil.which(os.path.expanduser(python))):
        raise NoAnswer(f"converting needs jaxlib, but there is no program {python}; {_REMEDY}")
    command = [os.path.abspath(program), child.__file__, *arguments]
    with (folder / "log").open("wb") as log:
        try:
            process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        except OSError as error:
            raise NoAnswer(f"converting needs jaxlib, but {python} cannot be run: {error.strerror}") from error
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_SECONDS_BETWEEN_CHECKPOINTS)
            checkpoint()
    finally:
        process.kill()
        process.wait()


def _failure(python: str, status: int, folder: Path) -> str:
    if status == child.NO_JAXLIB:
        return f'converting needs jaxlib, which {python} lacks: pip install "hlo-lsp[convert]", or {_REMEDY}'
    if (complaint := folder / child.COMPLAINT).exists():
        reason = shorten(" ".join(_read(complaint).split()), _LONGEST_COMPLAINT)
        if status == child.OTHER_JAXLIB:
            return f"the jaxlib of {python} is not one that hlo-lsp can use ({reason}); it takes 0.10 or later"
        return f"XLA cannot convert it: {reason}"
    last_words = shorten(" ".join(_read(folder / "log").split()), _LONGEST_COMPLAINT)
    return f"{python} ended with status {status} before XLA had converted it: {last_words or 'it gave no reason'}"


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="replace")
