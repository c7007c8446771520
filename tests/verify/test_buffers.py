import pytest

from tests.support.snippets import check, document

IN_PLACE = "output_to_operand_aliasing={{}: (0, {})}"
CREATE = 'a = b(f32[2]) custom-call(), custom_call_target="CreateBuffer"'
PIN, UNPIN, WRITE = (f'custom_call_target="{target}", {IN_PLACE}' for target in ("Pin", "Unpin", "write"))


def test_from_pin_to_unpin():
    check(f"""
        x = f32[2] parameter(0)
        i = s32[] parameter(1)
        a = b(f32[2]) custom-call(x), {PIN}
        w = b(f32[2]) custom-call(a), {WRITE}
        d = b(f32[2]) dynamic-update-slice(w, x, i)
        t = (f32[2], b(f32[2])) tuple(x, d)
        g = b(f32[2]) get-tuple-element(t), index=1
        u = f32[2] custom-call(g), {UNPIN}
    """)


@pytest.mark.parametrize(
    ("instruction", "underlined", "words"),
    [
        ('b(f32[2]) custom-call(x), custom_call_target="CreateBuffer"', "x", "takes 0 operands"),
        ('f32[2] custom-call(), custom_call_target="CreateBuffer"', "f32[2]", "gives a buffer"),
        (f"b(f32[2]) custom-call(a), {PIN}", "a", "takes an array that is no buffer"),
        (f"f32[2] custom-call(x), {PIN}", "f32[2]", "gives a buffer"),
        (f"b(f32[<=2]) custom-call(x), {PIN}", "b(f32[<=2])", "keeps its operand's dimensions"),
        ('b(f32[2]) custom-call(x), custom_call_target="Pin"', "custom-call", "works in place"),
        (f"f32[2] custom-call(x), {UNPIN}", "x", "takes a buffer"),
        (f"b(f32[2]) custom-call(a), {UNPIN}", "b(f32[2])", "gives an array"),
        ('f32[2] custom-call(a), custom_call_target="read"', "a", "%a has 0"),
        ('((b(f32[2])), f32[], s32[]) custom-call-start(a), custom_call_target="read"', "a", "%a has 0"),
        ('b(f32[2]) custom-call(x), custom_call_target="make"', "b(f32[2])", "the result has 0"),
    ],
)
def test_invalid_call(instruction, underlined, words):
    column = instruction.index(f"({underlined})") + 1 if len(underlined) == 1 else instruction.index(underlined)
    mark = "//".ljust(4 + column) + "^" * len(underlined)
    done = "d = f32[] custom-call-done(c)" * ("-start" in instruction)
    check(f"x = f32[2] parameter(0)\n{CREATE}\nc = {instruction}\n{mark} invalid-buffer-call: {words}\n{done}")


def test_misplaced():
    check("""
        a = (b(f32[2])) parameter(0)
        //  ^^^^^^^^^^^ misplaced-buffer: inputs cannot be buffers
    """)
    check(f"""
        {CREATE}
        c = b(f32[2]) copy(a)
        //                 ^ misplaced-buffer: copy cannot take a buffer
    """)


def test_two_writers_through_a_tuple():
    [found] = check(f"""
        {CREATE}
        // <- shared-buffer: %a has 2
        t = (b(f32[2])) tuple(a)
        g = b(f32[2]) get-tuple-element(t), index=0
        u = f32[2] custom-call(g), {UNPIN}
        v = f32[2] custom-call(a), {UNPIN}
    """)
    assert [note.message for note in found.related] == ["%u takes it", "%v takes it"]


def test_a_loop_body_hands_its_buffer_on():
    check(f"""
        body {{
          p = (b(f32[2])) parameter(0)
        // <- shared-buffer: element {{0}} of %p has 2
          g = b(f32[2]) get-tuple-element(p), index=0
          u = f32[2] custom-call(g), {UNPIN}
          ROOT t = (b(f32[2])) tuple(g)
        }}
        condition {{
          p = (b(f32[2])) parameter(0)
          ROOT c = pred[] constant(false)
        }}
        ENTRY main {{
          {CREATE}
          t = (b(f32[2])) tuple(a)
          w = (b(f32[2])) while(t), condition=condition, body=body
        }}
    """)


def test_findings_follow_edits():
    first, second = (f"{name} = f32[2] custom-call(a), {UNPIN}\n" for name in "uv")
    opened = document("x = f32[] constant(0)")
    for body, codes in [(first, []), (first + second, ["shared-buffer"]), (second, [])]:
        opened.edit(None, f"ENTRY main {{\n{CREATE}\n{body}}}\n")
        opened.refresh()
        assert [found.code for found in opened.diagnostics()] == codes
