from collections.abc import Iterator

from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.findings.dataflow import first_use
from hlo_lsp.findings.declaration import FindingKind, Found, finding_code
from hlo_lsp.findings.measures import LEAST_BYTES, Measure, Measurements, Weight
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.module.flow import Slot
from hlo_lsp.text.wording import byte_size

_SMALLEST = 1024


def _check(measured: Measurements) -> Iterator[Found]:
    constants = (each for each in measured.module.with_opcode("constant") if measured.cost.runs_of(each.computation))
    sizes = {each: size for each in constants if (size := own_bytes(each.shape) or 0) >= _SMALLEST}
    if (total := sum(sizes.values())) < LEAST_BYTES:
        return
    peak = measured.peak
    weight = Weight(total, Measure("the peak and the constants together", peak.total + total, peak.is_exact))
    if weight.matters:
        largest = max(sizes, key=sizes.__getitem__)
        what = f"{len(sizes):,} constants such as" if len(sizes) > 1 else "a constant"
        fact = f"The program itself holds {byte_size(total)} of data, in {what} {largest.shape}"
        yield Found(
            largest,
            weight,
            fact,
            measured.framework.remedy(Remedy.PASS_AS_ARGUMENT),
            first_use(Slot(largest)) or largest,
        )


LARGE_CONSTANT = FindingKind(
    finding_code(
        "large-constant",
        "Constants slow the compiler down, and each compiled program keeps a copy of its own on the device.",
    ),
    finds="Data inside the program: arrays that the function closes over, and those that XLA has computed from them.",
    remedies="Pass the array as an argument. That makes compiling faster, and needs as much memory as before.",
    example="""
HloModule project, is_scheduled=true
ENTRY main {
  x = f32[8,4096] parameter(0)
  basis = f32[4096,2048] constant({...})
  ROOT y = f32[8,2048] dot(x, basis), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}""",
    check=_check,
)
