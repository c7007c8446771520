from hlo_lsp.document.document import Document
from hlo_lsp.features.semantic_tokens import semantic_tokens


def coloured(text, path="", start=0, stop=None):
    """For each line that has tokens: their texts and roles."""
    opened = Document(text, path)
    return [
        " ".join(f"{opened.lines[line][a:b]}:{role.name.lower()}" for a, b, role in tokens)
        for line, tokens in semantic_tokens(opened, start, stop)
        if tokens
    ]


def test_every_role():
    assert coloured(
        "HloModule m1, is_scheduled=true\n"
        "ENTRY %e (p: f32[8,128]) -> pred[] { // note\n"
        "  %add = f32[2]{0:T(8)} constant({-1e-05, inf})\n"
        "  ROOT r = pred[] fusion(add), kind=kLoop, calls=%f, control-predecessors={add},\n"
        '    metadata={op_name="a//b"}, dim_labels=b01f_01io->b01f\n'
        "}"
    ) == [
        "HloModule:keyword m1:module is_scheduled:attribute true:keyword",
        "ENTRY:keyword %e:computation_definition p:parameter f32:type 8,128:number pred:type // note:comment",
        "%add:definition f32:type 2:number 0:number T:word 8:number constant:opcode -1e-05:number inf:number",
        "ROOT:keyword r:definition pred:type fusion:opcode add:instruction kind:attribute kLoop:word calls:attribute "
        "%f:computation control-predecessors:attribute add:instruction",
        'metadata:attribute op_name:attribute "a//b":string dim_labels:attribute b01f_01io->b01f:number',
    ]


COMMENTED = "a = f32[] /* one\n\nb = two\n*/ parameter(0)\nc = negate(a"


def test_a_comment_over_several_lines_and_a_broken_statement():
    assert coloured(COMMENTED) == [
        "a:definition f32:type /* one:comment",
        "b = two:comment",
        "*/:comment parameter:opcode 0:number",
        "c:definition negate:opcode a:instruction",
    ]


def test_a_range_may_start_inside_a_statement():
    assert coloured(COMMENTED, start=2, stop=4) == coloured(COMMENTED)[1:3]


def test_only_the_hlo_of_a_host_file_is_coloured():
    source = 'int n = 1;\nauto hlo = R"(ENTRY e {\n  a = s8[] constant(1)\n})"; // end\n'
    assert coloured(source, "pass_test.cc") == [
        "ENTRY:keyword e:computation_definition",
        "a:definition s8:type constant:opcode 1:number",
    ]


def test_a_vast_line_is_coloured_as_far_as_editors_draw_it():
    opened = Document("a = s8[50000] constant({" + "1, " * 49_999 + "1})")
    ((_, tokens),) = semantic_tokens(opened)
    assert 9_990 < tokens[-1].end <= 10_000
