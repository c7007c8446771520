"""Makes a command of a builder: its flags from the builder's options, and its output from the report."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_type_hints

from hlo_lsp.cli.options import CLEAN, FOUND_ERRORS, add_verifier_flags, at_least, byte_count, given_as, settings_of
from hlo_lsp.cli.output import print_report
from hlo_lsp.document import collector
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.choice import choose, choose_counterpart
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.options import Builder, Bytes, Option, options_of, subjects_of


def declare(parser: argparse.ArgumentParser, builder: Builder) -> None:
    for name in subjects_of(builder):
        metavar = "PATH" if name == "subject" else name.upper()
        parser.add_argument(name, metavar=metavar, help="a file, a dump folder, or - for standard input")
    parser.add_argument(
        "--module", default="", metavar="NAME", help="which of several (default: the one that failed, or the largest)"
    )
    for option in options_of(builder):
        parser.add_argument(f"--{option.name.replace('_', '-')}", help=option.help, **_flag(option))
    report = get_type_hints(builder)["return"]
    usual = f"{report.USUAL_TOP}{'' if report.JSON_TOP else ', and in JSON all'}"
    parser.add_argument("--top", type=at_least(1), metavar="N", help=f"rows in each list (default: {usual})")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_verifier_flags(parser)
    parser.set_defaults(run=partial(run, builder))


def _flag(option: Option) -> dict[str, Any]:
    if option.kind is bool:
        return {"action": "store_true"}
    if option.kind is int:
        return {"type": at_least(1), "metavar": "N"}
    if option.kind == Bytes:
        return {"type": byte_count, "metavar": "SIZE"}
    if option.kind is Path:
        return {"type": Path, "metavar": "FILE"}
    return {"choices": get_args(option.kind)}


def run(builder: Builder, options: argparse.Namespace) -> int:
    with collector.paused():
        subjects = _subjects([getattr(options, name) for name in subjects_of(builder)], options)
        report = builder(*subjects, **keywords_for(builder, options))
        print_report(report, options)
    return FOUND_ERRORS if report.has_failed else CLEAN


def keywords_for(builder: Builder, options: argparse.Namespace) -> dict[str, object]:
    return {option.name: getattr(options, option.name) for option in options_of(builder)}


def _subjects(paths: list[str], options: argparse.Namespace) -> list[Subject]:
    if paths.count("-") > 1:
        raise NoAnswer("only one of the two modules can come from standard input")
    settings, subjects = settings_of(options), list[Subject]()
    for path in paths:
        if subjects and not options.module:
            subjects.append(choose_counterpart(given_as(path), settings, subjects[0]))
        else:
            subjects.append(choose(given_as(path), settings, name=options.module))
    return subjects
