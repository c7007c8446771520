"""Reads files for the commands that work from disk."""

import codecs
from pathlib import Path

_PACKED = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zXZ\0": "xz",
    b"BZh9": "bzip2",
}
_HEAD = 4096
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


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
        with path.open("rb") as file:
            head = file.read(_HEAD)
            decode(head, str(path))  # A vast binary file is refused before it is read.
            return decode(head + file.read(), str(path))
    except OSError as error:
        raise UnreadableFile(path, error.strerror or error) from error


def decode(data: bytes, name: str) -> str:
    """A stray byte in a log or a comment costs only its own character."""
    if packing := next((kind for magic, kind in _PACKED.items() if data.startswith(magic)), None):
        raise NotText(name, f"it is compressed with {packing}; unpack it first")
    if data.startswith(_UTF_16):  # As PowerShell saves output.
        return data.decode("utf-16", "replace")
    if name.endswith(".pb") or b"\0" in data:
        raise NotText(name, "it is binary, not HLO text; in place of protos, dump with --xla_dump_hlo_as_text")
    return data.decode("utf-8-sig", "replace")
