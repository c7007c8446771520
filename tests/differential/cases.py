"""The modules to compare on: those that the project's tests check, and those of files and folders."""

import gzip
import json
import re
from typing import NamedTuple

import pytest

from hlo_lsp.codes import CODES
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.document.settings import Settings
from hlo_lsp.ops.options import SWITCHES
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.lines import split_lines
from hlo_lsp.text.regions.region import Nature
from hlo_lsp.text.regions.survey import survey
from tests.support import snippets

TARGETS = ("cpu", "gpu")
"""Those that the oracle has a flag for. tpu is the generic verifier with an option set."""

_UNKNOWN_TO_ONE_JUDGE = re.compile(r"\b(?:fma|exp2|log2|dot-general|shuffle|domain)(?:-start)?\(")
_ELIDED_OR_LOGGED = re.compile(r"^\s*(?:\.\.\.\s*$|[IWEF]\d{4} )", re.M)


class Case(NamedTuple):
    name: str
    text: str
    flags: tuple[str, ...] = ()
    """The oracle's."""

    @property
    def settings(self):
        target = next((flag for flag in self.flags if flag in TARGETS), "generic")
        return Settings(target, **{switch: _flag(switch) in self.flags for switch in SWITCHES})

    @property
    def is_beyond_the_parser(self):
        """hlo-lsp reads excerpts, logs, runs of modules and the opcodes of both judges on purpose."""
        is_whole = re.search(r"\b(?:HloModule|ENTRY)\b", self.text) and self.text.count("HloModule ") < 2
        return not is_whole or _ELIDED_OR_LOGGED.search(self.text) or _UNKNOWN_TO_ONE_JUDGE.search(self.text)


def own_cases(paths):
    """Runs these tests, and returns each module that they gave to `check`, with the options that held for it."""
    collector = _Collector()
    status = pytest.main(["-q", "--no-header", "--tb=no", "-p", "no:cacheprovider", *paths], plugins=[collector])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise ValueError(f"pytest could not run {' '.join(paths)}")
    return list(collector.cases.values())


def corpus_cases(path, modes):
    """From gzipped JSON lines, each with a `name` and a `text`; once under each mode."""
    try:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines]
        return [Case(row["name"], row["text"], flags) for row in rows for flags in modes]
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is no corpus of gzipped JSON lines with a name and a text: {error!r}") from error


def cases_in(path):
    """The modules of a corpus, of a file, or of the HLO files and C++ tests in a folder, such as a checkout of XLA."""
    if path.name.endswith(".jsonl.gz"):
        return corpus_cases(path, [()])
    if path.is_dir():
        files = sorted(file for pattern in ("*.hlo", "*.hlo.gz", "*_test.cc") for file in path.rglob(pattern))
        return [case for file in files for case in cases_in(file)]
    try:
        regions = survey(split_lines(read_text(path)), str(path)).regions()
    except UnreadableFile as error:
        raise ValueError(str(error)) from error
    whole = (region for region in regions if Nature.PIECE not in region.nature)
    return [Case(f"{path}:{region.first_line + 1}", "\n".join(region.lines)) for region in whole]


class _Collector:
    def __init__(self):
        self.cases = {}

    def pytest_runtest_logfinish(self, nodeid):
        for _, region in snippets.CHECKED:
            if _is_comparable(region):
                switches = [_flag(switch) for switch in SWITCHES if getattr(region.options, switch)]
                flags = (*(name for name in TARGETS if name == region.target.name), *switches)
                text = "\n".join(region.lines)
                self.cases.setdefault((text, flags), Case(nodeid, text, flags))
        snippets.CHECKED.clear()


def _is_comparable(region):
    """Not where rules are off or regraded, a plug-in adds some, or a dump's name excuses what is unknown."""
    is_strict = region.settings.verify and CODES.keys().isdisjoint(region.settings.rules)
    return is_strict and region.target.name in ("generic", "tpu", *TARGETS) and not dump_name(region.file_name)


def _flag(switch):
    return switch.replace("_", "-")
