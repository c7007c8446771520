"""Reads files for the commands that work from disk."""

from pathlib import Path


class UnreadableFile(Exception):
    """Its message names the cause."""


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UnreadableFile(error.strerror or str(error)) from error


def decode(data: bytes) -> str:
    advice = (
        "HLO text is UTF-8: unpack a compressed file first, and dump with --xla_dump_hlo_as_text in place of protos"
    )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UnreadableFile(f"not text (byte {error.start} is not UTF-8). {advice}") from error
    if "\0" in text:
        raise UnreadableFile(f"not text (it holds a NUL byte). {advice}")
    return text
