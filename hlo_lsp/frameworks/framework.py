"""How a framework is declared."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from hlo_lsp.frameworks.labels import Label, Scope
from hlo_lsp.frameworks.remedies import Remedy

NOTHING = re.compile(r"(?!)")


@dataclass(frozen=True)
class Functions:
    """How a framework names the modules that it compiles, and which of them are its own."""

    module_name: re.Pattern[str]
    """The pattern matches the name of a module, and its group is the name of the function."""
    helpers: re.Pattern[str] = NOTHING
    """The pattern matches the name of a function that the framework compiles for itself."""
    helper_files: re.Pattern[str] = NOTHING
    """The pattern is found in the path of a file whose compiled functions are no business of the user's."""
    control_flow: re.Pattern[str] = NOTHING
    """The pattern matches the name under which a loop or a branch is compiled outside any function."""
    eager_derivative: re.Pattern[str] = NOTHING
    """The pattern is found in the signature of a helper that is a part of a derivative."""
    fewest_operations: int | None = None
    """Without a line of the user's, a module needs so many kinds of operation to be theirs. None asks its stacks."""


@dataclass(frozen=True, eq=False)
class Framework:
    name: str
    marks: re.Pattern[str]
    """The pattern is found in its modules and its tracebacks, and in no other framework's."""
    read_op_name: Callable[[str], Label]
    argument_path: Callable[[str], Scope]
    """The function gives the user's name for an argument from its `op_name`, or nothing where that is no name."""
    remedies: Mapping[Remedy, str]
    """A remedy that is left out is one that its users do not have, so no finding offers it."""
    own_files: re.Pattern[str]
    """The pattern matches the path of its files from the package's name on, wherever that is installed."""
    functions: Functions = Functions(NOTHING)
    reader_for: Callable[[Sequence[str]], Callable[[str], Label]] | None = None
    """The function gives a better `read_op_name` for the module with these lines, where one name says too little."""
    empty_names: re.Pattern[str] = NOTHING
    """The pattern matches the whole of an `op_name` that it gives to all arguments or results alike."""
    stackless_backward: re.Pattern[str] = NOTHING
    """The pattern is found in the `op_name` of what belongs to the backward pass if it has no stack."""
    layer_in: Callable[[str, str], str] = lambda _file, _function: ""
    """The function gives the layer that a frame's file and function stand for, which is empty for most."""
    stock_scopes: re.Pattern[str] = NOTHING
    """The pattern matches a scope that it gives its own layers, and that says less than the stack does."""
    stale_stacks: re.Pattern[str] = NOTHING
    """The pattern is found in the `op_name` of what it traces only once, so that the stack may be another use's."""
    mute_files: re.Pattern[str] = NOTHING
    """The pattern is found in the files that it records in place of the user's, so their frames are left out."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """`run` sets these in the program's environment, unless the user has."""
    forced_variables: Mapping[str, str] = field(default_factory=dict)
    """`run` sets these whatever the user has, since nothing would be dumped otherwise."""
    xla_error: re.Pattern[str] = NOTHING
    """The pattern ends where XLA's own words begin in one of its exceptions."""
    error_noise: re.Pattern[str] = NOTHING
    """The pattern matches what it adds to XLA's error, and a quotation leaves out."""
    error_stack: re.Pattern[str] = NOTHING
    """The pattern's group holds the frames, outermost first, of an operation that it could not turn into HLO."""
    caveat: str = ""
    """Every report on one of its modules has this sentence."""
    memory_fraction: float = 1
    """By default, a program may use this part of a GPU's memory."""
    fraction_variables: Sequence[str] = ()
    """The first of these that is set changes that part."""
    explicit_collectives: re.Pattern[str] = NOTHING
    """The pattern is found in the `op_name` of a collective that the user wrote, rather than the partitioner."""
    under_checkpoint: re.Pattern[str] = NOTHING
    """The pattern is found in the `op_name` of the backward pass of a checkpoint."""
    second_derivative: re.Pattern[str] = NOTHING
    """The pattern is found in the `op_name` of a backward pass that is itself differentiated."""
    hessian: re.Pattern[str] = NOTHING
    """The pattern is found in the `op_name` of a whole Hessian that is neither mapped nor differentiated further."""
    internals: re.Pattern[str] = NOTHING
    """The pattern is found in the `op_name` of what happens inside one of its functions, where the user has no say."""
    passes_closures: bool = False
    """It passes an array that the function closes over as an argument without a name."""

    def remedy(self, remedy: Remedy, **fields: object) -> str:
        """Returns its words for the remedy, which are empty where it has none."""
        return self.remedies.get(remedy, "").format(**fields)
