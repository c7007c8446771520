"""Regular expressions whose compiled form is kept on disk: compiling them takes longer than checking a small module."""

import _sre  # type: ignore[import-not-found]
import marshal
import os
import re
import sys
from contextlib import suppress
from zlib import crc32

from platformdirs import user_cache_path

from hlo_lsp import __version__

_LONGEST = 1 << 20
_Key = tuple[str, int]


def cache_file(topic: str, content: str) -> str | None:
    """In the user's cache folder, if there can be one. Another content, or another Python, gets another file."""
    folder = user_cache_path("hlo-lsp", appauthor=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return str(folder / f"{topic}-{crc32((content + sys.version).encode()):08x}")


def _stored(file: str | None) -> dict[_Key, bytes]:
    """A damaged file is deleted, since what is appended to it could never be read."""
    programs: dict[_Key, bytes] = {}
    with suppress(OSError), open(file or "", "rb") as records:
        while head := records.read(8):
            record = records.read(int.from_bytes(head[:4]) % _LONGEST)
            if head != _head(record):
                os.remove(records.name)
                break
            programs.update([marshal.loads(record)])
    return programs


def _head(record: bytes) -> bytes:
    return len(record).to_bytes(4) + crc32(record).to_bytes(4)


_FILE = cache_file("patterns", __version__)
_PROGRAMS = _stored(_FILE)


def regex(expression: str, flags: int = re.NOFLAG) -> re.Pattern[str]:
    """As `re.compile`, for the project's own expressions. Never for one that is made of a document's text."""
    key = expression, int(flags)
    try:
        pattern: re.Pattern[str] = _sre.compile(expression, *marshal.loads(_PROGRAMS.get(key) or _program(key)))
    except Exception:  # `re` has no public way to keep a compiled pattern, and the private one may change.
        return re.compile(expression, flags)
    return pattern


def _program(key: _Key) -> bytes:
    """What `re.compile` hands to its engine."""
    tree = re._parser.parse(*key)  # noqa: SLF001
    code, groups = re._compiler._code(tree, key[1]), tree.state  # type: ignore[attr-defined]  # noqa: SLF001
    names = {number: name for name, number in groups.groupdict.items()}
    by_number = tuple(map(names.get, range(groups.groups)))
    _PROGRAMS[key] = marshal.dumps(
        (int(groups.flags), [*map(int, code)], groups.groups - 1, groups.groupdict, by_number)
    )
    record = marshal.dumps((key, _PROGRAMS[key]))
    with suppress(OSError), open(_FILE or "", "ab", buffering=0) as records:
        records.write(_head(record) + record)
    return _PROGRAMS[key]
