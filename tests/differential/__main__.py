"""Compares hlo-lsp's verdicts with XLA's, on the project's own cases and on mutants of them."""

import argparse
import sys

from tests.differential.cases import corpus_cases, own_cases
from tests.differential.jaxlib_oracle import Jaxlib, Judges
from tests.differential.mutants import mutants
from tests.differential.oracle import FLAGS, Oracle, OracleUnavailable
from tests.differential.scoring import Score

OWN_TESTS = ["tests/ops", "tests/verify", "tests/syntax", "tests/test_reference.py"]
MODES = [(), ("layout-sensitive",), ("allow-mixed-precision",)]


def main():
    parser = _parser()
    arguments = parser.parse_args()
    try:
        oracle = Judges(Oracle(), Jaxlib(arguments.jax)) if arguments.jax else Oracle()
        groups = {path: corpus_cases(path, arguments.mode or MODES) for path in arguments.corpora}
        if not arguments.corpora_only:
            groups = {"own cases": own_cases(arguments.tests or OWN_TESTS), **groups}
    except (OracleUnavailable, ValueError) as error:
        parser.exit(2, f"{error}\n")

    scores, valid = [], []
    for title, cases in groups.items():
        scores.append(score := Score(title))
        for case in cases:
            score.add(case, answer := oracle.ask(case.text, case.flags))
            valid += [case] * (answer.verdict == "ok")
    scores.append(score := Score(f"mutants (seed {arguments.seed})"))
    for case in mutants(valid, arguments.seed, arguments.per_opcode, arguments.opcode):
        score.add(case, oracle.ask(case.text, case.flags))

    for number, failure in enumerate(failure for score in scores for failure in score.failures):
        _report(*failure, in_full=number < arguments.show)
    print(*scores, sep="\n")
    print(oracle if arguments.jax else "TensorFlow judged alone; without --jax, newer rules count as disagreements")
    return int(not all(score.meets_the_bars for score in scores))


def _parser():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    add = parser.add_argument
    add("corpora", nargs="*", metavar="CORPUS.jsonl.gz", help="further modules")
    add("--jax", metavar="PYTHON", help="a Python that has jax, whose XLA then decides where the two differ")
    add("--mode", action="append", type=_mode, help="flags for the corpora, such as gpu,layout-sensitive or default")
    add("--tests", action="append", metavar="PATH", help="take the own cases from these tests")
    add("--corpora-only", action="store_true", help="leave out the own cases")
    add("--seed", type=int, default=1, help="for the mutants")
    add("--per-opcode", type=int, default=40, metavar="N", help="how many mutants to make for each opcode")
    add("--opcode", action="append", default=[], help="mutate only these")
    add("--show", type=int, default=0, metavar="N", help="print the first N disagreements in full")
    return parser


def _mode(text):
    flags = tuple(flag for flag in text.split(",") if flag != "default")
    if unknown := set(flags) - set(FLAGS):
        raise argparse.ArgumentTypeError(f"there is no flag {min(unknown)}; there are {', '.join(FLAGS)}")
    return flags


def _report(figure, case, answer, diagnostics, in_full):
    print(f"not {figure}: {case.name[:200]} {list(case.flags) or ''}")
    if in_full:
        print(f"{case.text}\nXLA: {answer.message or 'ok'}")
        for found in diagnostics:
            print(f"hlo-lsp: line {found.range.start.line + 1}: {found.severity}[{found.code}]: {found.message}")
        print()


if __name__ == "__main__":
    sys.exit(main())
