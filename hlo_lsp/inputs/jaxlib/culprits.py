"""From the compiler's refusal to the instructions of the user's text that it is about.

The translation through StableHLO renames instructions, so a name in the message may be another's in the text.
"""

import re
from typing import NamedTuple

from hlo_lsp.analysis.extraction.printing import print_instruction, print_rewritten
from hlo_lsp.analysis.provenance.sources import written_source
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.inputs.dumps.quotes import QuotedInstruction, named_by_kind, quotes_in
from hlo_lsp.inputs.jaxlib.compiler import Compiler, Refusal, require_faithful
from hlo_lsp.module.flow import is_nested
from hlo_lsp.module.graph import Instruction, Module, instructions_in
from hlo_lsp.text.names import BARE_NAME
from hlo_lsp.text.positions import Position

METADATA = re.compile(r', metadata=\{(?:"(?:[^"\\]|\\.)*"|[^"{}])*\}')
_PARSERS_PLACE = re.compile(r"was parsing (\d+):(\d+):")


class Culprits(NamedTuple):
    message: str
    """XLA's message, with the names of the user's text."""
    instructions: list[Instruction]
    """The message fits each of these equally well."""


def culprits_of(refusal: Refusal, region: LiveRegion, compiler: Compiler) -> Culprits:
    """Returns what the refusal is about. Raises `NoAnswer` where that may be the translation, and not the module."""
    if refusal.is_parsers:
        return Culprits(refusal.message, _where_parsing_stopped(refusal.message, region))
    compiled = compiler.as_compiled("\n".join(region.lines))
    require_faithful(refusal, region, compiled)
    quotes = quotes_in(refusal.message)
    originals = _originals(region, compiled.module, compiler) if quotes else {}
    quoted = ([originals[each] for each in _fitting(quote, compiled.module) if each in originals] for quote in quotes)
    names = {each.name: original.name for each, original in originals.items() if each.opcode == original.opcode}
    message = re.sub(rf"(?<![\w.\-]){BARE_NAME}(?<!\.)", lambda name: names.get(name[0], name[0]), refusal.message)
    instructions = next(filter(None, quoted), None) or named_by_kind(refusal.message, region.module)
    return Culprits(METADATA.sub("", message), list(dict.fromkeys(instructions)))


def _where_parsing_stopped(message: str, region: LiveRegion) -> list[Instruction]:
    found = _PARSERS_PLACE.search(message)
    if not (found and 0 < int(found[1]) <= len(region.lines)):
        return []
    node = region.place(Position(region.first_line + int(found[1]) - 1, int(found[2]) - 1)).node
    return [node] if isinstance(node, Instruction) else []


def _originals(region: LiveRegion, compiled: Module, compiler: Compiler) -> dict[Instruction, Instruction]:
    """Translates the module again with a number as each `op_name`, which is all that survives of an instruction."""
    if not (entry := region.module.entry()):
        return {}
    numbered = {str(number): each for number, each in enumerate(instructions_in(region.module)) if not is_nested(each)}
    kept, lines = set(numbered.values()), {}
    for number, each in numbered.items():
        line = f'{print_instruction(each, kept, without=["metadata"])}, metadata={{op_name="{number}"}}'
        lines[each] = [f"ROOT {line}" if each.is_root else line]
    twins = list(instructions_in(compiler.as_compiled(print_rewritten(region, entry, lines)).module))
    instructions = list(instructions_in(compiled))
    if [each.opcode for each in twins] != [each.opcode for each in instructions]:
        return {}
    numbers = (source.op_name.partition(";")[0] if source else "" for source in map(written_source, twins))
    return {each: numbered[number] for each, number in zip(instructions, numbers, strict=True) if number in numbered}


def _fitting(quote: QuotedInstruction, compiled: Module) -> list[Instruction]:
    """Returns the instruction of that name; or for one that a pass has made, those whose metadata it has taken over."""
    metadata = METADATA.search(quote.rest)
    alike = [each for each in instructions_in(compiled) if not metadata or metadata[0] in each.statement.text]
    of_its_kind = [each for each in alike if quote.opcode in ("", each.statement.opcode)]
    named = [each for each in of_its_kind if each.name == quote.name]
    return named or (of_its_kind or alike if metadata else [])
