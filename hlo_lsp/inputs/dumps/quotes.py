"""From one of XLA's errors to the instructions in a dump folder that it quotes."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hlo_lsp.inputs.dumps.dump_files import DumpFile, DumpLine
from hlo_lsp.inputs.dumps.folder import Dump, Reader
from hlo_lsp.inputs.dumps.history import Event, histories
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.ops.catalog import find_opcode
from hlo_lsp.syntax.statements import InstructionStatement
from hlo_lsp.text.names import BARE_NAME

_QUOTE = re.compile(
    rf"(?<![\w.\-])%?(?P<name>{BARE_NAME}) = (?P<shape>(?:[a-z]\w*\[|\()[^\n]{{0,5000}}? )??(?P<opcode>[a-z][a-z\-]*+)"
    r"\((?P<operands>[^\n]*)"
)
_MENTION = re.compile(rf"%({BARE_NAME})|(?<![\w./\-])([a-z_][\w\-]*+(?:\.\d++)++)(?![\w/])")
_MOST_QUOTES = 20


class QuotedInstruction(NamedTuple):
    """Where a message gives only a name, the rest is empty."""

    name: str
    opcode: str = ""
    shape: str = ""
    rest: str = ""
    """This holds its operands and attributes, and whatever follows on the line."""


class QuoteMatch(NamedTuple):
    quote: QuotedInstruction
    module: str
    line: DumpLine
    """This line is in the last dump that fits the quote best."""
    events: list[Event]


def quotes_in(message: str) -> list[QuotedInstruction]:
    """Returns the whole instructions in a message; or where there are none, the names that it mentions."""
    quotes: dict[str, QuotedInstruction] = {}
    at = 0
    while len(quotes) < _MOST_QUOTES and (found := _QUOTE.search(message, at)):
        at = found.start("operands")
        if found["shape"] or found[0].startswith("%") or "." in found["name"]:  # Else it is a line of Python.
            quotes.setdefault(
                found["name"], QuotedInstruction(found["name"], found["opcode"], found["shape"] or "", found[4])
            )
    return list(quotes.values()) or mentions_in(message)


def mentions_in(text: str) -> list[QuotedInstruction]:
    names = dict.fromkeys((found[1] or found[2]).rstrip(".") for found in _MENTION.finditer(text))
    return list(map(QuotedInstruction, names))[:_MOST_QUOTES]


def named_by_kind(message: str, module: Module) -> list[Instruction]:
    """Returns the custom calls whose target the message names, or else the instructions of an opcode that it quotes."""
    line = message.partition("\n")[0]
    words = {word.rstrip(".") for word in re.findall(r"[\w$.\-]+", line)}
    calls = module.with_opcode("custom-call")
    named = [call for call in calls if call.attributes.get("custom_call_target", str) in words]
    return named or module.with_opcode(*filter(find_opcode, re.findall(r"`([a-z\-]+)`", line)))


def best_fits(
    quotes: list[QuotedInstruction], modules: Mapping[str, list[Dump]], read: Reader
) -> dict[QuotedInstruction, dict[str, tuple[int, Dump, int]]]:
    """Returns for each quote and module its best fit, the last dump with that fit, and the line's offset."""
    best: dict[QuotedInstruction, dict[str, tuple[int, Dump, int]]] = {quote: {} for quote in quotes}
    for module, dumps in modules.items():
        for file in (DumpFile(dump, read) for dump in dumps):
            for quote, line in ((each, found) for each in quotes for found in file.definitions(each.name)):
                if (fit := _fit(quote, line)) and fit >= best[quote].get(module, (0,))[0]:
                    best[quote][module] = fit, file.dump, line.offset
    return best


def find_quotes(quotes: list[QuotedInstruction], modules: dict[str, list[Dump]], read: Reader) -> Iterator[QuoteMatch]:
    """Many modules have an `%add.1`, so only those that fit a quote best count."""
    for quote, by_module in best_fits(quotes, modules, read).items():
        highest = max((fit for fit, _, _ in by_module.values()), default=0)
        for module, (fit, dump, offset) in by_module.items():
            if fit == highest:
                line = DumpLine(DumpFile(dump, read), offset)
                yield QuoteMatch(quote, module, line, histories(modules[module], line.file, [line])[0].events)


def _fit(quote: QuotedInstruction, line: DumpLine) -> int:
    """Returns how well the line fits, which is 0 for another instruction of the same name."""
    statement = line.statement
    if not isinstance(statement, InstructionStatement) or quote.opcode not in ("", statement.opcode):
        return 0
    mentioned = {mention.name for mention in mentions_in(quote.rest)}
    has_shape = bool(statement.shape and quote.shape.startswith(statement.shape.text(layouts=False)))
    has_operands = bool(quote.opcode) and mentioned.issuperset(statement.operands[:_MOST_QUOTES])
    return 1 + 2 * has_shape + has_operands + (f"= {quote.shape}" in line.text)
