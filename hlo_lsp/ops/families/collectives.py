"""Opcodes in which groups of devices combine or exchange arrays."""

from collections.abc import Sequence

from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.elements import S32, U32
from hlo_lsp.ir.shapes import UNBOUNDED, Shape, array, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import BOOL, COMPUTATION, INT_LIST, one_of, optional, required
from hlo_lsp.ops.costs import arithmetic
from hlo_lsp.ops.families.common.replica_groups import GLOBAL_IDS, GROUPS, check_groups, written_groups
from hlo_lsp.ops.families.transfers import started
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import ITS_OPERAND, OUTPUT_OF_ITS_START, Route, Trait, packed, routes
from hlo_lsp.syntax.outline import ARGUMENTS, SHAPE
from hlo_lsp.text.wording import count

_CONSTRAINED = GROUPS | {"constrain_layout": optional(BOOL, "Whether XLA must keep the layouts as they are written.")}
_GATHER = _CONSTRAINED | GLOBAL_IDS | {"dimensions": required(INT_LIST, "The one dimension to concatenate along.")}
_REDUCER = _CONSTRAINED | GLOBAL_IDS | {"to_apply": required(COMPUTATION, "Combines two elements into one.")}
_REDUCE = _REDUCER | {
    "mode": optional(
        one_of("cross_replica", "cross_partition", "cross_replica_and_partition", "flattened_id"),
        "How the groups are read. XLA goes by channel_id and use_global_device_ids all the same.",
    )
}
_DYNAMIC_ROOT = {"has_dynamic_root": optional(BOOL, "Whether the last operand gives the root device of each array.")}


def one_or_tuple(shapes: Sequence[Shape]) -> Shape:
    return shapes[0] if len(shapes) == 1 else tuple_of(shapes)


@opcode("replica-id", section="replicaid", infers_shape=True, doc="The number of the replica that runs this.")
@opcode("partition-id", section="partitionid", infers_shape=True, doc="The number of the partition that runs this.")
def device_id(_: Operation) -> Shape:
    return array(U32)


@opcode(
    "all-gather",
    "operand, [operands...]",
    _GATHER,
    section="allgather",
    mixes_precision=True,
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT_ACROSS_MODULES,
)
def all_gather(op: Operation) -> Shape:
    """Gives each device the arrays of all the devices in its group, concatenated along one dimension."""
    return _gathered(op, op.result)


@opcode(
    "all-gather-start",
    "operand, [operands...]",
    _GATHER,
    section="allgather",
    mixes_precision=True,
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT | Trait.REPACKS,
    forwards=lambda form: packed(form.operand_count, at=(0,)),
    finished_by="all-gather-done",
)
def all_gather_start(op: Operation) -> Shape:
    """Begins an all-gather, and gives a pair of its operands and its results for all-gather-done."""
    gathered = _gathered(op, op.result.at([1]))
    return tuple_of([one_or_tuple([operand.shape for operand in op.operands]), gathered])


@opcode(
    "all-gather-done",
    "start",
    section="allgather",
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT | Trait.REPACKS,
    forwards=OUTPUT_OF_ITS_START,
)
def all_gather_done(op: Operation) -> Shape:
    """Waits for an all-gather-start, and gives its results."""
    return started(op, 2)[1]


def _gathered(op: Operation, declared: Shape | None) -> Shape:
    devices = check_groups(op, spans_partitions=True)
    dimension, sizes = _sizes_along_dimension(op)
    shards = _shard_count(op, devices, dimension, declared, gathers=True)
    return _resized(op, dimension, [size if size == UNBOUNDED else size * shards for size in sizes])


@opcode(
    "reduce-scatter",
    "operand, [operands...]",
    _REDUCE | {"dimensions": required(INT_LIST, "The one dimension to split along.")},
    section="reducescatter",
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT_ACROSS_MODULES,
)
def reduce_scatter(op: Operation) -> Shape:
    """Combines the arrays of all the devices in a group, and gives each device one slice of the outcome."""
    devices = check_groups(op, spans_partitions=True)
    dimension, sizes = _sizes_along_dimension(op)
    shards = _shard_count(op, devices, dimension, op.result, gathers=False)
    for operand in op.operands:
        _check_divides(op, operand, dimension, shards)
    dynamic = [operand.shape.dynamic[dimension] for operand in op.operands]
    return _resized(op, dimension, [UNBOUNDED if d else size // shards for size, d in zip(sizes, dynamic, strict=True)])


def _sizes_along_dimension(op: Operation) -> tuple[int, list[int]]:
    dimension = op.only_dimension()
    for operand in op.array_operands():
        op.check_dimensions_of(operand, "dimensions")
    return dimension, [operand.shape.dims[dimension] for operand in op.operands]


def _shard_count(op: Operation, devices: int, dimension: int, declared: Shape | None, *, gathers: bool) -> int:
    """Returns the group's size. Where the module does not tell it, XLA takes the ratio of first operand and result."""
    source = op.operand(0)
    size = source.shape.dims[dimension]
    if devices < 1 or size == 0 or (size == UNBOUNDED and devices > 1):
        message = f"{op.opcode} cannot work on dimension {dimension} with groups of {devices}, since {source.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, source)
    result = declared.at([0]) if declared and len(op.operands) > 1 else declared
    if result is None or result.rank <= dimension:
        return devices
    whole, shard = (result.dims[dimension], size) if gathers else (size, result.dims[dimension])
    ratio = -(-whole // shard) if shard else 0
    if ratio > 0 and devices in (1, ratio):
        return ratio
    if UNBOUNDED in (whole, shard) or source.shape.dynamic[dimension]:
        # Comparing shapes would not show this, since a dynamic size passes for any.
        message = f"{op.opcode} in groups of {devices} cannot turn {source.shape} into {result}"
        op.fail(codes.RESULT_SHAPE_MISMATCH, message, source, at=SHAPE)
    return devices


def _resized(op: Operation, dimension: int, sizes: Sequence[int]) -> Shape:
    shapes = []
    for operand, size in zip(op.operands, sizes, strict=True):
        shape = operand.shape
        dims = (*shape.dims[:dimension], size, *shape.dims[dimension + 1 :])
        shapes.append(array(shape.element_type, dims, shape.dynamic, shape.layout))
    return one_or_tuple(shapes)


def _check_divides(op: Operation, operand: Operand, dimension: int, parts: int) -> None:
    size = operand.shape.dims[dimension]
    if parts < 1 or (size != UNBOUNDED and size % parts):
        message = f"{op.opcode} splits dimension {dimension} into {parts} equal parts, but {operand.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, operand)


@opcode(
    "all-reduce",
    "operands...",
    _REDUCE,
    section="allreduce",
    mixes_precision=True,
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT_ACROSS_MODULES,
    cost=arithmetic,
)
def all_reduce(op: Operation) -> Shape:
    """Combines the arrays of all the devices in a group, element by element, and gives each device the outcome."""
    if (channel := op.integer("channel_id", 1)) < 1:
        message = f"all-reduce needs a channel_id above 0, but has {channel}"
        op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of("channel_id"))
    return all_reduce_start(op)


@opcode(
    "all-reduce-start",
    "operands...",
    _REDUCE,
    section="allreduce",
    mixes_precision=True,
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT,
    overwrites=lambda form: packed(form.operand_count),
    finished_by="all-reduce-done",
)
def all_reduce_start(op: Operation) -> Shape:
    """Begins an all-reduce, which all-reduce-done waits for."""
    check_groups(op, spans_partitions=True, uniform=False)
    return one_or_tuple([operand.shape for operand in op.array_operands()])


@opcode(
    "all-reduce-done",
    "start",
    section="allreduce",
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT,
    forwards=ITS_OPERAND,
)
def all_reduce_done(op: Operation) -> Shape:
    """Waits for an all-reduce-start, and gives its results."""
    return op.operand(0).shape


@opcode("collective-reduce", "operands...", _REDUCER | _DYNAMIC_ROOT, traits=Trait.COLLECTIVE)
def collective_reduce(op: Operation) -> Shape:
    """Combines the arrays of all the devices in a group, and gives the outcome to the group's root device only."""
    check_groups(op, spans_partitions=True, uniform=False)
    data = op.array_operands()
    if op.flag("has_dynamic_root"):
        if len(data) < 2:
            message = (
                f"has_dynamic_root=true needs arrays and then their roots, but there is {count(len(data), 'operand')}"
            )
            op.fail(codes.OPERAND_COUNT, message, at=ARGUMENTS)
        *data, roots = data
        if not same(roots.shape, expected := array(S32, [len(data)])):
            message = f"collective-reduce needs {expected} as its last operand, a root for each array, but {roots.is_}"
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, roots, expected=expected)
    return one_or_tuple([operand.shape for operand in data])


@opcode(
    "collective-broadcast",
    "operand, [operands...]",
    GROUPS | _DYNAMIC_ROOT,
    section="collectivebroadcast",
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT,
)
def collective_broadcast(op: Operation) -> Shape:
    """Gives each device in a group the array of the group's first device."""
    written_groups(op)
    return op.array_operand(0).shape


@opcode(
    "all-to-all",
    "operand, [operands...]",
    _CONSTRAINED | {"dimensions": optional(INT_LIST, "The one dimension to split, if there is a single operand.")},
    section="alltoall",
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT_ACROSS_MODULES,
)
def all_to_all(op: Operation) -> Shape:
    """Each device sends one piece to each device of its group. The pieces are the operands, or slices of the one."""
    devices = check_groups(op, spans_partitions=False)
    return _exchanged_slices(op, devices) if "dimensions" in op.attributes else _exchanged_operands(op, devices)


def _exchanged_slices(op: Operation, devices: int) -> Shape:
    dimension = op.only_dimension()
    if len(op.operands) > 1:
        message = f"all-to-all with dimensions takes 1 operand, but has {len(op.operands)}"
        op.fail(codes.OPERAND_COUNT, message, op.operand(1))
    source = op.array_operand(0)
    if any(
        dynamic and size != UNBOUNDED for size, dynamic in zip(source.shape.dims, source.shape.dynamic, strict=True)
    ):
        op.fail(
            codes.OPERAND_KIND, f"all-to-all cannot split an array with bounded dimensions, but {source.is_}", source
        )
    op.check_dimensions_of(source, "dimensions")
    _check_divides(op, source, dimension, devices)
    return source.shape


def _exchanged_operands(op: Operation, devices: int) -> Shape:
    if len(op.operands) != devices:
        needed = f"{count(devices, 'operand')}, one for each device of a group"
        message = f"all-to-all without dimensions takes {needed}, but has {len(op.operands)}"
        op.fail(codes.OPERAND_COUNT, message, at=ARGUMENTS)
    for operand in op.operands:
        if operand.shape.is_unbounded:
            message = f"all-to-all without dimensions needs operands of bounded size, but {operand.is_}"
            op.fail(codes.OPERAND_KIND, message, operand)
    compared = op.operands
    if not op.options.layout_sensitive:
        compared = [operand._replace(shape=operand.shape.with_layout(None)) for operand in compared]
    _check_one_shape(op, compared, "operands")
    return tuple_of(operand.shape for operand in op.operands)


@opcode(
    "ragged-all-to-all",
    "input, output, input_offsets, send_sizes, output_offsets, recv_sizes",
    GROUPS | {"dimensions": optional(INT_LIST, "One dimension, which XLA reads and then ignores.")},
    section="raggedalltoall",
    traits=Trait.COLLECTIVE,
    overwrites=routes(Route((), 1)),
)
def ragged_all_to_all(op: Operation) -> Shape:
    """An all-to-all whose pieces differ in size: each goes from an offset in the input to one in a peer's output."""
    if "dimensions" in op.attributes:
        op.only_dimension()
    check_groups(op, spans_partitions=False)
    offsets = op.operand(2)
    if offsets.shape.rank not in (1, 2):
        message = f"ragged-all-to-all needs offsets and sizes of 1 or 2 dimensions, but {offsets.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, offsets)
    _check_one_shape(op, op.operands[2:], "offsets and sizes")
    return op.array_operand(1).shape


def _check_one_shape(op: Operation, operands: Sequence[Operand], role: str) -> None:
    ignore = Ignore.MEMORY_SPACE
    first, *others = operands
    for other in others:
        if not same(first.shape, other.shape, ignore):
            a, b, remark = contrast(first.shape, other.shape, ignore)
            message = f"{op.opcode} needs {role} of one shape and layout, but {first} is {a} and {other} is {b}{remark}"
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, other, first, expected=first.shape)
