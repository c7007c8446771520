"""Holds `memory`, `cost`, `diff` and `format` against XLA, and accounts for every module that it leaves out."""

import argparse
import contextlib
import io
import json
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import hlo_lsp
from hlo_lsp.cli.main import main as command
from hlo_lsp.errors import NoAnswer
from tests.differential.cases import cases_in
from tests.differential.oracle import Oracle, OracleUnavailable

_STRING = r'"(?:[^"\\]|\\.)*"'


class LeftOut(Exception):
    """XLA cannot judge this module."""


class Miss(Exception):
    pass


def require(holds, otherwise):
    if not holds:
        raise Miss(otherwise)


class Comparisons:
    def __init__(self, oracle, seed):
        self._oracle, self._seed = oracle, seed

    def peak(self, text):
        if re.search(r"[:)][TS]\(\d", text):
            raise LeftOut("tiles or memory spaces, which the judge ignores")
        if "is_scheduled=true" not in text:
            text = self._xla(text, "schedule", "print")
        peak = json.loads(self._xla(text, "memory"))["peak"]["bytes"]
        found = hlo_lsp.memory(hlo_lsp.parse(text))
        require(abs((found.peak_bytes or 0) - peak) <= peak / 100, f"{found.peak_bytes}, XLA {peak}")
        require(sum(value.bytes for value in found.live) == found.peak_bytes, "the live values do not add up")

    def flops(self, text):
        self._cost(text, "flops", "flops")

    def bytes(self, text):
        self._cost(text, "bytes_accessed", "bytes")

    def _cost(self, text, ours, theirs):
        if re.search(r'custom_call_target="__(cublas|cudnn|onednn)', text):
            raise LeftOut("library calls, which the judge does not count")
        expected = json.loads(self._xla(text, "cost"))[theirs]
        found = getattr(hlo_lsp.cost(hlo_lsp.parse(text), loops_once=True), ours)
        slack = abs(expected) / 50 + text.count("custom-call")  # XLA counts -1 for each.
        require(abs(found - expected) <= slack, f"{found}, XLA {expected}")

    def diff(self, text):
        rng, old = random.Random(self._seed), self._xla(text, "print")
        new = re.sub(rf', metadata=\{{(?:[^"{{}}]|{_STRING})*\}}', "", _renamed(old, rng))
        if self._ask(new).verdict != "ok":
            raise LeftOut("XLA refuses the renamed copy")
        before = hlo_lsp.parse(old)
        changes = hlo_lsp.diff(before, hlo_lsp.parse(new)).changes
        require(not changes, f"{len(changes)} changes after renaming")
        lines = new.split("\n")
        sites = [number for number, line in enumerate(lines, 1) if re.match(r" *(ROOT )?%\S+ = \w+\[\S* add\(", line)]
        if planted := sorted(rng.sample(sites, min(3, len(sites)))):
            for number in planted:
                lines[number - 1] = lines[number - 1].replace(" add(", " maximum(")
            changes = hlo_lsp.diff(before, hlo_lsp.parse("\n".join(lines))).changes
            found = sorted(change.new.line for change in changes if change.kind == "changed")
            require(found == planted and len(changes) == len(planted), f"{len(changes)} changes for lines {planted}")

    def format(self, text):
        views = {view: self._xla(text, view) for view in ("print", "fingerprint")}
        formatted = _formatted(text)
        require(all(self._ask(formatted, view).message == views[view] for view in views), "XLA reads another module")
        require(_comments(text) == _comments(formatted), "the comments differ")
        require(_formatted(formatted) == formatted, "a second run changes it")

    def is_valid(self, text):
        return self._ask(text).verdict == "ok"

    def _ask(self, text, *flags):
        return self._oracle.ask(text, ["allow-mixed-precision", *flags])

    def _xla(self, text, *flags):
        if (answer := self._ask(text, *flags)).verdict != "ok":
            raise LeftOut(f"XLA gives no answer ({answer.verdict})")
        return answer.message


BARS = {"peak": 95, "flops": 95, "bytes": 90, "diff": 98, "format": 100}
"""In percent, for each of the comparisons."""


def _renamed(text, rng):
    names = sorted(set(re.findall(r"%[\w.\-]+", text)))
    new = {name: f"%v{number}" for number, name in enumerate(rng.sample(names, len(names)))}
    return re.sub(rf"{_STRING}|%[\w.\-]+", lambda found: new.get(found[0], found[0]), text)


def _comments(text):
    pieces = re.findall(rf"{_STRING}|//.*|/\*[\s\S]*?\*/", text)
    return [piece.split() for piece in pieces if piece.startswith("/")]


def _formatted(text):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()) as complaints:
        path = Path(folder, "module.hlo")
        path.write_text(text, "utf-8", "surrogateescape")
        require(command(["format", "--in-place", str(path)]) == 0, complaints.getvalue().strip())
        return path.read_text("utf-8", "surrogateescape")


def score(figure, compare, cases, lists_left_out):
    """Prints each miss and the figure, and says whether that meets its bar. With nothing compared, it does not."""
    right, wrong, left_out = 0, 0, Counter()
    for case in cases:
        try:
            compare(case.text)
            right += 1
        except LeftOut as reason:
            left_out[str(reason)] += 1
            if lists_left_out:
                print(f"{figure} leaves out {case.name}: {reason}")
        except (Miss, NoAnswer) as miss:
            wrong += 1
            print(f"{figure} misses {case.name}: {miss}")
    print(f"{figure}: {right} of {right + wrong} (bar {BARS[figure]}%)", flush=True)
    for reason, number in left_out.most_common():
        print(f"  left out {number}: {reason}")
    return right > 0 and 100 * right >= BARS[figure] * (right + wrong)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential.analyses", description=__doc__)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="files, folders or corpora")
    add("--figure", action="append", choices=BARS, help="compare only these")
    add("--sample", type=int, metavar="N", help="draw N modules at random")
    add("--seed", type=int, default=1, help="for the sample, the new names and the planted edits")
    add("--left-out", action="store_true", help="name each module that is left out")
    arguments = parser.parse_args()
    try:
        found = [case for path in arguments.paths for case in cases_in(path)]
        comparisons = Comparisons(Oracle(), arguments.seed)
    except (OracleUnavailable, ValueError) as error:
        parser.exit(2, f"{error}\n")
    drawn = random.Random(arguments.seed).sample(found, min(arguments.sample or len(found), len(found)))
    valid = []
    for case in drawn:
        if comparisons.is_valid(case.text):
            valid.append(case)
        elif arguments.left_out:
            print(f"XLA refuses {case.name}")
    print(f"{len(drawn)} of {len(found)} modules drawn; left out {len(drawn) - len(valid)} that XLA refuses")
    met = [score(each, getattr(comparisons, each), valid, arguments.left_out) for each in arguments.figure or BARS]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
