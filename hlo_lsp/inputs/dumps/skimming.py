"""Tells whose function a dump is of. A run has thousands of dumps, so the text is searched and not parsed."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import takewhile
from typing import NamedTuple

from hlo_lsp.analysis.provenance.sources import Frame, is_in_library
from hlo_lsp.frameworks.catalog import function_behind
from hlo_lsp.frameworks.framework import Functions

_HEADER = re.compile(r"HloModule ([\w.\-]+)")
_TABLES = re.compile(
    r"\nFileNames\s(.*?)\nFunctionNames\s(.*?)\nFileLocations\s(.*?)\nStackFrames\s*((?:\d+ \{.*?\}\s*)*)", re.DOTALL
)
_NAME = re.compile(r'(\d+) "(.*)"')
_LOCATION = re.compile(r"(\d+) \{file_name_id=(\d+) function_name_id=(\d+) line=(\d{1,9})([^}]*)")
_FRAME = re.compile(r"(\d{1,9}) \{file_location_id=(\d+) parent_frame_id=(\d{1,9})")
_LINE = re.compile(r'source_file="([^"]*)" source_line=(\d{1,9})')
_OPERATION = re.compile(r'op_type="(?!xla__|prim__)([^"]*)"')
_OPCODE = re.compile(r" ([a-z][a-z\-]*)\(")
_SIGNATURE = re.compile(r"\nENTRY \S+ (.*)")
_STACK_FRAME_ID = re.compile(r" ?stack_frame_id=\d+")
_OP_NAME = re.compile(r'op_name="[^"]*"')
_OUTERMOST = ("<module>", "_run_module_as_main", "Thread._bootstrap")


class Call(NamedTuple):
    frame: Frame
    columns: str
    """The columns tell the calls on one line apart."""


class Skimmed(NamedTuple):
    name: str = ""
    """The name is that of the function, without what the framework has added."""
    function: Hashable = None
    """The compilations of one function of the user's have the same value here, and all other modules have None."""
    calls: Sequence[Call] = ()
    """These calls led to the compilation, the outermost first. Where a dump has no stacks, it is one of its lines."""
    is_helper: bool = False
    """The framework has made it for an operation that ran eagerly. It is False where the dump does not tell."""
    is_derivative: bool = False
    is_control_flow: bool = False


def skim(text: str) -> Skimmed:
    header = _HEADER.search(text)
    if not (header and (named := function_behind(header[1]))):
        return Skimmed()
    name, ways = named
    if ways.helpers.fullmatch(name):
        return Skimmed(name, is_helper=True)
    tables = _TABLES.search(text) if ways.fewest_operations is None else None
    skimmed = _by_stacks(name, ways, tables) if tables else _by_lines(name, ways, text)
    is_derivative = skimmed.is_helper and ways.eager_derivative.match(signature_in(text))
    return skimmed._replace(is_derivative=True) if is_derivative else skimmed


def signature_in(text: str) -> str:
    """Returns the parameters and the result of the entry computation, as its header gives them."""
    return found[1].rstrip() if (found := _SIGNATURE.search(text)) else ""


def code_in(text: str) -> str:
    """Returns the computations, without the names and numbers that differ from one trace to the next."""
    header, tables = _HEADER.search(text), _TABLES.search(text)
    code = text[tables.end() :] if tables else text.partition("\n")[2]
    return _OP_NAME.sub("", _STACK_FRAME_ID.sub("", code.replace(header[1], "") if header else code))


def _by_stacks(name: str, ways: Functions, tables: re.Match[str]) -> Skimmed:
    """All of an eager operation has one stack. A function has several, or is named in its own."""
    files, functions = dict(_NAME.findall(tables[1])), dict(_NAME.findall(tables[2]))
    locations = {
        number: Call(Frame(files.get(file, "").replace("\\\\", "\\"), int(line), functions.get(function, "")), columns)
        for number, file, function, line, columns in _LOCATION.findall(tables[3])
    }
    callees = defaultdict[int, list[tuple[int, Call]]](list)
    for number, location, parent in _FRAME.findall(tables[4]):
        if location in locations:
            callees[int(parent) - 1].append((int(number), locations[location]))  # XLA prints the parent plus one.
    # What is traced inside a loop or a nested function lacks the outer frames, and so has a root of its own.
    roots = callees.pop(0, [])
    whole = [(number, call) for number, call in roots if call.frame.function in _OUTERMOST]
    shared, inner = [], whole[:1] or roots
    while len(inner) == 1:
        shared.append(inner[0][1])
        inner = callees.pop(inner[0][0], [])

    if ways.control_flow.fullmatch(name):
        is_users = bool(shared) and not any(is_in_library(call.frame.file) for call in shared)
        return Skimmed(name, (name, *shared) if is_users else None, shared, not is_users, is_control_flow=True)
    calls = [*shared, *(call for _, call in inner[:1])]
    same_named = [place for place, call in enumerate(calls) if _is_called(call.frame, name)]
    users = [place for place in same_named if not is_in_library(calls[place].frame.file)]
    if inner and not users and any(ways.helper_files.search(call.frame.file) for call in calls[-1:]):
        return Skimmed(name, None, shared, is_helper=True)
    if users:
        own = calls[users[-1]]
        file, _, function = own.frame
        outside = list(takewhile(lambda call: (call.frame.file, call.frame.function) != (file, function), calls))
        return Skimmed(function.rpartition(".")[2], own if function.endswith("<lambda>") else (file, function), outside)
    if inner or len(roots) > 1:
        return Skimmed(name, (name, frozenset(functions.values()) - {call.frame.function for call in shared}), shared)
    # A stack that was cut short may have lost the function's own frame.
    return Skimmed(name, None, shared, is_helper=bool(whole))


def _is_called(frame: Frame, name: str) -> bool:
    """Tells whether XLA would spell the name of the frame's function so, as it spells `<lambda>` `_lambda`."""
    return re.sub(r"\W", "_", frame.function.rpartition(".")[2], flags=re.ASCII).rstrip("_") == name.rstrip("_")


def _by_lines(name: str, ways: Functions, text: str) -> Skimmed:
    """Without stacks, a function is known by the user's lines in it, or else by its kinds of operation."""
    lines = Counter(_LINE.findall(text))
    users = [Frame(file, int(line)) for (file, line), _ in lines.most_common() if not is_in_library(file)]
    operations = frozenset(_OPERATION.findall(text) or _OPCODE.findall(text))
    if ways.fewest_operations is None and len(lines) < 2:
        return Skimmed(name)
    if not users and len(operations) < (ways.fewest_operations or 0):
        return Skimmed(name, is_helper=True)
    return Skimmed(name, (name, frozenset(users) or operations), [Call(frame, "") for frame in users[:1]])
