"""The fast route and Lark give the same statement."""

import random

import pytest

from hlo_lsp.syntax.fast_route.lines import read_regular
from hlo_lsp.syntax.parser import read_statements
from tests.support.samples import LINES
from tests.support.snapshots import described


def by_lark(line):
    reading = read_statements(line)
    return [described(statement) for statement in reading.statements] if not reading.failure else reading.failure


@pytest.mark.parametrize("line", LINES)
def test_lines_as_xla_prints_them_take_the_fast_route(line):
    assert list(map(described, read_regular(line))) == by_lark(line)


@pytest.mark.parametrize("fields", ['op_name="a/{}"', 'op_name="a" stack_frame_id={}', 'op_type="{}" source_line=2'])
def test_lines_that_differ_only_in_metadata_share_their_attributes(fields):
    """Else the verifier could not tell that they look alike."""
    line = '  a = f32[] abs(b), sharding={{replicated}}, frontend_attributes={{k="v"}}, metadata={{{}}}, k=1'
    (first,), (second,) = (read_regular(line.format(fields.format(number))) for number in (1, 2))
    assert first.attributes is second.attributes


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_fast_route_takes_lark_reads_alike(seed):
    rng, taken = random.Random(seed), 0
    for _ in range(1500):
        line = rng.choice(LINES)
        place = rng.randrange(len(line))
        line = line[:place] + rng.choice(["", *" ,%(){}[]=:\"'1a/-"]) + line[place + rng.randrange(2) :]
        if (statements := read_regular(line)) and "constant(" not in line:
            taken += 1
            assert list(map(described, statements)) == by_lark(line), line
    assert taken > 100
