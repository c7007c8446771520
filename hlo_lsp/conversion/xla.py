"""Has XLA convert, in a child process: it aborts on some input, and its jaxlib may belong to another Python."""

import os
import re
import shutil
import sys
import tempfile
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.conversion import child
from hlo_lsp.conversion.formats import Format
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.text.patterns import regex
from hlo_lsp.text.wording import shorten

_VARIABLE = "HLO_LSP_JAX_PYTHON"
_REMEDY = f"name a Python that has it in {_VARIABLE} or the editor's setting hlo.jaxPython"
_SECONDS_BETWEEN_CHECKPOINTS = 0.05
_LONGEST_COMPLAINT = 600
# XLA calls the MLIR text `-`. An operation without a location gets its line in there, which is no line of Python.
_LINE_OF_MLIR = regex(r', metadata=\{source_file="-"[\w =]*\}| source_file="-"(?: source_\w+=\d+)*')


class Convertible(NamedTuple):
    name: str
    """For messages."""
    data: bytes
    format: Format


def hlo_of_protos(protos: Sequence[bytes], settings: Settings | None = None) -> list[str]:
    return hlo_of([Convertible("a module's proto", proto, Format.PROTO) for proto in protos], settings)


def hlo_of(modules: Sequence[Convertible], settings: Settings | None = None) -> list[str]:
    """The text of each, from one child. Raises `NoAnswer` if any cannot be had."""
    if not modules:
        return []
    python = (settings and settings.jax_python) or os.environ.get(_VARIABLE) or sys.executable
    with tempfile.TemporaryDirectory(prefix="hlo-lsp-") as folder:
        files = [Path(folder, f"{number}{module.format.value}") for number, module in enumerate(modules)]
        for file, module in zip(files, modules, strict=True):
            is_proto = module.format is Format.PROTO
            file.write_bytes(_module_in(module.data) if is_proto else module.data.removeprefix(BOM_UTF8))
        status = _run(python, [file.name for file in files], Path(folder))
        texts = []
        for file, module in zip(files, modules, strict=True):
            if not (result := file.with_suffix(child.RESULT)).exists():
                raise NoAnswer(_failure(module.name, python, status, Path(folder)))
            texts.append(_LINE_OF_MLIR.sub("", _read(result)))
        return texts


def _module_in(proto: bytes) -> bytes:
    """The first field of an `HloSnapshot` is an `HloProto`, whose first is the module, whose first is its name."""
    from google.protobuf.message import DecodeError
    from google.protobuf.wrappers_pb2 import BytesValue  # Any message, as far as its first field goes.

    with suppress(DecodeError):  # XLA will say so.
        for _ in range(2):
            # That is the tag of a first field, and no name starts with it.
            if (first := BytesValue.FromString(proto).value).startswith(b"\n"):
                proto = first
    return proto


def _run(python: str, arguments: list[str], folder: Path) -> int:
    """In a folder of its own, so that nothing is imported from the user's, and no core dump is left there."""
    import subprocess  # A command on HLO text starts sooner without it.

    if not (program := shutil.which(os.path.expanduser(python))):
        raise NoAnswer(f"converting needs jaxlib, but there is no program {python}; {_REMEDY}")
    command = [os.path.abspath(program), os.path.abspath(child.__file__), *arguments]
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


def _failure(name: str, python: str, status: int, folder: Path) -> str:
    if status == child.NO_JAXLIB:
        return f"converting {name} needs jaxlib, which {python} lacks: pip install jaxlib, or {_REMEDY}"
    has_complained = (folder / child.COMPLAINT).exists()
    words = " ".join(_read(folder / (child.COMPLAINT if has_complained else "log")).split())
    words = shorten(re.sub(r"(?<!\S)-:(\d+):(\d+):", r"line \1, column \2:", words), _LONGEST_COMPLAINT)
    if not has_complained:
        end = f"was stopped by signal {-status}" if status < 0 else f"ended with code {status}"
        return f"{python} {end} while XLA was to convert {name}: {words or 'it gave no reason'}"
    if status == child.OTHER_JAXLIB:
        return f"converting needs jaxlib 0.10 or later, and that of {python} does not serve: {words}"
    return f"XLA cannot convert {name}: {words}"


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="replace")
