"""New cases, each one small edit away from a valid module.

Every opcode gets the same number of edits, so rare opcodes are tried as hard as common ones.
An edit often leaves the module valid: those cases catch false alarms.
"""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from tests.differential.cases import Case

LARGEST_BASE = 3000
TYPES = ["pred", "s4", "s8", "s32", "s64", "u8", "u32", "u64", "f8e4m3fn", "bf16", "f16", "f32", "f64", "c64"]
INSTRUCTION = re.compile(
    r"^\s*(?:ROOT )?(?P<name>%?[\w.\-]+) = (?P<shape>\(.*?\)|\S+) "
    r"(?P<opcode>[a-z][a-z0-9\-]*)\((?P<operands>[^()]*)\)(?P<attributes>.*)$"
)
ELEMENT_TYPE = r"\b(?:pred|bf16|[sufc]\d\w*)(?=\[)"
ATTRIBUTE = r", \w+=(?:\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|\"[^\"]*\"|[^,\s]+)"


@dataclass(frozen=True)
class Site:
    """One single-line instruction of a valid module."""

    case: Case
    lines: list[str]
    index: int
    parts: re.Match[str]

    def edit(self, part: str, pattern: str, change: Callable[[str], str], rng: random.Random) -> str | None:
        line, (start, end) = self.lines[self.index], self.parts.span(part)
        spots = list(re.finditer(pattern, line[start:end]))
        if not spots:
            return None
        spot = rng.choice(spots)
        return line[: start + spot.start()] + change(spot[0]) + line[start + spot.end() :]

    def earlier(self) -> list[Site]:
        """The instructions above this one in its computation."""
        found = []
        for index in range(self.index - 1, -1, -1):
            if self.lines[index].rstrip().endswith("{"):
                break
            if parts := INSTRUCTION.match(self.lines[index]):
                found.append(Site(self.case, self.lines, index, parts))
        return found


def edit_shape(site: Site, rng: random.Random) -> str | None:
    pattern, change = rng.choice([
        (ELEMENT_TYPE, lambda _: rng.choice(TYPES)),
        (r"(?<=[\[,])\d+(?=[\d,]*\])", lambda size: nudge(size, rng)),
        (r"(?<=[\[,])\d+(?=[\d,]*\])", lambda size: "<=" + size),
        (r"\[[\d,]*\](?:\{[^}]*\})?", lambda dims: change_rank(dims, rng)),
        (r"(?<=\{)\d+(?:,\d+)+", lambda order: ",".join(reversed(order.split(",")))),
        (r"^.*$", lambda shape: f"({shape})"),
    ])  # fmt: skip
    return site.edit("shape", pattern, change, rng)


def nudge(number: str, rng: random.Random) -> str:
    return str(rng.choice([0, 1, int(number) + 1, int(number) - 1, int(number) * 2, 7]))


def change_rank(dims: str, rng: random.Random) -> str:
    sizes = re.findall(r"\d+", dims.split("]")[0])
    return "[" + ",".join(sizes[1:] if sizes and rng.random() < 0.5 else [*sizes, "2"]) + "]"


def mutate(site: Site, opcodes: list[str], rng: random.Random) -> tuple[str, str] | None:
    """Return the kind of edit and the edited module."""
    earlier = site.earlier()
    names = [other.parts["name"] for other in earlier] or ["nowhere"]
    used = [
        other for other in earlier if other.parts["name"].lstrip("%") in re.findall(r"[\w.\-]+", site.parts["operands"])
    ]
    callees = re.findall(r"^\s*(%?[\w.\-]+)[^=\n]*\{\s*$", "\n".join(site.lines), re.M) or ["nowhere"]
    operand = rng.choice(used) if used else site
    edits: dict[str, tuple[int, Site, Callable[[], str | None]]] = {
        "result-shape": (4, site, lambda: edit_shape(site, rng)),
        "operand-shape": (5, operand, lambda: edit_shape(operand, rng)),
        "other-operand": (3, site, lambda: site.edit("operands", r"(?<![^,])[^,\[\]]+(?![^,])", lambda _: rng.choice(names), rng)),
        "fewer-operands": (1, site, lambda: site.edit("operands", r", [^,\[\]]+$", lambda _: "", rng)),
        "more-operands": (1, site, lambda: site.edit("operands", r".+", lambda old: f"{old}, {rng.choice(names)}", rng)),
        "attribute-number": (6, site, lambda: site.edit("attributes", r"(?<![\w.%])\d+(?![.\d])", lambda n: nudge(n, rng), rng)),
        "attribute-list": (2, site, lambda: site.edit("attributes", r"\d+(?=\})", lambda n: f"{n},{nudge(n, rng)}", rng)),
        "attribute-dropped": (2, site, lambda: site.edit("attributes", ATTRIBUTE, lambda _: "", rng)),
        "other-callee": (2, site, lambda: site.edit("attributes", r"(?:(?<=to_apply=)|(?<=calls=)|(?<=body=)|(?<=condition=))%?[\w.\-]+", lambda _: rng.choice(callees), rng)),
        "other-opcode": (1, site, lambda: site.edit("opcode", r".+", lambda _: rng.choice(opcodes), rng)),
        "typo": (1, site, lambda: site.edit(rng.choice(["shape", "opcode", "operands", "attributes"]), r"\S", lambda _: "", rng)),
    }  # fmt: skip
    [kind] = rng.choices(list(edits), [weight for weight, _, _ in edits.values()])
    _, target, apply = edits[kind]
    line = apply()
    if line is None or line == site.lines[target.index]:
        return None
    return kind, "\n".join([*site.lines[: target.index], line, *site.lines[target.index + 1 :]])


def mutants(valid: Iterable[Case], seed: int, per_opcode: int, only: Iterable[str] = ()) -> Iterator[Case]:
    """Each keeps the flags of the case that it was made from."""
    rng, sites = random.Random(seed), sites_by_opcode(valid)
    opcodes = sorted(sites)
    for opcode in [opcode for opcode in opcodes if not only or opcode in only]:
        made: set[str] = set()
        for _ in range(per_opcode * 10):
            site = rng.choice(sites[opcode])
            mutant = mutate(site, opcodes, rng)
            if mutant and mutant[1] not in made:
                made.add(mutant[1])
                yield Case(f"{opcode}/{mutant[0]} of {site.case.name}", mutant[1], site.case.flags)
            if len(made) == per_opcode:
                break


def sites_by_opcode(cases: Iterable[Case]) -> dict[str, list[Site]]:
    sites = defaultdict(list)
    for case in cases:
        lines = case.text.split("\n") if len(case.text) <= LARGEST_BASE else []
        for index, line in enumerate(lines):
            if parts := INSTRUCTION.match(line):
                sites[parts["opcode"]].append(Site(case, lines, index, parts))
    return sites
