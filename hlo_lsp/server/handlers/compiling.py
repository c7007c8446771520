"""`hlo.compile` and `hlo.reduce`. Their test is always jaxlib's compiler: no argument names a command."""

from pathlib import Path

from hlo_lsp.document.document import Document
from hlo_lsp.inputs.choice import choose
from hlo_lsp.inputs.converted import AS_HLO
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.convert import Converter, path_of
from hlo_lsp.server.progress import reporting


@command("hlo.compile")
def compile_module(call: Call) -> object:
    from hlo_lsp.reports.compilation import compilation  # The server starts sooner without it.

    with call.working("Compiling with XLA"):
        subject = _subject(call)
        result = compilation(subject)
    uri = _uri_of(subject, call)
    convert = Converter(uri or call.uri, subject.document.lines, call.server.encoding)
    return {
        "name": subject.module.name,
        "text": result.optimized,
        "uri": uri,
        "diagnostics": list(map(convert.diagnostic, result.errors)),
        "notes": list(result.notes),
    }


@command("hlo.reduce")
def reduce_module(call: Call) -> object:
    from hlo_lsp.reports.reduction import reduced_by_compiling  # The server starts sooner without it.

    # Each candidate is garbage a moment later, so the collector has to run meanwhile.
    with reporting(call.server, "Reducing the module", call.token) as progress:
        with call.working():
            subject = _subject(call)
        result = reduced_by_compiling(subject, lambda reduction: progress(reduction.fraction_done))
    return {
        "name": subject.module.name,
        "text": result.module,
        "isFinished": result.is_finished,
        "summary": result.answer,
        "notes": list(result.notes),
        "pythonLines": list(result.python_lines),
    }


def _subject(call: Call) -> Subject:
    """Returns the module of a file or a folder, or a copy of an open one, which typing does not disturb."""
    from hlo_lsp.reports.compilation import as_given_to_xla

    settings, line = call.server.settings, call.position.line if call.argument.get("position") else None
    is_open = call.uri in call.server.sessions
    given = Document(call.text_of(call.uri), path_of(call.uri) or call.uri, settings) if is_open else call.path
    return as_given_to_xla(choose(given, settings, name=call.module_name, line=line))


def _uri_of(subject: Subject, call: Call) -> str | None:
    """Returns the document that the ranges are in. Converted text is in none."""
    if subject.path.endswith(AS_HLO) or subject.profile:
        return None
    return call.uri if subject.path == (path_of(call.uri) or call.uri) else call.uri_of(Path(subject.path))
