from tests.support.dump_folders import FUSED

PADDED = """
ENTRY main {
  small = f32[16] parameter(0)
  padded = f32[1,100]{1,0:T(8,128)} parameter(1), metadata={op_name="w\x1b[2J"}
  ROOT both = (f32[16], f32[1,100]{1,0:T(8,128)}) tuple(small, padded)
}
"""


def test_the_table_has_the_largest_first_and_says_what_it_is_not(run):
    status, out, err = run("sizes", "-", stdin=PADDED)
    _, first, second, _, caveat = out.splitlines()
    assert (status, err) == (0, "")
    assert " ".join(first.split()) == "4 KiB 3.61 KiB 4 %padded parameter f32[1,100]{1,0:T(8,128)} w\\x1b[2J"
    assert "%small" in second and "not peak memory" in caveat


def test_json(run):
    result = run("sizes", "-", "--format=json", "--top=1", stdin=PADDED).json
    [value] = result["values"]
    assert value.items() >= {"name": "padded", "line": 4, "bytes": 4096, "paddingBytes": 3696}.items()
    assert "not peak memory" in result["note"]


def test_values_without_memory_of_their_own_are_listed_on_request(run):
    def names(*flags):
        return [value["name"] for value in run("sizes", "-", "--format=json", *flags, stdin=FUSED).json["values"]]

    assert names() == ["x", "fusion", "sum"]
    assert names("--all") == ["p", "neg.1", "x", "fusion", "sum"]


def test_the_python_line(run):
    assert "model.py:7 in layer" in run("sizes", "-", stdin=FUSED).out


def test_broken_input(run):
    status, out, err = run("sizes", "-", stdin=PADDED.replace("parameter(0)", "parameter(0"))
    assert status == 0 and "%padded" in out and "has errors" in err
    assert run("sizes", "-", stdin="not HLO at all").status == 2
