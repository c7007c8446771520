"""The remedies that findings and messages give. Each framework has its own words for them."""

from enum import Enum, auto


class Remedy(Enum):
    """A change to a program. A framework's words for it may use the fields that its comment names."""

    DONATE = auto()  # {arguments}
    CARRY = auto()  # {arguments}
    CARRY_AND_DONATE = auto()  # {arguments}
    KEEP_THE_TYPE = auto()  # {arguments} and {type}
    CHECKPOINT_LAYERS = auto()  # {layers}
    CHECKPOINT_LOOP_BODY = auto()
    NESTED_LOOPS = auto()  # {outer} and {inner}, the numbers of trips
    REMAINING_TRIPS = auto()  # {trips}
    PIECES = auto()  # {pieces}
    PIECES_UNDER_GRADIENT = auto()  # {pieces}
    HESSIAN_IN_PIECES = auto()  # {pieces}
    REDUCE_IN_THE_LOOP = auto()
    THIN_IN_THE_LOOP = auto()  # {outer} and {inner}, the numbers of trips
    FUSED_ATTENTION = auto()
    READ_BEFORE_UPDATE = auto()
    UNROLL_TWICE = auto()
    PASS_AS_ARGUMENT = auto()
    CAST_DOWN = auto()
    SHARD_ARGUMENT = auto()  # {ways} and {axes}
    AGREE_ON_SHARDING = auto()
    CHANGE_THE_SPEC = auto()  # {array} and {spec}
    CONSTRAIN_ACTIVATIONS = auto()  # {spec}
    SHARD_BATCH = auto()  # {arguments} and {axes}
    MAP_OVER_SHARDS = auto()
    PAD_TO_FEW_SHAPES = auto()  # {arguments}
    TRACE_THE_CONSTANT = auto()
    COMPILE_ONCE = auto()
    ROLL_THE_LOOP = auto()
    COMPILE_THE_STEP = auto()
    RAISE_MEMORY_FRACTION = auto()  # {fraction}
    SHRINK_PARAMETERS = auto()
    SHRINK_OPTIMIZER_STATE = auto()
    SHRINK_BATCH = auto()  # {fraction}
    SHRINK_ARGUMENTS = auto()
    SHRINK_OUTPUTS = auto()
    SHRINK_TEMPORARIES = auto()
    LIST_LIVE_ARRAYS = auto()
    SHRINK_KERNEL = auto()
    GET_OPTIMIZED_TEXT = auto()
