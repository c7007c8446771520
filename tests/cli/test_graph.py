from tests.support.editing import SUBTRACT


def test_dot_has_the_neighbours_and_their_errors(run):
    status, out, err = run("graph", "-", "Arg", "--depth", "1", stdin=SUBTRACT)
    assert (status, err) == (0, "")
    assert out.startswith("digraph hlo {\n") and out.endswith("\n}\n")
    assert r'"Arg" [label="%Arg\nparameter(0)\ns64[]"' in out
    assert out.count(" -> ") == 1 and r"\nerror: " in out and r"\n+1 operand" in out


def test_the_documents_text_stays_text(run):
    out = run("graph", "-", "a", stdin='a = f32[] custom-call(), custom_call_target="\\"]\\\\N&lt;\x1b"').out
    assert r"custom-call \"]\\N&amp;lt;\\x1b\n" in out


def test_what_is_left_out_is_said_in_the_picture_and_on_standard_error(run):
    text = "a = f32[] parameter(0)\n" + "".join(f"u{number} = f32[] abs(a)\n" for number in range(300))
    status, out, err = run("graph", "-", ":1", stdin=text)
    assert status == 0 and "leaving out 101 instructions" in out and "leaving out 101 instructions" in err


def test_what_cannot_be_drawn(run):
    status, out, err = run("graph", "-", "Arh", stdin=SUBTRACT)
    assert (status, out) == (2, "") and "did you mean Arg?" in err
    assert run("graph", "missing.hlo", "a").status == run("graph", "-", "Arg", "--depth=-1").status == 2
