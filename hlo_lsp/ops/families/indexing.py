"""Gather and scatter: reading and writing slices at places that an array of indices gives."""

from hlo_lsp.ir.comparison import COMPATIBLE, same_size
from hlo_lsp.ir.elements import INTEGER
from hlo_lsp.ir.shapes import Shape, array, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import BOOL, COMPUTATION, INT, INT_LIST, optional, required
from hlo_lsp.ops.costs import Cost, Job, bytes_of, takes_a_part
from hlo_lsp.ops.families.common.callees import check_element_parameter, check_reducer
from hlo_lsp.ops.families.common.sizes import check_slice_sizes, size_text
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Trait, packed
from hlo_lsp.syntax.outline import ARGUMENTS
from hlo_lsp.text.wording import braced, count

_INDEX_MAP = required(INT_LIST, "For each component of an index vector, the operand's dimension that it indexes.")
_OPERAND_BATCH = optional(INT_LIST, "The operand's dimensions that are paired with dimensions of the indices.")
_INDICES_BATCH = optional(INT_LIST, "The dimensions of the indices that are paired with those of the operand.")
_INDICES = {
    "index_vector_dim": required(
        INT, "The dimension of the indices that holds each index vector; their rank if each index is one number."
    ),
    "indices_are_sorted": optional(BOOL, "A promise that the indices are in ascending order."),
}


class _Indices:
    """An array of index vectors."""

    def __init__(self, op: Operation, number: int) -> None:
        self.op, self.operand = op, op.array_operand(number)
        op.check_kind(self.operand, INTEGER, "indices")
        shape, self.vector_dim = self.operand.shape, op.integer("index_vector_dim")
        if not 0 <= self.vector_dim <= shape.rank:
            message = f"index_vector_dim is {self.vector_dim}, but {self.operand.is_}, which allows 0 to {shape.rank}"
            op.fail(codes.INVALID_DIMENSION, message, self.operand, at=value_of("index_vector_dim"))
        self.vector_size = (*shape.dims, 1)[self.vector_dim]
        self.batch = [d for d in range(shape.rank) if d != self.vector_dim]
        """These dimensions count the index vectors."""

    def check_map(self, source: Operand, attribute: str) -> None:
        mapped = self.op.check_dimensions_of(source, attribute)
        if not same_size(len(mapped), self.vector_size):
            message = (
                f"{attribute} lists {count(len(mapped), 'dimension')}, but each index vector has "
                f"{count(self.vector_size, 'component')}: {self.operand.is_} and index_vector_dim is {self.vector_dim}"
            )
            self.op.fail(codes.INVALID_DIMENSION, message, self.operand, at=value_of(attribute))

    def check_batching(self, source: Operand, theirs: str, ours: str) -> tuple[int, ...]:
        """Returns the operand's batching dimensions."""
        op = self.op
        dimensions, partners = _ascending_dimensions(op, source, theirs), op.integers(ours)
        if len(dimensions) != len(partners):
            message = f"{theirs} and {ours} pair up, but list {len(dimensions)} and {len(partners)} dimensions"
            op.fail(codes.INVALID_DIMENSION, message, at=value_of(ours if ours in op.attributes else theirs))
        if self.vector_dim in partners:
            message = f"dimension {self.vector_dim} holds the index vectors, so it cannot be in {ours}"
            op.fail(codes.INVALID_DIMENSION, message, self.operand, at=value_of(ours))
        op.check_dimensions_of(self.operand, ours)
        return dimensions


def _ascending(op: Operation, attribute: str) -> tuple[int, ...]:
    dimensions = op.integers(attribute)
    if list(dimensions) != (ordered := sorted(set(dimensions))):
        message = f"{attribute} lists its dimensions once each and in ascending order, but is {braced(dimensions)}"
        op.fail(codes.INVALID_DIMENSION, message, at=value_of(attribute), replacement=braced(ordered))
    return dimensions


def _ascending_dimensions(op: Operation, operand: Operand, attribute: str) -> tuple[int, ...]:
    op.check_dimensions_of(operand, attribute)
    return _ascending(op, attribute)


def _window_dimensions(op: Operation, source: Operand, window: str, dropped: str, batching: str) -> list[int]:
    """Returns the operand's dimensions in the window. Each of the others is dropped from it, or is a batching one."""
    counts = [len(op.integers(attribute)) for attribute in (window, dropped, batching)]
    if sum(counts) != source.shape.rank:
        message = (
            f"{window}, {dropped} and {batching} together need one entry for each dimension of {source}, "
            f"which is {source.shape}, but have {' + '.join(map(str, counts))}"
        )
        op.fail(codes.INVALID_DIMENSION, message, source, at=value_of(window))
    left_out = {*op.integers(dropped), *op.integers(batching)}
    return [d for d in range(source.shape.rank) if d not in left_out]


@opcode(
    "gather",
    "operand, indices",
    {
        "offset_dims": required(INT_LIST, "The result's dimensions that run within a slice."),
        "collapsed_slice_dims": required(INT_LIST, "The slice's dimensions of size 1 that the result leaves out."),
        "start_index_map": _INDEX_MAP,
        "slice_sizes": required(INT_LIST, "The size of a slice in each dimension of the operand."),
        "operand_batching_dims": _OPERAND_BATCH,
        "start_indices_batching_dims": _INDICES_BATCH,
        **_INDICES,
    },
    section="gather",
    infers_shape=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=takes_a_part,
)
def gather(op: Operation) -> Shape:
    """Cuts one slice out of the operand for each index vector, and stacks the slices."""
    source, indices = op.array_operand(0), _Indices(op, 1)
    offsets = _ascending(op, "offset_dims")
    rank = len(offsets) + len(indices.batch)
    if strays := [d for d in offsets if not 0 <= d < rank]:
        message = (
            f"offset_dims names dimension {strays[0]}, but the result has {count(rank, 'dimension')}: "
            f"{len(offsets)} from offset_dims and {len(indices.batch)} from {indices.operand}"
        )
        op.fail(codes.INVALID_DIMENSION, message, indices.operand, at=value_of("offset_dims"))
    indices.check_map(source, "start_index_map")
    _ascending_dimensions(op, source, "collapsed_slice_dims")
    indices.check_batching(source, "operand_batching_dims", "start_indices_batching_dims")
    sizes = check_slice_sizes(op, source, "slice_sizes")
    window = _window_dimensions(op, source, "offset_dims", "collapsed_slice_dims", "operand_batching_dims")
    for attribute in ("collapsed_slice_dims", "operand_batching_dims"):
        for d in op.integers(attribute):
            if sizes[d] > 1:
                message = f"dimension {d} is in {attribute}, so its slice size is at most 1, but it is {sizes[d]}"
                op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of("slice_sizes"))

    shape, batch = source.shape, indices.operand.shape.pick(indices.batch)
    within = ((sizes[d], shape.dynamic[d] and sizes[d] == shape.dims[d]) for d in window)
    across = zip(batch.dims, batch.dynamic, strict=True)
    dimensions = [next(within if d in offsets else across) for d in range(rank)]
    return array(shape.element_type, (size for size, _ in dimensions), (flag for _, flag in dimensions))


def _scatter_cost(job: Job) -> Cost:
    """Counts only as much of each operand as its updates hold, both as read and as written."""
    updates = job.operands[len(job.operands) // 2 + 1 :]
    touched = dict(enumerate(map(bytes_of, updates)))
    return Cost(reads=touched, writes=sum(touched.values()), applies={"to_apply": updates[0].element_count})


@opcode(
    "scatter",
    "operands..., indices, updates...",
    {
        "update_window_dims": required(INT_LIST, "The dimensions of the updates that run within a window."),
        "inserted_window_dims": required(INT_LIST, "The window's dimensions of size 1 that the updates leave out."),
        "scatter_dims_to_operand_dims": _INDEX_MAP,
        "to_apply": required(COMPUTATION, "Combines the present elements with their updates."),
        "input_batching_dims": _OPERAND_BATCH,
        "scatter_indices_batching_dims": _INDICES_BATCH,
        **_INDICES,
        "unique_indices": optional(BOOL, "A promise that no element is updated twice."),
    },
    section="scatter",
    infers_shape=True,
    mixes_precision=True,
    traits=Trait.CHANGES_ELEMENT_SIZE,
    overwrites=lambda form: packed(form.operand_count // 2),
    cost=_scatter_cost,
)
def scatter(op: Operation) -> Shape:
    """Combines one window of the updates into the operand for each index vector. Takes several operands at once."""
    inputs, is_odd = divmod(len(op.operand_shapes), 2)
    if not is_odd or not inputs:
        given = count(len(op.operand_shapes), "operand")
        message = f"scatter takes some arrays, the indices, and an update for each array, but has {given}"
        op.fail(codes.OPERAND_COUNT, message, at=ARGUMENTS)
    operands, indices = op.array_operands(), _Indices(op, inputs)
    sources, updates = operands[:inputs], operands[inputs + 1 :]
    for source, update in zip(sources, updates, strict=True):
        _check_update(op, source, indices, update)
    for source, update in zip(sources, updates, strict=True):
        op.check_same_type(source, update)
    if combiner := op.known_callee("to_apply"):
        check_reducer(op, combiner, sources)
        if not op.options.allow_mixed_precision:
            for number, operand in enumerate(sources + updates):
                check_element_parameter(op, operand, combiner, number, COMPATIBLE)
    return sources[0].shape if inputs == 1 else tuple_of(source.shape for source in sources)


def _check_update(op: Operation, source: Operand, indices: _Indices, update: Operand) -> None:
    inner = len(op.integers("update_window_dims"))
    if update.shape.rank != inner + len(indices.batch):
        message = (
            f"scatter needs updates of {count(inner + len(indices.batch), 'dimension')}, {inner} from "
            f"update_window_dims and {len(indices.batch)} from {indices.operand}, but {update.is_}"
        )
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, update, indices.operand)
    within = _ascending_dimensions(op, update, "update_window_dims")
    _ascending_dimensions(op, source, "inserted_window_dims")
    indices.check_map(source, "scatter_dims_to_operand_dims")
    indices.check_batching(source, "input_batching_dims", "scatter_indices_batching_dims")
    window = _window_dimensions(op, source, "update_window_dims", "inserted_window_dims", "input_batching_dims")
    for ours, theirs in zip(within, window, strict=False):
        if update.shape.dims[ours] > source.shape.dims[theirs]:  # As in XLA, only `?` fits in `?`.
            found = f"{_dimension(update, ours)} and {_dimension(source, theirs)}"
            op.fail(codes.OPERAND_SHAPE_MISMATCH, f"each window must fit in the operand, but {found}", update, source)
    across = (d for d in range(update.shape.rank) if d not in within)
    for ours, theirs in zip(across, indices.batch, strict=True):
        if not same_size(update.shape.dims[ours], indices.operand.shape.dims[theirs]):
            found = f"{_dimension(update, ours)} and {_dimension(indices.operand, theirs)}"
            message = f"scatter needs one window for each index vector, but {found}"
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, update, indices.operand)


def _dimension(operand: Operand, dimension: int) -> str:
    return f"dimension {dimension} of {operand}, {operand.shape}, is {size_text(operand.shape.dims[dimension])}"
