"""No fault hides another, and none is reported twice."""

import random

import pytest

from hlo_lsp.document.document import Document
from tests.support.generated import model
from tests.support.snippets import check

FAULTS = [
    ("%sum.", "dimensions={1}", "dimensions={7}"),
    ("%mul.", ", %scale.", ", %w."),
    ("%scale.", " broadcast(", " broadcst("),
    ("%dot.", ", %w.", ", %nowhere."),
    ("%spread.", "), dimensions", ")), dimensions"),
    ("%out.", "calls=%fused.", "calls=%lost."),
    ("ROOT %s", "f32[]", "f32[2]"),
]


@pytest.mark.parametrize("seed", range(20))
def test_five_faults_give_five_errors(seed):
    chance, lines, spoilt = random.Random(seed), model(0.02).split("\n"), []
    for start, old, new in chance.sample(FAULTS, 5):
        number = chance.choice([n for n, line in enumerate(lines) if line.lstrip().startswith(start) and old in line])
        lines[number] = lines[number].replace(old, new)
        spoilt.append(number)
    found = [d.range.start.line for d in Document("\n".join(lines), "").diagnostics() if d.severity == "error"]
    assert sorted(found) == sorted(spoilt)


def test_a_wrong_root_is_held_against_a_signature_as_in_xla_but_not_against_callers():
    check("""
        HloModule m
        f (p: f32[2]) -> f32[2] {
        //               ^^^^^^ signature-mismatch
          p = f32[2] parameter(0)
          ROOT r = f32[3] negate(p)
          //       ^^^^^^ result-shape-mismatch
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2] call(a), to_apply=f
        }
    """)


def test_a_warning_hides_no_error():
    check("""
        a = f32[3] parameter(0)
        b = f32[3] all-to-all(a), dimensions={1}, replica_groups=[0,2]<=[0]
        //                                   ^^^ invalid-dimension
        //                                                       ^^^^^^^^^^ doubtful-replica-groups
    """)


def test_the_wrong_opcode_is_one_fault():
    check("""
        a = f32[2] parameter(0)
        b = f32[2] pad(a), dimensions={0}
        //         ^^^ operand-count: is it the right opcode?
    """)


def test_a_wrong_shape_is_not_held_against_the_sharding():
    check("""
        a = f32[2] parameter(0)
        b = f32[2,2] negate(a), sharding={devices=[2]<=[2]}
        //  ^^^^^^^^ result-shape-mismatch
    """)


def test_a_target_sees_what_a_short_form_wraps():
    source = """
        a = f32[2,3] parameter(0)
        b = ((f32[2,3]), f32[3,2,4]) broadcast-start(a), dimensions={1,0}
        //                                                          ^^^^^ transposing-broadcast
        c = f32[3,2,4] broadcast-done(b)
    """
    check(source, target="gpu", layout_sensitive=True)
