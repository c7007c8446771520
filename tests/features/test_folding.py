from hlo_lsp.features.folding import Fold, folds
from tests.support.snippets import document


def folded(source):
    [region] = document(source).regions
    return sorted(folds(region, region.nodes()))


def test_comments_tables_computations_and_long_statements_fold():
    source = """
        // Two lines
        // of comment.
        HloModule m

        FileNames
        1 "a.py"
        2 "b.py"

        FunctionNames

        ENTRY e {
          a = f32[] parameter(0),
            metadata={op_name="a"}

          /* A block
             comment. */
          b = f32[] negate(a)
        }
    """
    assert folded(source) == [Fold(0, 1, True), Fold(4, 6), Fold(10, 16), Fold(11, 12), Fold(14, 15, True)]


def test_a_computation_that_is_cut_off_folds_as_far_as_it_goes():
    assert folded("ENTRY e {\n  a = f32[] parameter(0)\n  b = f32[] negate(") == [Fold(0, 2)]


def test_one_line_does_not_fold():
    assert folded("ENTRY e { a = f32[] parameter(0) }") == []
