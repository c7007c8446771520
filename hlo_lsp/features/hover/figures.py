"""Says how long a value lives, what its instruction costs, and how long that took."""

from collections.abc import Iterator
from contextlib import suppress

from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.cost.work import NO_WORK, ONCE
from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.features.hover.markup import Inline, Line, Quote
from hlo_lsp.inputs.profiles.profile import Profile
from hlo_lsp.inputs.profiles.rates import spent_on
from hlo_lsp.inputs.profiles.timing import timing_of
from hlo_lsp.module.caching import cached_until_edit, is_cached
from hlo_lsp.module.flow import outermost
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.reports.amounts import work_phrase
from hlo_lsp.reports.cost.times import Timed, duration, time_fields
from hlo_lsp.text.wording import count

COUNTED_AT_ONCE = 1000
"""Lines. For a longer module, hover shows the figures only once `count_figures` has run."""


@cached_until_edit
def count_figures(module: Module) -> None:
    with suppress(NoAnswer):
        cost_of(module)
    with suppress(NoAnswer):
        memory = memory_of(module)
        if memory.peak:
            memory.lifetime(memory.peak.instruction)


def has_figures(module: Module) -> bool:
    return len(module.lines()) <= COUNTED_AT_ONCE or is_cached(module, count_figures)


def explain_figures(instruction: Instruction) -> Iterator[Line]:
    module = instruction.computation.module
    if has_figures(module) and not module.is_excerpt and not instruction.statement.fault:
        with suppress(NoAnswer):
            yield from _lifetime(instruction)
        with suppress(NoAnswer):
            yield from _cost(instruction)


def explain_time(instruction: Instruction, profile: Profile) -> Iterator[Line]:
    module = instruction.computation.module
    if not has_figures(module):
        return
    try:
        timing, cost = timing_of(module, profile), cost_of(module)
    except NoAnswer:
        yield Line("The chosen profile does not fit this module.")
        return
    if time := timing.times.get(instruction):
        own = " without its callees" if instruction in cost.calls else ""
        share = f" · {time.seconds / timing.seconds:.1%} of the module's time" if timing.seconds else ""
        rates = Timed(**time_fields(timing, spent_on(instruction, time, cost))).rates_phrase()
        yield Line(f"Took {duration(time.seconds)}{own} in {count(time.runs, 'run')}{share}{rates and f' · {rates}'}")


def _lifetime(instruction: Instruction) -> Iterator[Line]:
    memory = memory_of(instruction.computation.module)
    if not (life := memory.lifetime(instruction)):
        return
    until: list[Inline] = ["to the end of the program"]
    if not life.lasts_to_the_end:
        last = memory.schedule[life.moments[-1]]
        until = [f"for {count(len(life.moments), 'instruction')}, until ", Quote(outermost(last))]
    doubt = "" if memory.is_scheduled and not memory.gaps else " (an estimate)"
    yield Line("Lives ", *until, f" · {'live' if life.is_live_at_peak else 'not live'} at the peak{doubt}")


def _cost(instruction: Instruction) -> Iterator[Line]:
    cost, home = cost_of(instruction.computation.module), instruction.computation
    price, runs = cost.prices.get(instruction), cost.runs_of(home)
    if price is None or runs is None or price.work == NO_WORK:
        return
    is_fused = home not in cost.runs
    phrase = work_phrase(price.work, with_bytes=not is_fused)
    if is_fused and not (price.work.flops or price.work.transcendentals or price.work.lacks_flops):
        return
    times = count(runs.number, "time") if runs.is_known else "an unknown number of times"
    yield Line(f"Costs {phrase}" if runs == ONCE else f"Costs {phrase} a run · runs {times}")
