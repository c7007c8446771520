from tests.support.snippets import check

COMBINERS = """
    sum {
        x = f32[] parameter(0)
        y = f32[] parameter(1)
        total = f32[] add(x, y)
    }
    latest {
        old0 = f32[] parameter(0)
        old1 = s32[] parameter(1)
        new0 = f32[] parameter(2)
        new1 = s32[] parameter(3)
        pair = (f32[], s32[]) tuple(new0, new1)
    }
"""


def check_scatter(instructions):
    check(f"{COMBINERS}    ENTRY main {{{instructions}}}")


def test_gather_stacks_slices():
    check("""
        a = f32[5,3] parameter(0)
        b = s32[5] parameter(1)
        c = f32[5] parameter(2)
        r0 = f32[5,3] gather(a, b), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
            index_vector_dim=1, slice_sizes={1,3}
        r1 = f32[3,5] gather(a, b), offset_dims={0}, collapsed_slice_dims={0}, start_index_map={0},
            index_vector_dim=1, slice_sizes={1,3}
        r2 = f32[3,5] gather(a, b), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
        //   ^^^^^^^^ result-shape-mismatch
            index_vector_dim=1, slice_sizes={1,3}
        r3 = f32[5,3] gather(a, c), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
        //                      ^ unsupported-element-type
            index_vector_dim=1, slice_sizes={1,3}
    """)


def test_gather_checks_its_dimension_numbers():
    check("""
        a = f32[5,3] parameter(0)
        b = s32[5] parameter(1)
        r0 = f32[5,3] gather(a, b), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
            index_vector_dim=2, slice_sizes={1,3}
        //                   ^ invalid-dimension
        r1 = f32[5,3] gather(a, b), offset_dims={2}, collapsed_slice_dims={0}, start_index_map={0},
        //                                      ^^^ invalid-dimension
            index_vector_dim=1, slice_sizes={1,3}
        r2 = f32[5,3] gather(a, b), offset_dims={1,0}, collapsed_slice_dims={}, start_index_map={0},
        //                                      ^^^^^ invalid-dimension: ascending
            index_vector_dim=1, slice_sizes={1,3}
        r3 = f32[5,3] gather(a, b), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0},
        //                                      ^^ invalid-dimension: 0 + 1 + 0
            index_vector_dim=1, slice_sizes={1,3}
        r4 = f32[5,3] gather(a, b), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0,1},
        //                                                                                     ^^^^^ invalid-dimension
            index_vector_dim=1, slice_sizes={1,3}
    """)


def test_gather_checks_its_slice_sizes():
    check("""
        a = f32[5,3] parameter(0)
        b = s32[5] parameter(1)
        r0 = f32[5,3] gather(a, b), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
            index_vector_dim=1, slice_sizes={1,4}
        //                                  ^^^^^ invalid-attribute: 0 to 3
        r1 = f32[5,3] gather(a, b), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
            index_vector_dim=1, slice_sizes={2,3}
        //                                  ^^^^^ invalid-attribute: at most 1
    """)


def test_gather_pairs_batching_dimensions():
    check("""
        a = f32[5,3] parameter(0)
        b = s32[5] parameter(1)
        r0 = f32[5,3] gather(a, b), offset_dims={1}, collapsed_slice_dims={}, start_index_map={1},
            index_vector_dim=1, slice_sizes={1,3}, operand_batching_dims={0}, start_indices_batching_dims={0}
        r1 = f32[5,3] gather(a, b), offset_dims={1}, collapsed_slice_dims={}, start_index_map={1},
            index_vector_dim=1, slice_sizes={1,3}, operand_batching_dims={0}
        //                                                               ^^^ invalid-dimension
    """)


def test_scatter_takes_a_window_for_each_index():
    check_scatter("""
        a = f32[5,3] parameter(0)
        b = s32[5] parameter(1)
        c = f32[5,2] parameter(2)
        d = f32[5,4] parameter(3)
        e = f32[4,2] parameter(4)
        f = f32[5] parameter(5)
        g = s32[5,2] parameter(6)
        r0 = f32[5,3] scatter(a, b, c), update_window_dims={1}, inserted_window_dims={0},
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
        r1 = f32[5,3] scatter(a, b, d), update_window_dims={1}, inserted_window_dims={0},
        //                          ^ operand-shape-mismatch: must fit
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
        r2 = f32[5,3] scatter(a, b, e), update_window_dims={1}, inserted_window_dims={0},
        //                          ^ operand-shape-mismatch: each index vector
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
        r3 = f32[5,3] scatter(a, b, f), update_window_dims={1}, inserted_window_dims={0},
        //                          ^ operand-shape-mismatch: 2 dimensions
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
        r4 = f32[5,3] scatter(a, b, g), update_window_dims={1}, inserted_window_dims={0},
        //                          ^ operand-type-mismatch
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
    """)


def test_scatter_checks_its_dimension_numbers():
    check_scatter("""
        a = f32[5,3] parameter(0)
        b = s32[5] parameter(1)
        c = f32[5,2] parameter(2)
        r0 = f32[5,3] scatter(a, b, c), update_window_dims={1}, inserted_window_dims={},
            scatter_dims_to_operand_dims={1}, index_vector_dim=1, to_apply=sum, input_batching_dims={0}, scatter_indices_batching_dims={0}
        r1 = f32[5,3] scatter(a, b, c), update_window_dims={1}, inserted_window_dims={2},
        //                                                                           ^^^ invalid-dimension
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
        r2 = f32[5,3] scatter(a, b, c), update_window_dims={1}, inserted_window_dims={},
        //                                                 ^^^ invalid-dimension
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
        r3 = f32[5,3] scatter(a, b, c), update_window_dims={1}, inserted_window_dims={0},
            scatter_dims_to_operand_dims={}, index_vector_dim=1, to_apply=sum
        //                               ^^ invalid-dimension
    """)


def test_scatter_takes_several_operands():
    check_scatter("""
        a = f32[5,3] parameter(0)
        b = s32[5,3] parameter(1)
        c = s32[5] parameter(2)
        d = f32[5,2] parameter(3)
        r0 = (f32[5,3], s32[5,3]) scatter(a, b, c, a, b), update_window_dims={1}, inserted_window_dims={0},
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=latest
        r1 = f32[5,3] scatter(a, c, d), update_window_dims={1}, inserted_window_dims={0},
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=latest
        //                                                                 ^^^^^^ callee-mismatch
        r2 = f32[5,3] scatter(a, c), update_window_dims={1}, inserted_window_dims={0},
        //                    ^^^^ operand-count
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
    """)
