from hlo_lsp.features.hover.markup import Hlo, Item, Line, Link, Quote, first_few, render

LINES = [Hlo("f32[]"), Line("See ", Link("this", "https://example.invalid")), Item(Quote("a")), Item("b")]


def test_markdown_and_plain_text_say_the_same():
    assert render(LINES, as_markdown=True) == "```hlo\nf32[]\n```\n\nSee [this](https://example.invalid)\n\n- `a`\n- b"
    assert render(LINES, as_markdown=False) == "f32[]\n\nSee this: https://example.invalid\n- a\n- b"


def test_no_text_can_end_its_quote_or_block():
    assert render([Line(Quote("`` [a](b)\n\n`"))], as_markdown=True) == r"``` `` [a](b)\n\n` ```"
    assert render([Hlo("\n```\n![a](b)")], as_markdown=True) == "````hlo\n\\n```\\n![a](b)\n````"


def test_prose_is_escaped():
    assert render([Line("![a](b) <i> x://y")], as_markdown=True) == r"!\[a\](b) \<i\> x\://y"


def test_a_long_list_says_how_much_is_left_out():
    lines = first_few((Item(str(number)) for number in range(10**9)), 10**9)
    assert render(lines, as_markdown=False).endswith("- 5\n- … and 999,999,994 more")
