"""A crash test: every feature at every token, in modules that are whole or cut off at random points."""

import random
import re
from contextlib import suppress

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.features.call_hierarchy import computation_at, grouped, incoming_calls, outgoing_calls
from hlo_lsp.features.completion import completions
from hlo_lsp.features.fixes.quick_fixes import quick_fixes
from hlo_lsp.features.folding import folds
from hlo_lsp.features.hover.dispatch import hover
from hlo_lsp.features.hover.markup import render
from hlo_lsp.features.inlay_hints import inlay_hints
from hlo_lsp.features.links import SourceFiles, links
from hlo_lsp.features.navigation import definition, highlights, references
from hlo_lsp.features.origin import origins
from hlo_lsp.features.rename import CannotRename, prepare_rename, rename
from hlo_lsp.features.selection import selection_ranges
from hlo_lsp.features.semantic_tokens import semantic_tokens
from hlo_lsp.features.signature_help import signature_help
from hlo_lsp.features.symbols import definitions, document_symbols, search
from hlo_lsp.text.positions import Position, Range
from tests.support.paths import DATA

SAMPLES = [
    "varied.hlo",
    "forms/glog.log",
    "forms/raw-strings.cc",
    "public_bugs/cudnn_conv_quoted_config.hlo",
    "public_bugs/old2018_constant_repeats_shape.hlo",
    "public_bugs/sharding_spellings.hlo",
    "public_bugs/while_carry_pred_vs_u8.hlo",
]
TOKEN = re.compile(r"%?[\w.\-]+|\S|$")


def ranges_at(place):
    """Runs the features for a position, and gives the ranges in their answers."""
    completions(place)
    signature_help(place)
    if found := hover(place):
        assert render(found.lines, as_markdown=True)
        assert render(found.lines, as_markdown=False)
        yield found.range
    yield from filter(None, [definition(place)])
    yield from selection_ranges(place)
    yield from map(place.region.range_of, origins(place))
    mentions = [*references(place), *highlights(place)]
    if computation := computation_at(place):
        for calls in (incoming_calls(computation), outgoing_calls(computation)):
            mentions += [mention for group in grouped(calls).values() for mention in group]
    yield from (place.region.range_of(mention.node, mention.span) for mention in mentions)
    with suppress(CannotRename):
        yield prepare_rename(place)[0]
        yield from rename(place, "renamed")[1]


def ranges_in(opened):
    """The same for the features of a whole document."""
    whole = Range(Position(0, 0), Position(len(opened.lines) - 1, len(opened.lines[-1])))
    for diagnostic in opened.diagnostics():
        assert diagnostic.code != "internal-error", diagnostic.message
        yield diagnostic.range
        yield from (edit.range for fix in quick_fixes(opened, diagnostic.range) for edit in fix.edits)
    yield from (Range(hint.position, hint.position) for hint in inlay_hints(opened, whole))
    for line, tokens in semantic_tokens(opened):
        yield from (Range(Position(line, start), Position(line, end)) for start, end, _ in tokens)
    for symbol in document_symbols(opened):
        yield from (where for each in (symbol, *symbol.children) for where in (each.range, each.name_range))
    yield from (symbol.name_range for _, symbol in search(definitions(opened), "a"))
    for region in opened.regions:
        yield from (link.range for link in links(region, region.nodes(), SourceFiles()))
        yield from (Range(Position(f.first_line, 0), Position(f.last_line, 0)) for f in folds(region, region.nodes()))


def run_everywhere(text, path):
    opened = Document(text, path)
    ranges = list(ranges_in(opened))
    for number, line in enumerate(opened.lines):
        for column in {edge for token in TOKEN.finditer(line) for edge in token.span()}:
            if place := opened.place(Position(number, column)):
                ranges += ranges_at(place)
    for start, end in ranges:
        assert Position(0, 0) <= start <= end
        assert all(0 <= column <= len(opened.lines[line]) for line, column in (start, end)), (start, end)


@pytest.mark.parametrize("name", SAMPLES)
def test_every_feature_answers_within_the_text(name):
    text = (DATA / name).read_text("utf-8")
    for cut in [len(text), *random.Random(name).sample(range(len(text)), 2)]:
        run_everywhere(text[:cut], name)
