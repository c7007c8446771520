from hlo_lsp.analysis.memory.allocation import Block, allocated_bytes, together


def temporary(size, start, end):
    return Block(size, [(start, end)])


def reserved(size, *spans):
    return Block(size, spans, is_reserved=True)


def test_temporaries_share_the_heap_in_turn():
    assert allocated_bytes([temporary(8, 0, 1), temporary(6, 2, 3), temporary(4, 3, 4)]) == 10


def test_an_output_is_reserved_before_it_is_made():
    assert allocated_bytes([temporary(10, 0, 1), reserved(8, (5, 9))]) == 18


def test_an_idle_output_takes_in_one_temporary_at_a_time():
    output = reserved(8, (5, 9))
    assert allocated_bytes([temporary(8, 0, 1), temporary(6, 2, 4), output]) == 8
    assert allocated_bytes([temporary(4, 0, 2), temporary(3, 2, 4), output]) == 11
    assert allocated_bytes([temporary(8, 4, 5), output]) == 16


def test_a_donated_argument_is_idle_between_its_last_use_and_the_output():
    assert allocated_bytes([temporary(8, 2, 4), reserved(8, (0, 1), (5, 9))]) == 8


def test_a_remedy_replaces_blocks():
    first, second = temporary(8, 0, 9), temporary(8, 1, 8)
    assert allocated_bytes([first, second], {first: [], second: [temporary(2, 1, 8)]}) == 2


def test_pieces_and_a_checkpoint_of_the_same_block_both_count():
    saved, between = temporary(80, 0, 9), temporary(5, 4, 5)
    checkpoint, pieces = {saved: [temporary(80, 0, 1), temporary(80, 8, 9)]}, {saved: [temporary(10, 0, 9)]}
    for both in (together(checkpoint, pieces), together(pieces, checkpoint)):
        assert allocated_bytes([saved, between], both) == 10
