from tests.support.dump_folders import START


def test_the_module_goes_to_standard_output(run):
    status, out, err = run("extract", "-", "neg", "--depth=1", stdin=START)
    assert (status, err) == (0, "") and "%same = f32[2,3]{1,0} copy(%x)" in out and "%sum" not in out
    assert run("check", "-", stdin=out) == (0, "", "")


def test_what_cannot_be_extracted(run):
    assert run("extract", "-", "nag", stdin="a = f32[] abs(b)") == (
        2,
        "",
        "hlo-lsp: there is no instruction nag; among the names are a\n",
    )
    assert run("extract", "missing.hlo", "a").status == run("extract", "-", "a", "--depth=-1").status == 2


def test_control_characters_become_escapes(run):
    out = run("extract", "-", "neg", stdin=START.replace("jit(f)", "\x1b[2J")).out
    assert 'op_name="\\033[2J/neg"' in out
    assert run("check", "-", stdin=out).status == 0


def test_an_escape_does_not_swallow_the_digits_after_it(run):
    assert 'op_name="\\001abc/neg"' in run("extract", "-", "neg", stdin=START.replace("jit(f)", "\x01abc")).out
