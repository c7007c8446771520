"""Picks modules and excerpts out of the text around them: messages, logs and what tools print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hlo_lsp.text.regions.blanking import Region, apart, keeping
from hlo_lsp.text.regions.line_kinds import (
    OPERATION,
    Kind,
    is_misspelt_header,
    is_prose,
    kind_of,
    name_on,
    significant,
    start_after_message,
)
from hlo_lsp.text.regions.logs import Stream, streams

_COMPUTATIONS = (Kind.ENTRY, Kind.COMPUTATION)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|, (?=[\w\-]+=)|[^\w]')


def regions_in_prose(lines: list[str]) -> list[Region]:
    passages = (passage for stream in streams(lines) for passage in _passages(stream))
    return apart(passage.region() for passage in passages if passage.has_instruction)


@dataclass
class _Passage:
    """HLO that belongs together, as far as it has been read."""

    lines: Stream = field(default_factory=dict)
    last: int = 0
    """The last line that is surely part of it. Doubtful lines count only if such a line follows."""
    margin: int = 0
    """The indentation of the latest computation's header."""
    kinds: set[Kind] = field(default_factory=set)
    names: set[str | None] = field(default_factory=set)
    has_instruction: bool = False
    in_computation: bool = False
    in_string: bool = False
    is_interrupted: bool = False

    def takes(self, kind: Kind, line: str) -> bool:
        if kind is Kind.HEADER:
            return False
        if self.in_computation:
            return True
        is_bare = self.kinds <= {Kind.INSTRUCTION, Kind.ELISION}
        if kind in (*_COMPUTATIONS, Kind.TABLE):
            is_complete = Kind.ENTRY in self.kinds or name_on(line) in self.names
            return not is_bare and not (is_complete and (self.is_interrupted or Kind.HEADER not in self.kinds))
        return not self.is_interrupted and not (is_bare and name_on(line) in self.names)

    def add(self, number: int, line: str, kind: Kind) -> None:
        self.lines[number], self.last, self.is_interrupted = line, number, False
        if kind is not Kind.HEADER and not self.in_computation and (name := name_on(line)):
            self.names.add(name)
        self.kinds.add(kind)
        if kind in _COMPUTATIONS:
            self.margin = _indent(line)
            self.in_computation = line.count("{") > line.count("}") or "{" not in line
        elif kind is Kind.END:
            self.in_computation = False
        self.has_instruction = self.has_instruction or kind is Kind.INSTRUCTION or bool(OPERATION.search(line))

    def add_doubtful(self, number: int, line: str) -> None:
        """A typo, the rest of a long statement, or the first line of what follows."""
        if self.is_interrupted and not self.in_computation and Kind.HEADER not in self.kinds:
            return
        continues = self.lines.get(self.last, "").rstrip().endswith((",", "(")) or line.lstrip().startswith(",")
        self.lines[number] = line
        self.in_string ^= line.strip() == '"' and not self.has_instruction
        if continues and number == self.last + 1:
            self.last = number

    def region(self) -> Region:
        first = next(iter(self.lines))
        return Region(first, [self.lines.get(number, "") for number in range(first, self.last + 1)])


def _passages(stream: Stream) -> Iterator[_Passage]:
    passage: _Passage | None = None
    comments: Stream = {}
    code = dict(significant(stream.values()))
    for index, (number, line) in enumerate(stream.items()):
        if passage and number - 1 not in stream:
            passage.is_interrupted = True
        if index not in code:
            comments[number] = line
            continue
        above, comments = comments, {}
        kind = kind_of(line) or (Kind.HEADER if is_misspelt_header(line) else None)
        if passage and passage.in_string:
            kind = None
        elif not kind and (start := _start_in_message(line, passage)):
            line = keeping(line, start)
            if (kind := kind_of(line)) is Kind.INSTRUCTION:
                yield from _quoted_instruction(number, line)
                kind, line = None, ""
            if passage:
                passage.is_interrupted = True

        if kind and passage and passage.takes(kind, line):
            passage.lines |= above
            passage.add(number, line, kind)
        elif kind and kind not in (Kind.END, Kind.ELISION):
            if passage:
                yield passage
            passage = _Passage({at: text for at, text in above.items() if "hlo-lsp:" in text})
            passage.add(number, line, kind)
        elif passage and _is_aside(line, passage):
            passage.is_interrupted = True
        elif passage:
            passage.add_doubtful(number, line)
    if passage:
        yield passage


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_within(line: str, passage: _Passage | None) -> bool:
    """What is indented inside a computation is meant as HLO, however it reads."""
    if passage is None:
        return False
    return passage.in_string or (passage.in_computation and _indent(line) not in (0, passage.margin))


def _is_aside(line: str, passage: _Passage) -> bool:
    if _is_within(line, passage):
        return False
    if passage.in_computation:
        is_body_indented = _indent(passage.lines[passage.last]) != passage.margin
        return is_prose(line) or (is_body_indented and not any(sign in line for sign in '{}"') and " = " not in line)
    return not line or is_prose(line) or (passage.is_interrupted and "{" not in line)


def _start_in_message(line: str, passage: _Passage | None) -> int | None:
    start = start_after_message(line)
    if start and passage and not passage.is_interrupted and not is_prose(line) and not passage.kinds & {Kind.ENTRY}:
        return None  # A stray word in the midst of a module, such as a misspelt ENTRY.
    return None if _is_within(line, passage) else start


def _quoted_instruction(number: int, line: str) -> Iterator[_Passage]:
    """A message may go on after the instruction that it quotes. One that is cut short is passed over."""
    operation = OPERATION.search(line)
    depth, end = 0, len(line)
    for token in _TOKEN.finditer(line, operation.end() - 1 if operation else end):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0 or (depth == 0 and token[0] in ",;:'`\" " and not line.startswith(" {", token.start())):
            depth, end = 0, token.start()
            break
    if operation and depth == 0:
        passage = _Passage()
        passage.add(number, line[:end].rstrip("."), Kind.INSTRUCTION)
        yield passage
