"""The token stream and Lark agree on where each part of a statement is."""

import re

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.syntax.outline import callee_spans, name_span, outline
from hlo_lsp.syntax.parser import pattern, read_piece, read_statements
from hlo_lsp.syntax.statements import Anonymous, ComputationHeader, InstructionStatement
from hlo_lsp.syntax.token_stream import TokenKind, scan, tokens_of
from hlo_lsp.text.names import BARE_NAME
from tests.support.samples import LINES
from tests.support.snapshots import VARIED

ODD = [
    "a = f32[2,3]{1,/*major*/0} /* b = f32[] x(y) */ add(/* c, */ d, f32[] /* ) */ e) // , f=g",
    'a = (f32[], /* ( */ s32[]) tuple(b, c) /* , k=1 */, metadata={op_name="x, y=/*"} , index=/* 2 */1',
    "ROOT\n  a\n  =\n  f32[2]\n  negate(\n    b\n  ),\n  sharding={replicated}",
    "a = f32[] call(f32[] negate(b), c#1), to_apply={ x = f32[] parameter(0) }, control-predecessors={d, %e}",
    "f (a: f32[2], /* b: s32[], */ c: (s32[], pred[])) -> /* x */ f32[2]{0} {",
]


def bare(span, text):
    return span.of(text).removeprefix("%")


def assert_agree(statement):
    text, spans = statement.text, outline(statement)
    if isinstance(getattr(statement, "name", None), str) and not isinstance(statement.name, Anonymous):
        assert bare(spans.name, text) == statement.name
        assert name_span(statement) == spans.name
    if isinstance(statement, ComputationHeader) and statement.signature:
        assert tuple(read_piece(p.shape.of(text), "shape") for p in spans.operands) == statement.signature.parameters
        assert read_piece(spans.shape.of(text), "shape") is statement.signature.result
    if isinstance(statement, InstructionStatement) and spans.opcode:
        assert spans.opcode.of(text) == statement.opcode
        assert (spans.shape and read_piece(spans.shape.of(text), "shape")) is statement.shape
        for operand, name in zip(spans.operands, statement.operands, strict=True):
            assert isinstance(name, Anonymous) or bare(operand.name, text) == name
        for span, (_, name) in zip(callee_spans(statement, spans), statement.callees, strict=True):
            assert isinstance(name, Anonymous) or bare(span, text) == name
        assert tuple(bare(item, text) for item in spans.items("control-predecessors")) == statement.predecessors
        assert [attribute.name for attribute in spans.attributes] == list(statement.attributes.values)
        assert all(read_piece(text[a.key.start : a.value.end], "attribute") for a in spans.attributes)


@pytest.mark.parametrize("text", [*LINES, *ODD, VARIED])
def test_the_outline_has_what_lark_reads(text):
    reading = read_statements(text)
    assert reading.statements and not reading.failure
    for statement in reading.statements:
        assert_agree(statement)


@pytest.mark.parametrize("text", [*LINES, *ODD, VARIED, 'a = "b /* c', "é\xa0\0"])
def test_the_tokens_hold_all_but_the_space(text):
    assert re.sub("[ \t\n]", "", "".join(token.text for token in scan(text))) == re.sub("[ \t\n]", "", text)


@pytest.mark.parametrize("word", ["a", "_a.1-b", "1a", "-a", "a b", "é", "a%", ""])
def test_a_name_is_what_the_grammar_says(word):
    assert bool(re.fullmatch(BARE_NAME, word)) == bool(re.fullmatch(pattern("NAME"), f"%{word}", re.ASCII))


def test_a_vast_literal_is_one_token():
    [region] = Document(f"a = s32[9000] constant({{{', '.join('1' * 9000)}}}), sharding={{replicated}}").regions
    [constant] = region.nodes()
    assert [token.kind for token in tokens_of(constant.statement)].count(TokenKind.LITERAL) == 1
    assert outline(constant.statement).attribute("sharding")
