from collections.abc import Iterator
from itertools import takewhile

from hlo_lsp.analysis.provenance.sources import is_in_library
from hlo_lsp.analysis.provenance.wording import frame_text
from hlo_lsp.findings.declaration import finding_code
from hlo_lsp.findings.runs import FoundInRun, RunFindingKind
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.dump_folders import Folder
from hlo_lsp.inputs.dumps.compilations import stack_of

_FEWEST = 3


def _check(folder: Folder) -> Iterator[FoundInRun]:
    run = folder.run
    parts = [each for each in run.compilations if each.skimmed.is_derivative]
    is_jitted = any(not function.compilations[0].skimmed.is_control_flow for function in run.functions)
    # A filter on the dumps may have hidden the user's functions.
    if is_jitted or folder.caveats or len({each.skimmed.name for each in parts}) < _FEWEST:
        return
    stacks = [each.skimmed.calls for each in parts if each.skimmed.calls[:1] == parts[0].skimmed.calls[:1]]
    shared = takewhile(lambda calls: len(set(calls)) == 1, zip(*stacks, strict=False))
    stack = stack_of([calls[0] for calls in shared])
    fact = (
        "A derivative is taken here one operation at a time, and no function of yours is compiled: XLA has compiled "
        f"{len(run.helpers):,} small modules, which Python starts one by one"
    )
    if len(users := [frame for frame in stack if not is_in_library(frame.file)]) > 1:
        fact += f". This function is called from {frame_text(users[1])}"
    dump = folder.parse(parts[0].dumps[0].path)
    yield FoundInRun(dump, fact, framework_of(dump.module).remedy(Remedy.COMPILE_THE_STEP), stack)


NOT_JITTED = RunFindingKind(
    finding_code(
        "not-jitted",
        "Python then starts each operation by itself, and XLA can neither fuse them nor reuse their memory.",
    ),
    finds="A JAX program that takes a derivative one operation at a time, and compiles no function of yours. The "
    "finding names the line that takes the derivative, and the line that calls its function.",
    remedies="Compile the whole step as one function.",
    example="""
def step(weights, x):
    return weights - 0.1 * jax.grad(lambda w: jnp.tanh(x @ w).mean())(weights)


step(jnp.ones((64, 64)), jnp.ones((32, 64)))""",
    check=_check,
)
