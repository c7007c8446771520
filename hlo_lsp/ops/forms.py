"""Checks how an instruction is written, before any rule runs: its opcode, attributes and number of operands."""

from collections.abc import Iterator, Mapping, Sequence

from hlo_lsp.ir.attributes import Attributes, Invalid, Names, Word
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import Attribute
from hlo_lsp.ops.catalog import OPCODES, Opcode, find_opcode
from hlo_lsp.ops.operation import Fault, value_of
from hlo_lsp.ops.removed import REMOVED_OPCODES
from hlo_lsp.syntax.outline import ARGUMENTS, OPCODE, Part
from hlo_lsp.text.wording import closest, count, did_you_mean, listing, plural, shorten


def form_faults(declaration: Opcode, attributes: Attributes, operands: int) -> Sequence[Fault]:
    """Returns the faults of attributes and operand count. An instruction that is written for another opcode gets one,
    however much of it does not fit.
    """
    faults = list(attribute_faults(declaration.name, attributes, declaration.all_attributes))
    faults += _operand_count_faults(declaration, operands)
    if len(faults) < 2:
        return faults
    counts = [fault for fault in faults if fault.code is codes.OPERAND_COUNT]
    missing = [fault for fault in faults if fault.code is codes.MISSING_ATTRIBUTE]
    foreign = [fault for fault in faults if _is_of_another_opcode(fault)]
    misfits = counts + missing + foreign
    if len(misfits) < 2:
        return faults
    clauses = [fault.message.removeprefix(f"{declaration.name} ") for fault in counts + missing]
    if foreign:
        clauses.append(f"has no attribute {listing((str(fault.at.key) for fault in foreign), 'or')}")
    message = f"{declaration.name} {'; it '.join(clauses)}; is it the right opcode?"
    name = missing[0].missing_attribute if missing else None
    merged = Fault(misfits[0].code, message, OPCODE, missing_attribute=name, is_unknown=misfits == foreign)
    return [merged, *(fault for fault in faults if fault not in misfits)]


def _is_of_another_opcode(fault: Fault) -> bool:
    is_stray = fault.code is codes.UNKNOWN_ATTRIBUTE and not fault.replacement
    return is_stray and any(fault.at.key in other.attributes for other in OPCODES.values())


def unknown_opcode(name: str) -> Fault:
    if successor := REMOVED_OPCODES.get(name):
        return Fault(codes.UNKNOWN_OPCODE, f"{name} is a removed opcode; today it is written as {successor}", OPCODE)
    spelling = name.lower().replace("_", "-")
    steps = [f"{other}-{step}" for step in ("start", "update", "done") if spelling.endswith(step) for other in OPCODES]
    guess = closest(spelling, [*OPCODES, *filter(find_opcode, steps)])
    message = f"there is no opcode {shorten(name)}{did_you_mean(guess)}"
    return Fault(codes.UNKNOWN_OPCODE, message, OPCODE, replacement=guess, is_unknown=True)


def attribute_faults(owner: str, given: Attributes, declared: Mapping[str, Attribute]) -> Iterator[Fault]:
    misspelt = set()
    for name, value in given.values.items():
        if name not in declared:
            misspelt.add(guess := closest(name, declared.keys() - given.values.keys()))
            message = f"{owner} has no attribute {shorten(name)}{did_you_mean(guess)}"
            yield Fault(codes.UNKNOWN_ATTRIBUTE, message, Part("key", name), replacement=guess, is_unknown=True)
        elif name in given.repeated:
            yield Fault(codes.REPEATED_ATTRIBUTE, f"{name} is given more than once", Part("key", name))
        elif isinstance(value, Invalid):
            yield Fault(codes.INVALID_ATTRIBUTE, value.reason, value_of(name), is_unknown=value.is_unknown)
        elif not (kind := declared[name].type).accepts(value):
            is_new = bool(kind.choices) if isinstance(value, Word) else not isinstance(value, int | Names)
            folded = {choice.lower(): choice for choice in kind.choices}
            guess = folded.get(closest(value.text.lower(), folded) or "") if isinstance(value, Word) else None
            message = f"{name} takes {kind.description}"
            yield Fault(codes.INVALID_ATTRIBUTE, message, value_of(name), replacement=guess, is_unknown=is_new)
    needed = [name for name, attribute in declared.items() if attribute.is_required and name not in given.values]
    if missing := needed and [name for name in needed if name not in misspelt]:
        example = ", ".join(f"{name}={declared[name].type.example}" for name in missing)
        message = f"{owner} needs the {plural('attribute', len(missing))} {listing(missing)}, as in {example}"
        yield Fault(codes.MISSING_ATTRIBUTE, message, OPCODE, missing_attribute=missing[0])


def _operand_count_faults(declaration: Opcode, given: int) -> Iterator[Fault]:
    fewest = declaration.fewest_operands
    if given < fewest or (given > fewest and not declaration.is_variadic):
        needed = ("at least " if declaration.is_variadic else "") + count(fewest, "operand")
        names = f" ({', '.join(declaration.operands)})" if len(declaration.operands) > 1 else ""
        at = Part("operand", fewest) if given > fewest else ARGUMENTS
        yield Fault(codes.OPERAND_COUNT, f"{declaration.name} takes {needed}{names}, but has {given}", at)
