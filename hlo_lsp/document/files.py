"""Reads files for the commands that work from disk."""

import gzip
import os
import zlib
from pathlib import Path

_HEAD = 4096


class UnreadableFile(Exception):
    """Its message names the file and the cause."""

    def __init__(self, path: object, cause: object) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        return "cannot read {}: {}".format(*self.args)


class NotText(UnreadableFile):
    pass


def read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            head = file.read(_HEAD)
            decode(head, str(path))  # A vast binary file is refused before it is read.
            return decode(head + file.read(), str(path))
    except gzip.BadGzipFile as error:
        raise NotText(path, "it is named .gz, but is not compressed with gzip, or is damaged") from error
    except (EOFError, zlib.error) as error:
        raise UnreadableFile(path, "its compressed data is cut off or damaged") from error
    except OSError as error:
        raise UnreadableFile(path, error.strerror or error) from error


def decode(data: bytes, name: str) -> str:
    """A stray byte in a log or a comment costs only its own character."""
    if name.endswith((".pb", ".pb.gz")) or b"\0" in data:
        advice = "unpack it or name a gzip file .gz, save UTF-16 as UTF-8, or for protos use --xla_dump_hlo_as_text"
        raise NotText(name, f"it is binary, not UTF-8 text; {advice}")
    return data.decode("utf-8-sig", "replace")


def size_of(path: str | os.PathLike[str]) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0
