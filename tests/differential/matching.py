"""Scores the matcher of `diff` on real passes and on planted edits.

An instruction keeps its name through a pass, so the names are the truth. Most groups hide them from the matcher.
"""

import argparse
import random
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import hlo_lsp
from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.analysis.matching.network import Network
from hlo_lsp.inputs.dumps.folder import modules_in

SIZES = range(3_000, 400_000)
ELEMENTWISE = re.compile(
    r"(?m)^  %(?P<name>\S+) = (?P<shape>(?:f32|bf16)\S+) (?P<opcode>add|multiply|subtract|divide|tanh|exponential|negate)"
    r"\((?P<operands>%[^\s,)]+(?:, %[^\s,)]+)?)\)(?P<rest>.*)"
)


class Case(NamedTuple):
    group: str
    old: Network
    new: Network
    names: dict[str, str]
    """From each name in the new module to its true one."""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential.matching", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DUMP_DIR")
    parser.add_argument("--pairs", type=int, default=60, help="of neighbouring dumps, for each folder (default: 60)")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for group, counts in scores(cases(options.folders, options.pairs, random.Random(options.seed))).items():
        print(f"{group}: " + ", ".join(f"{number:,} {what}" for what, number in counts.items()))


def cases(folders, most, chance):
    for folder in folders:
        paths = [(a.path, b.path) for dumps in modules_in(folder).values() for a, b in pairwise(dumps)]
        texts = ((a.read_text("utf-8"), b.read_text("utf-8")) for a, b in paths if b.stat().st_size in SIZES)
        pairs = [(old, new) for old, new in texts if old != new and keeps_names(old, new)]
        for old, new in chance.sample(pairs, min(most, len(pairs))):
            yield case("passes", old, new)
            yield case("passes without names", old, new, chance)
            yield case("passes without names or metadata", old, without_metadata(new), chance)
            yield case("planted edits", old, without_metadata(with_edits(old, chance)), chance)


def keeps_names(old, new):
    """A pass that builds the module anew gives the names out again, to other instructions."""
    before, after = (dict(re.findall(r"(?m)^  (?:ROOT )?%(\S+) = \S+ ([a-z\-]+)\(", text)) for text in (old, new))
    shared = before.keys() & after.keys()
    return 2 * len(shared) > len(before) and all(before[name] == after[name] for name in shared)


def without_metadata(text):
    return re.sub(r', metadata=\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}', "", text)


def with_edits(text, chance):
    """Some of them side by side, as a user's are."""

    def edit(found):
        name, shape, opcode, operands, rest = found.groups()
        first, other = operands.split(", ")[0], "maximum" if "," in operands else "sine"
        return chance.choice(
            [
                f"  %{name} = {shape} {other}({operands}){rest}",
                f"  %{name} = {shape} {opcode}({', '.join(reversed(operands.split(', ')))}){rest}",
                f"  %{name}.new = {shape} cosine({first})\n" + found[0].replace(f"({first}", f"(%{name}.new", 1),
                f"  %{name}.new = {shape} reshape({first})\n" + found[0].replace(f"({first}", f"(%{name}.new", 1),
                f"  %{name}.new = {shape} {opcode}({operands})\n  %{name} = {shape} {opcode}({operands.replace(first, f'%{name}.new', 1)}){rest}",
            ]
        )

    share = chance.choice([0.02, 0.1, 0.3])
    return ELEMENTWISE.sub(lambda found: edit(found) if chance.random() < share else found[0], text)


def case(group, old, new, chance=None):
    """With `chance`, the new module gets other names."""
    names = sorted(set(re.findall(r"%([\w.\-]+)", new)))
    others = [f"v{number}" for number in chance.sample(range(len(names)), len(names))] if chance else names
    hidden = dict(zip(names, others, strict=True))
    new = re.sub(r"%([\w.\-]+)", lambda found: f"%{hidden[found[1]]}", new)
    networks = (Network(hlo_lsp.parse(text, verify=False).graph) for text in (old, new))
    return Case(group, *networks, {other: name for name, other in hidden.items()})


def scores(cases):
    """`mispaired`: it has its name in both modules, but not that partner, nor one that computes the same."""
    groups = {}
    for group, old, new, names in cases:
        difference, counts = Difference(old, new), groups.setdefault(group, Counter())
        by_name = {vertex.instruction.name: vertex for vertex in old.vertices}
        for vertex in new.vertices:
            if truth := by_name.get(names.get(vertex.instruction.name)):
                partner = difference.matching.pairs.vertices.get(vertex)
                counts["instructions"] += 1
                counts["mispaired"] += not (partner and partner.value == truth.value)
        counts["changes"] += len(difference.changes)
    return groups


if __name__ == "__main__":
    main()
