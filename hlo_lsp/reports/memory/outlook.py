"""Will the findings make it fit? If not, what the bulk of the rest is, and what follows from that."""

import math
from collections import Counter

from hlo_lsp.analysis.memory.attribution import attributed_bytes, bytes_by
from hlo_lsp.analysis.memory.usage import BufferKind, Memory, memory_of
from hlo_lsp.analysis.provenance.grouping import key_for
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.findings.dataflow import parts_of, readers
from hlo_lsp.findings.kinds.could_donate import COULD_DONATE
from hlo_lsp.findings.selection import Examination
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.frameworks.labels import Phase
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.messages.kinds.out_of_memory import OutOfMemory, bulk_of
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.memory.fit import Fit
from hlo_lsp.text.wording import byte_size, listing, sentences

_LARGE = 512 << 20
"""A smaller program cannot fill any accelerator."""
_DOUBT = 1 / 3
"""The temporaries that remedies leave may be this part more than predicted."""
_PARAMETERS, _STATE, _GRADIENTS, _ACTIVATIONS = "parameters", "optimizer state", "gradients", "activations"
_OUTPUTS, _OTHER = "outputs", "other arguments"
_REMEDIES = {
    _OUTPUTS: Remedy.SHRINK_OUTPUTS,
    _OTHER: Remedy.SHRINK_ARGUMENTS,
    _PARAMETERS: Remedy.SHRINK_PARAMETERS,
    _GRADIENTS: Remedy.SHRINK_PARAMETERS,
    _STATE: Remedy.SHRINK_OPTIMIZER_STATE,
    _ACTIVATIONS: Remedy.SHRINK_BATCH,
}


def outlook(subject: Subject, fit: Fit, oom: OutOfMemory | None, examination: Examination) -> str:
    """Says whether the findings make a program fit that does not, and if not, what the bulk of the rest is."""
    needed, saved, limit = fit.needed_bytes or 0, examination.saves_bytes, fit.device_bytes
    if fit.fits is False and limit is not None:
        left, several = needed - saved, sum(bool(each.saves_bytes) for each in examination.findings) > 1
        remedies = "The remedies below together" if several else "The remedy below"
        temporaries = max(0, left - (memory_of(subject.module).interface.argument_bytes or 0))
        if left + _DOUBT * temporaries <= limit:
            return f"{remedies} should close the gap, and bring the need down to about {byte_size(left)}."
        if left <= limit:
            return f"{remedies} should bring the need down to about {byte_size(left)}, which may be enough."
        short = f"{remedies} should save about {byte_size(saved)}, so {byte_size(left - limit)} more have to go."
        lead = short if saved else "No known remedy saves much here."
        return sentences(lead, _bulk(subject, left, limit, examination))
    is_the_failed_one = oom and not (oom.parts or oom.is_on_chip) and 2 * needed >= (oom.needed or oom.request or 0)
    if is_the_failed_one and fit.fits:
        return "Since it failed all the same, other arrays or another process held the rest of the device."
    return _bulk(subject, needed, None, examination) if is_the_failed_one and not saved and needed >= _LARGE else ""


def _bulk(subject: Subject, whole: int, limit: int | None, examination: Examination) -> str:
    memory, framework = memory_of(subject.module), framework_of(subject.module)
    arguments, outputs = memory.interface.argument_bytes or 0, memory.interface.output_bytes or 0
    is_donated = any(each.kind is COULD_DONATE for each in examination.findings)
    outputs = 0 if is_donated else outputs - (memory.interface.aliased_bytes or 0)
    temporaries = max(0, whole - arguments - outputs)
    if (training := _parts_of_training(memory, temporaries)) and Remedy.SHRINK_BATCH in framework.remedies:
        training[_OUTPUTS] = outputs
        training[_OTHER] = arguments - training[_PARAMETERS] - training[_STATE]
        [(largest, size)] = training.most_common(1)
        room = limit - (whole - size) if limit else 0
        if largest == _ACTIVATIONS and limit and room <= 0:  # Even the smallest batch would not do.
            largest = training.most_common(2)[1][0]
        parts = [f"{byte_size(size)} of {name}" for name, size in training.most_common() if 100 * size >= whole]
        fraction = f"1/{math.ceil(size / room)}" if room > 0 else "a part"
        return sentences(f"The bulk is {listing(parts)}.", framework.remedy(_REMEDIES[largest], fraction=fraction))
    kinds: dict[str, int] = {BufferKind.ARGUMENT: arguments, BufferKind.OUTPUT: outputs}
    kinds[BufferKind.TEMPORARY] = temporaries
    bulk = bulk_of(kinds, max(whole, arguments), framework)
    return sentences(bulk, _largest_arguments(memory) if max(kinds.values()) == arguments else "")


def _parts_of_training(memory: Memory, temporaries: int) -> Counter[str]:
    """Returns the parts of a training step. Of the arguments that it updates, the forward pass reads the parameters."""
    entry, parts, sizes = memory.entry, Counter[str](), set[int]()
    if not (entry and memory.peak and (root := entry.root())) or Phase.BACKWARD not in map(phase_of, memory.schedule):
        return parts
    returned = {part.shape.dims for part in parts_of(root)}
    for argument in (part for each in entry.parameters() for part in parts_of(each) if part.shape.dims in returned):
        phases = map(phase_of, readers(argument.slot))
        parts[_STATE if {Phase.FORWARD, Phase.RECOMPUTED}.isdisjoint(phases) else _PARAMETERS] += argument.bytes
        sizes.add(argument.shape.element_count)
    if not parts[_STATE] and 100 * parts[_PARAMETERS] < temporaries:  # It is a simulation, rather than a model.
        return Counter()
    live = (each for each in memory.live_at(memory.peak.moment) if each.kind is BufferKind.TEMPORARY)
    gradients = sum(each.bytes for each in live if each.shape and each.shape.element_count in sizes)
    parts[_GRADIENTS] = min(gradients, temporaries, parts[_PARAMETERS])
    parts[_ACTIVATIONS] = temporaries - parts[_GRADIENTS]
    return parts


def _largest_arguments(memory: Memory) -> str:
    given = [each for each in memory.live_at(0) if each.kind is BufferKind.ARGUMENT]
    trees = bytes_by(attributed_bytes(given), key_for("scope", 1))
    least = sum(trees.values()) / 20
    largest = [f"{name} takes {byte_size(size)}" for name, size in list(trees.items())[:3] if name and size > least]
    return f"Of the arguments, {listing(largest)}." if largest else ""
