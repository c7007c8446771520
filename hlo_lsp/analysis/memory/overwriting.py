"""Which results are written into an operand's memory: always, or when nothing needs the operand afterwards."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from hlo_lsp.analysis.memory.values import Value
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.ir.attributes import Word
from hlo_lsp.ir.comparison import Ignore, same
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import Slot, forwarded, fused_body, output_index, overwritable, overwritten, route_into, walk
from hlo_lsp.module.graph import Computation, Instruction, Module, parameter_number
from hlo_lsp.ops.traits import NOWHERE, Route, Trait

_FusedRoutes = Mapping[Computation, Sequence[Route]]
_ELEMENTWISE_KINDS = (Word("kLoop"), Word("kInput"))
_HANDS_ON = ("bitcast", "tuple")


def overwrites_of(instruction: Instruction) -> Sequence[Route]:
    """By its opcode, by `output_to_operand_aliasing`, or as a fusion that ends in such an instruction."""
    if instruction.declaration.overwrites is NOWHERE:
        return ()
    return _overwrites(instruction, _fused_overwrites(instruction.computation.module))


def _overwrites(instruction: Instruction, known: _FusedRoutes) -> Sequence[Route]:
    own, body = overwritten(instruction), fused_body(instruction)
    if body is None or body not in known:
        return own
    output = output_index(instruction)
    return [*own, *(route._replace(result=output + route.result) for route in known[body])]


@cached_until_edit
def _fused_overwrites(module: Module) -> _FusedRoutes:
    """For the bodies that have any. A nested fusion's body stands above, so it is known when it is needed."""
    known: dict[Computation, Sequence[Route]] = {}
    for body in module.computations():
        checkpoint()
        if body.is_fused and (routes := list(_overwrites_in(body, known))):
            known[body] = routes
    return known


def _overwrites_in(body: Computation, known: _FusedRoutes) -> Iterator[Route]:
    root = body.root()
    for index, _ in root.shape.leaves() if root and root.shape else ():
        assert root
        slot, is_overwritten = Slot(root, index), False
        while True:
            route = route_into(slot)
            # Updates follow one another in place only as nested fusions.
            if route is None and (not is_overwritten or slot.instruction.is_fusion):
                route = next((r for r in _overwrites(slot.instruction, known) if r.result == slot.element), None)
                is_overwritten = is_overwritten or route is not None
            if route is None or route.is_copy or not (source := slot.instruction.operand(route.operand)):
                break
            slot = Slot(source, route.source + slot.element[len(route.result) :])
        if is_overwritten and slot.instruction.statement.opcode == "parameter":
            yield Route(index, parameter_number(slot.instruction), slot.element)


def results_reusing(instruction: Instruction, operand: int, results: Iterable[Value], on_gpu: bool) -> Iterable[Value]:
    """Those of its results, all of the operand's size, that may be written over the operand if it dies there."""
    source = instruction.operand(operand)
    if not (source and (shape := source.shape)):
        return ()
    alike = (result for result in results if result.shape and same(result.shape, shape, Ignore.MEMORY_SPACE))
    if body := fused_body(instruction):
        parameter = _parameters(body.module, body).get(operand)
        if parameter and on_gpu:
            return _streamed_into(parameter, shape, results)
        return alike if parameter and _is_read_in_step(instruction, parameter) else ()
    if Trait.ELEMENTWISE in instruction.declaration.traits:
        return () if forwarded(instruction) else alike  # A copy is there to get other memory.
    names = instruction.statement.operands
    routes = overwritable(instruction) if names.count(names[operand]) == 1 else ()
    return (result for result in alike if Route(result.index, operand) in routes)


@cached_until_edit
def _parameters(_: Module, body: Computation) -> Mapping[int, Instruction]:
    return {parameter_number(parameter): parameter for parameter in body.parameters()}


def _is_read_in_step(fusion: Instruction, parameter: Instruction) -> bool:
    """Whether each element of the parameter is needed only for the element of the result at its own index."""
    kind, root = fusion.attributes.get("kind", Word), parameter.computation.root()
    if kind == Word("kOutput") and root and root.opcode == "add":
        is_product = any(term and term.opcode in ("dot", "convolution") for term in root.operands())
        return is_product and list(parameter.mentions()) == [root]
    for holder in walk(parameter, _readers):
        for user in holder.users():
            is_gathered = kind in _ELEMENTWISE_KINDS and user.opcode == "tuple"
            if not (is_gathered or user.is_fusion or _is_elementwise_in(user, holder)):
                return False
    return True


def _streamed_into(parameter: Instruction, shape: Shape, results: Iterable[Value]) -> Iterator[Value]:
    """A GPU's kernel may change the shape on the way, as long as it reads the elements in the order of writing."""
    reached = set(walk(parameter, lambda holder: () if _is_read_first(holder) else holder.users()))
    reductions = set(filter(_is_read_first, reached))
    if len(reductions) > 1 or not all(
        _keeps_order(user, each) for each in reached - reductions for user in each.users()
    ):
        return
    root = parameter.computation.root()
    for result in results:
        output = root.operand(result.index[0]) if root and root.opcode == "tuple" and result.index else root
        if output in reached and result.shape and result.shape.element_count == shape.element_count:
            yield result


def _is_read_first(user: Instruction) -> bool:
    """A kernel is done with the input of one reduction before it writes its other outputs."""
    return user.opcode == "reduce"


def _keeps_order(user: Instruction, operand: Instruction) -> bool:
    if user.opcode in _HANDS_ON or _is_read_first(user):
        return True
    if Trait.ELEMENTWISE in user.declaration.traits:
        return not forwarded(user) and _is_elementwise_in(user, operand)
    if user.opcode == "dynamic-slice":  # Only of the very slice that is updated.
        updates = (each.operands() for each in operand.users() if _is_final_update(each))
        return any([*update[:1], *update[2:]] == user.operands() for update in updates)
    if _is_final_update(user):
        return operand in user.operands()[:2]
    written = (*overwritten(user), *overwritable(user))
    return user.operands().count(operand) == 1 and any(user.operand(route.operand) is operand for route in written)


def _is_final_update(user: Instruction) -> bool:
    return user.opcode == "dynamic-update-slice" and all(each.opcode in _HANDS_ON for each in user.users())


def _readers(holder: Instruction) -> Iterator[Instruction]:
    """Its users, and the parameters that it becomes in nested fusions."""
    for user in holder.users():
        yield user
        if body := fused_body(user):
            yield from (inner for inner in body.parameters() if user.operand(parameter_number(inner)) is holder)


def _is_elementwise_in(user: Instruction, operand: Instruction) -> bool:
    traits = user.declaration.traits
    if Trait.ELEMENTWISE in traits:
        return not (user.shape and operand.shape) or user.shape.rank >= operand.shape.rank
    return Trait.ELEMENTWISE_IN_FIRST in traits and operand.name not in user.statement.operands[1:]
