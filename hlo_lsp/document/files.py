"""Reads and writes files for the commands that work from disk."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.errors import NoAnswer

_HEAD = 4096


class UnreadableFile(Exception):
    """A file could not be read. The message names the file and the cause."""

    def __init__(self, path: object, cause: object) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        return "cannot read {}: {}".format(*self.args)


class NotText(UnreadableFile):
    pass


class Content(NamedTuple):
    """What a file holds, or standard input."""

    data: bytes
    path: str


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def read_bytes(path: Path, unless: Callable[[bytes, str], object] | None = None) -> bytes:
    """Returns a file's bytes, unpacked if it is named .gz. A binary file is refused, unless the function `unless`
    accepts its first bytes and its name.
    """
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            head = file.read(_HEAD)
            if not (unless and unless(head, path.name)):
                decode(head, str(path))  # A vast binary file is refused before it is read.
            return head + file.read()
    except gzip.BadGzipFile as error:
        raise NotText(path, "it is named .gz, but is not compressed with gzip, or is damaged") from error
    except (EOFError, zlib.error) as error:
        raise UnreadableFile(path, "its compressed data is cut off or damaged") from error
    except OSError as error:
        raise UnreadableFile(path, error.strerror or error) from error


def stdin_bytes() -> bytes:
    return sys.stdin.buffer.read() if sys.stdin else b""


def decode(data: bytes, name: str, errors: str = "surrogateescape") -> str:
    """Returns the text. By default, a byte that is not UTF-8 becomes one character, from which it can be recovered."""
    if name.endswith((".pb", ".pb.gz")) or b"\0" in data:
        advice = "unpack it or name a gzip file .gz, or save UTF-16 as UTF-8"
        converting = "hlo-lsp convert prints a proto or StableHLO's bytecode as HLO text"
        raise NotText(name, f"it is binary, not UTF-8 text; {advice}; {converting}")
    return data.decode("utf-8-sig", errors)


def replace_file(path: Path, data: bytes) -> None:
    """Replaces a file's content wholly or not at all. A symbolic link stays one, and the file keeps its mode, its
    compression and if it can its owner.
    """
    target = path.resolve()
    if not (target.is_file() and os.access(target, os.W_OK)):
        raise NoAnswer(f"cannot write {path}: it is read-only, or no regular file")
    try:
        with tempfile.TemporaryDirectory(prefix=".hlo-lsp-", dir=target.parent) as folder:
            with (draft := Path(folder, "draft")).open("wb") as file:
                file.write(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
                file.flush()
                os.fsync(file.fileno())
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise NoAnswer(f"cannot write {path}: {error.strerror or error}") from error


def size_of(path: str | os.PathLike[str]) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0
