"""The types of attributes, and the attributes that any instruction or a module may have."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from hlo_lsp.ir import attributes as values
from hlo_lsp.ir.devices import ReplicaGroups
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.shardings import Domain, Sharding
from hlo_lsp.ir.windows import DimLabels, Padding, Slices, Window
from hlo_lsp.text.wording import listing


@dataclass(frozen=True)
class AttributeType:
    description: str
    """The description completes the sentence "name takes ..."."""
    example: str
    accepts: Callable[[object], bool]
    choices: tuple[str, ...] = ()
    """The choices are the words that an enumeration takes."""


@dataclass(frozen=True)
class Attribute:
    type: AttributeType
    doc: str
    is_required: bool
    usual_value: str = ""
    """An optional attribute has a usual value if a new instruction will nearly always want it."""
    defaults: tuple[object, ...] = ()
    """These values mean the same as leaving the attribute out. Words are in lower case."""


_EMPTY = (False, (), "", values.Record(()), Window(()), values.Aliases(()))


def required(kind: AttributeType, doc: str) -> Attribute:
    return Attribute(kind, doc, is_required=True)


def optional(kind: AttributeType, doc: str, usual_value: str = "", defaults: tuple[object, ...] = _EMPTY) -> Attribute:
    """Declares an optional attribute. Unless it has other `defaults`, to leave it out means false, or empty."""
    return Attribute(kind, doc, is_required=False, usual_value=usual_value, defaults=defaults)


def words(*texts: str) -> tuple[values.Word, ...]:
    return tuple(map(values.Word, texts))


def one_of(*choices: str, any_case: bool = False) -> AttributeType:
    fold = str.lower if any_case else str
    allowed = {fold(choice) for choice in choices}

    def accepts(value: object) -> bool:
        return isinstance(value, values.Word) and fold(value.text) in allowed

    return AttributeType(listing(choices, "or"), choices[0], accepts, choices)


def list_of(item: AttributeType, description: str, example: str) -> AttributeType:
    def accepts(value: object) -> bool:
        return isinstance(value, tuple) and all(map(item.accepts, value))

    return AttributeType(f"{description}, such as {example}", example, accepts, item.choices)


def record_of(fields: Mapping[str, AttributeType], example: str, counts: Iterable[int] | None = None) -> AttributeType:
    """Returns the type of a record with these fields. `counts` are the numbers of fields that it may have."""
    allowed = set(range(len(fields) + 1) if counts is None else counts)

    def accepts(value: object) -> bool:
        given = () if value == () else value.fields if isinstance(value, values.Record) else None
        return (
            given is not None and len(given) in allowed and all(n in fields and fields[n].accepts(v) for n, v in given)
        )

    return AttributeType(f"a value such as {example}", example, accepts)


def _written_like(example: str, kind: object) -> AttributeType:
    """Returns the type of an attribute that has its own syntax in the grammar."""
    return AttributeType(f"a value such as {example}", example, lambda value: isinstance(value, kind))  # type: ignore[arg-type]


BOOL = AttributeType("true or false", "true", lambda value: isinstance(value, bool), ("true", "false"))
INT = AttributeType("an integer", "0", lambda value: type(value) is int)
INT32 = AttributeType("an integer of 32 bits", "0", lambda value: type(value) is int and -(2**31) <= value < 2**31)
NUMBER = AttributeType("a number", "0", lambda value: type(value) in (int, float))
FLOAT32 = AttributeType(
    "a number that fits f32",
    "0.001",
    lambda value: type(value) is int or (type(value) is float and not abs(value) > 3.5e38),
)
STRING = AttributeType("a string in quotes", '""', lambda value: isinstance(value, str))
INT_LIST = list_of(INT, "a list of integers", "{0}")
INT_LISTS = list_of(INT_LIST, "a list of lists of integers", "{{0,1}}")
BOOL_LIST = list_of(BOOL, "a list of true and false", "{true}")
COMPUTATION = _written_like("computation", values.Names)
COMPUTATIONS = _written_like("{computation}", values.Names)
WINDOW = _written_like("{size=1}", Window)
DIM_LABELS = _written_like("b01f_01io->b01f", DimLabels)
SLICES = _written_like("{[0:1]}", Slices)
PADDING = _written_like("0_0", Padding)
REPLICA_GROUPS = _written_like("{}", ReplicaGroups)
ALIASES = _written_like("{{}: (0, {})}", values.Aliases)
SHAPE = _written_like("f32[]", Shape)
SHAPES = list_of(SHAPE, "a list of shapes", "{f32[]}")
LITERAL = _written_like("s32[] 0", values.TypedLiteral)
DOMAIN = _written_like('{kind="sharding", entry={replicated}, exit={replicated}}', Domain)

_FRONTEND_ATTRIBUTES = optional(
    _written_like('{name="value"}', values.Record), "Names and strings that the framework passes on to the compiler."
)
_BACKEND_CONFIG = optional(_written_like("{}", values.Bulk), "Settings that only the backend reads, often JSON.")
_STATISTICS = AttributeType(
    "numbers, such as {visualizing_index=0,flops=1}",
    "{visualizing_index=0}",
    lambda value: isinstance(value, values.Record) and all(NUMBER.accepts(number) for _, number in value.fields),
)
_BOOLS = AttributeType(
    "true, false or a list of them",
    "{true}",
    lambda value: BOOL.accepts(value) or BOOL_LIST.accepts(value),
    BOOL.choices,
)
_NONE_ALLOWED = (False, (), (False,))

COMMON_ATTRIBUTES = {
    "sharding": optional(_written_like("{replicated}", Sharding), "How the result is spread over the devices."),
    "metadata": optional(
        _written_like('{op_name=""}', values.Bulk), "The framework operation and source line that this came from."
    ),
    "backend_config": _BACKEND_CONFIG,
    "frontend_attributes": _FRONTEND_ATTRIBUTES,
    "control-predecessors": optional(
        _written_like("{name}", values.Names), "Instructions that must run first, though their results are not used."
    ),
    "parameter_replication": optional(
        BOOL_LIST, "For each array of a parameter, whether all replicas get the same data."
    ),
    "origin": optional(
        _written_like('{{"name"}}', values.Origin), "The values of the unoptimized module that this holds."
    ),
    "statistics": optional(_STATISTICS, "Figures for XLA's graph viewer."),
}

COMPUTATION_ATTRIBUTES = {
    "execution_thread": optional(STRING, "The thread or core that runs this computation.", defaults=("main",)),
    "backend_config": _BACKEND_CONFIG,
}

MODULE_ATTRIBUTES = {
    "is_scheduled": optional(BOOL, "Whether instructions run in the order in which they are written."),
    "replica_count": optional(INT, "The number of replicas that run the module.", defaults=(1,)),
    "num_partitions": optional(INT, "The number of partitions that each replica is split into.", defaults=(1,)),
    "entry_computation_layout": optional(
        _written_like("{(f32[])->f32[]}", values.Signature), "The shapes and layouts of the module's inputs and output."
    ),
    "input_output_alias": optional(ALIASES, "The outputs that reuse the memory of a parameter."),
    "buffer_donor": optional(_written_like("{(0, {})}", values.Donors), "The parameters whose memory may be reused."),
    "alias_passthrough_params": optional(BOOL, "Whether a parameter that is returned as it is shares its memory."),
    "allow_spmd_sharding_propagation_to_parameters": optional(
        _BOOLS, "Whether XLA may choose each parameter's sharding.", defaults=_NONE_ALLOWED
    ),
    "allow_spmd_sharding_propagation_to_output": optional(
        _BOOLS, "Whether XLA may choose each output's sharding.", defaults=_NONE_ALLOWED
    ),
    "frontend_attributes": _FRONTEND_ATTRIBUTES,
    "backend_config": _BACKEND_CONFIG,
    "origin_recovery_table": optional(_written_like("{}", values.Bulk), "How to recompute values that passes removed."),
    "debug_attributes": optional(_written_like("{}", values.Bulk), "The values of the unoptimized module to log."),
}
