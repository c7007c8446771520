"""Lines of Python in words, as short as still tells the file."""

import os
import re
from contextlib import suppress

from hlo_lsp.analysis.provenance.sources import Frame, Source, is_in_library, path_in_library
from hlo_lsp.text.wording import shorten

_SHORT_PATH = 40
_LONGEST = 300


def relative_path(file: str) -> str:
    """Returns the path from the current folder, if the file lies within that."""
    with suppress(OSError):
        return file.removeprefix(os.getcwd() + os.sep)
    return file


def short_path(file: str) -> str:
    """Returns the path from a package's name or from the current folder, or else the last two parts of a long one."""
    if inside := path_in_library(file):
        return inside
    if (relative := relative_path(file)) != file:
        return relative
    parts = re.split(r"[/\\]", file)
    return "/".join(["...", *parts[-2:]]) if len(file) > _SHORT_PATH and len(parts) > 3 else file


def frame_text(frame: Frame) -> str:
    return shorten(str(frame._replace(file=short_path(frame.file))), _LONGEST)


def scope_text(scope: str, length: int = _LONGEST) -> str:
    """Cuts a long scope at its start, since the innermost names say the most."""
    return scope if len(scope) <= length else "…" + scope[1 - length :]


def source_text(source: Source, scope: str) -> str:
    """Returns the user's line of Python; or else the scope, a library's line, or the name of the operation."""
    frame = source.frame
    if frame and not (scope and is_in_library(frame.file)):
        return frame_text(frame)
    is_argument = "/" not in source.op_name
    return scope_text(source.op_name if is_argument and source.op_name else scope or source.op_name)


def source_with_scope(source: Source, scope: str) -> str:
    """Returns words such as `model.py:12 in attend (encoder/attention)`."""
    if source.frame and scope:
        return f"{frame_text(source.frame)} ({scope_text(scope)})"
    return source_text(source, scope)
