import re
from collections.abc import Iterator, Sequence
from math import ceil

from hlo_lsp.document.files import read_text
from hlo_lsp.findings.declaration import finding_code
from hlo_lsp.findings.runs import FoundInRun, RunFindingKind
from hlo_lsp.findings.wording import argument_name
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.dump_folders import Folder
from hlo_lsp.inputs.dumps.compilations import Function
from hlo_lsp.inputs.dumps.skimming import code_in, signature_in
from hlo_lsp.module.graph import Module
from hlo_lsp.text.wording import listing, shorten

_FEWEST = 5
_COMPARED = 16
"""So many of a function's last compilations are compared, to tell what varies."""
_MOST_NAMED = 3
_PARAMETER = re.compile(r": (\([^)]*\)|\w+\[[^\]]*\])")
_DIMENSION = re.compile(r"(?<=[\[,])\d{1,18}")


def _check(folder: Folder) -> Iterator[FoundInRun]:
    for function in folder.run.functions:
        # The dumps do not say which process made them, but one has made at least its share.
        if ceil(len(function.compilations) / folder.run.processes) >= _FEWEST:
            yield from _finding(folder, function)


def _finding(folder: Folder, function: Function) -> Iterator[FoundInRun]:
    paths = list({each.number: each.dumps[0].path for each in function.compilations}.values())[-_COMPARED:]
    versions = [(tuple(_PARAMETER.findall(signature_in(text))), hash(code_in(text))) for text in map(read_text, paths)]
    signatures, codes = [signature for signature, _ in versions], set(versions)
    by_shapes, by_code, by_nothing = (
        len(set(signatures)) - 1,
        len(codes) - len(set(signatures)),
        len(paths) - len(codes),
    )
    most, arguments = max(by_shapes, by_code, by_nothing), ""
    if by_shapes == most and _are_padded(signatures):
        return
    dump = folder.parse(paths[-1])
    if by_shapes < most == by_code:
        cause, remedy = "the arguments keep their shapes, but a constant or the code differs", Remedy.TRACE_THE_CONSTANT
    elif by_shapes < most:
        cause, remedy = "the same program is compiled again and again", Remedy.COMPILE_ONCE
    else:
        (arguments, cause), remedy = _varying(dump.module, signatures), Remedy.PAD_TO_FEW_SHAPES
    among = f" by up to {folder.run.processes:,} processes" if folder.run.processes > 1 else ""
    fact = f"{shorten(function.name)} was compiled {len(function.compilations):,} times{among}: {cause}"
    yield FoundInRun(dump, fact, framework_of(dump.module).remedy(remedy, arguments=arguments), function.stack)


def _are_padded(signatures: Sequence[Sequence[str]]) -> bool:
    """Tells whether only dimensions vary, and only among powers of two, which is what the remedy asks for."""
    texts = ["".join(signature) for signature in signatures]
    if len({_DIMENSION.sub("", text) for text in texts}) > 1:
        return False
    varying = (sizes for sizes in zip(*map(_DIMENSION.findall, texts), strict=True) if len(set(sizes)) > 1)
    return all(int(size).bit_count() == 1 for sizes in varying for size in sizes)


def _varying(module: Module, signatures: Sequence[Sequence[str]]) -> tuple[str, str]:
    """Returns the arguments whose shapes vary, and a clause that says how."""
    entry = module.entry()
    alike = [signature for signature in signatures if len(signature) == len(signatures[-1])]
    columns = zip(entry.parameters() if entry else (), zip(*alike, strict=True), strict=False)
    varying = {parameter: list(dict.fromkeys(shapes)) for parameter, shapes in columns if len(set(shapes)) > 1}
    if not varying or 2 * len(alike) <= len(signatures):
        return "the arguments", "the number of its arrays varies"
    first, *others = varying
    named = [argument_name(parameter) for parameter in varying]
    names = listing(named if len(named) <= _MOST_NAMED else [*named[:2], f"{len(named) - 2:,} more"])
    shapes = shorten(listing(varying[first][:_MOST_NAMED]))
    if others:
        return names, f"the shapes of {names} vary, that of {argument_name(first)} as in {shapes}"
    return names, f"the shape of {names} varies, as in {shapes}"


RECOMPILED = RunFindingKind(
    finding_code(
        "recompiled", "Compiling a function takes far longer than running it, and the device waits meanwhile."
    ),
    finds=f"A function of yours that one process compiles {_FEWEST} times or more. The finding names the calling line, "
    f"where the framework records it, and what varies most among the last {_COMPARED} compilations. Shapes that vary "
    "only among powers of two count as padded already.",
    remedies="Where an argument's shape varies, pad it to a few shapes. Where a constant varies, as a static argument "
    "does, pass it as an array. Where nothing varies, the function is made anew for each call, so make it once.",
    example="""
step = jax.jit(lambda weights, tokens: jnp.tanh(tokens @ weights).sum())
for length in range(10, 22):
    step(jnp.ones((64, 64)), jnp.ones((length, 64)))""",
    check=_check,
)
