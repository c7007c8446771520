import re

import pytest

from hlo_lsp.analysis.instruction_lookup import Address
from hlo_lsp.document.files import read_text
from hlo_lsp.features.passes import ModuleDumps
from hlo_lsp.inputs.dumps.dump_files import TOP, DumpFile
from hlo_lsp.inputs.dumps.folder import series_of
from hlo_lsp.inputs.dumps.history import histories_of_name
from tests.support.dump_folders import FUSED, SIMPLIFIED, START, line_of, write_dumps


def written(folder, *texts):
    paths = [folder / f"module_0000.f.{step:04}.p.after_pass{step}.before_x.txt" for step in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return paths


def histories(paths, name):
    found = histories_of_name({"m": series_of(paths[0])[0]}, Address.parse(name), read_text)
    return [[(event.dump.name.label, event.change) for event in events] for _, _, events in found]


def test_an_instruction_is_followed_into_a_fusion_under_either_name(tmp_path):
    paths = write_dumps(tmp_path)
    history = [
        ("before_optimizations", "there from the start, as f32[2,3] negate(%same)"),
        ("algsimp", "operand 0 changed from %same to %x"),
        ("fusion", "moved into %fused as %neg.1"),
    ]
    assert histories(paths, "neg") == histories(paths, "neg.1") == [history]


def test_where_an_instruction_ends_its_history_says_what_took_its_place(tmp_path):
    assert histories(write_dumps(tmp_path), "same")[0][-1] == ("algsimp", "removed; %x takes its place")


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("f32[2] negate(a)", "f32[2] abs(a)", "opcode changed from negate to abs"),
        ("f32[2] negate(a)", "s32[2] negate(a)", "shape changed from f32[2] to s32[2]"),
        ("f32[2,2]{1,0} copy(a)", "f32[2,2]{0,1} copy(a)", "layout changed from f32[2,2]{1,0} to f32[2,2]{0,1}"),
        ("(s8[], s8[]) copy(a)", "(s8[], u8[]) copy(a)", "shape of element {1} changed from s8[] to u8[]"),
        ("f32[] add(a, b)", "f32[] add(b, a)", "operands changed from (%a, %b) to (%b, %a)"),
        ("f32[] abs(a)", "f32[] abs(a),\n    sharding={replicated}", "sharding changed from none to {replicated}"),
        ("f32[] reverse(a), dimensions={0,1}", "f32[] reverse(a), dimensions={0, 1}", None),
    ],
)
def test_changes(tmp_path, old, new, change):
    texts = (f"ENTRY e {{\n  a = f32[2] parameter(0)\n  b = f32[2] parameter(1)\n  v = {v}\n}}\n" for v in (old, new))
    [history] = histories(written(tmp_path, *texts), "v")
    assert [words for _, words in history[1:]] == ([change] if change else [])


def layers(numbers, fused=False):
    """Four that share their metadata, as those of a Python loop do. `numbers` end the names."""
    above, lines, last = [], ["  %x = f32[4] parameter(0)"], "%x"
    for layer, n in enumerate(numbers):
        lines += [f"  %w.{n} = f32[4] parameter({layer + 1})", f"  %mul.{n} = f32[4] multiply({last}, %w.{n})"]
        if fused:
            body = f'  %p = f32[4] parameter(0)\n  %tanh.{9 - n} = f32[4] tanh(%p), metadata={{op_name="t"}}'
            above.append(f"%fused.{n} {{\n{body}\n}}")
            lines.append(f"  {(last := f'%fusion.{n}')} = f32[4] fusion(%mul.{n}), kind=kLoop, calls=%fused.{n}")
        else:
            lines.append(f'  {(last := f"%tanh.{n}")} = f32[4] tanh(%mul.{n}), metadata={{op_name="t"}}')
    return "\n".join(["HloModule m", *reversed(above), "ENTRY %main {", *lines, "}\n"])


def test_each_layer_steps_to_its_own_instruction_and_back_though_a_pass_deals_the_names_anew(tmp_path):
    paths = written(tmp_path, layers([0, 1, 2, 3]), layers([1, 2, 3, 0]), layers([1, 2, 3, 0], fused=True))
    for layer, last_name in enumerate(["%tanh.8", "%tanh.7", "%tanh.6", "%tanh.9"]):
        line = start = line_of(paths[0].read_text(), f"%tanh.{layer} =")
        for path, direction in [(paths[0], 1), (paths[1], 1), (paths[2], -1), (paths[1], -1)]:
            place = ModuleDumps(path).step(line, direction, read_text)
            line = place.range.start.line
            assert not place.note
            if place.dump.path == paths[2]:
                assert re.match(f"  {last_name} = ", paths[2].read_text().split("\n")[line])
        assert line == start
    assert len(histories(paths, "tanh.1")) == 2


def test_a_line_that_stays_is_followed_without_parsing_the_dumps(tmp_path, monkeypatch):
    paths = written(tmp_path, layers(range(9)), layers(range(9)).replace("%w.0)", "%x)"))
    monkeypatch.delattr(DumpFile, "live")
    assert len(histories(paths, "tanh.5")[0]) == 1


@pytest.mark.parametrize(
    ("old", "place", "new", "counterpart", "note"),
    [
        (START, "%sum =", FUSED, "%sum =", ""),
        (START, "%neg =", FUSED.replace("\n", "\r\n"), "%neg.1 =", ""),
        (START, "%same =", SIMPLIFIED, "%x =", "pass1 removed %same; %x takes its place"),
        (START, "ENTRY", FUSED, "ENTRY", ""),
    ],
    ids=["same", "cloned", "removed", "header"],
)
def test_steps(tmp_path, old, place, new, counterpart, note):
    place = ModuleDumps(written(tmp_path, old, new)[0]).step(line_of(old, place), 1, read_text)
    assert (place.range.start.line, place.note) == (line_of(new, counterpart), note)


def test_an_empty_dump_has_only_its_top(tmp_path):
    assert ModuleDumps(written(tmp_path, "", "")[0]).step(99, 1, read_text).range == TOP
