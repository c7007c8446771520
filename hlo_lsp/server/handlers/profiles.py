"""Chooses the profile whose times an open document shows."""

from dataclasses import replace

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.profiles.files import read_profile
from hlo_lsp.inputs.profiles.timing import timing_of
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.cost.times import duration
from hlo_lsp.server.commands import Call, command, file_at
from hlo_lsp.text.safety import printable

_TITLE = "Reading a profile"


@command("hlo.useProfile")
def use_profile(call: Call) -> dict[str, object] | None:
    """Without `profile`, it drops the one that was chosen. One that does not fit leaves that in place."""
    uri = call.argument.get("profile")
    if not isinstance(uri, str | None):
        raise JsonRpcInvalidParams("profile takes the URI of a profile's file or folder")
    if not (session := call.server.sessions.get(call.uri)):
        raise NoAnswer("only an open document keeps a profile; hlo.cost takes one as its argument profile")
    if uri is None:
        session.profile = None
        return None
    with call.working(_TITLE):
        profile = read_profile(file_at(uri))
    timing = call.ask_subject(_TITLE, lambda subject: timing_of(subject.module, profile))
    session.profile = profile
    call.announce(printable(f"{timing.program.name} took {duration(timing.seconds)}; hover now shows the times."))
    return {"uri": call.uri, "path": profile.path, "module": timing.program.name, "seconds": timing.seconds}


def with_chosen_profile(call: Call, subject: Subject) -> Subject:
    """After an edit, or for another module of the document, it may not fit. Then a report does without it."""
    session = call.server.sessions.get(call.uri)
    if session is None or (profile := session.profile) is None:
        return subject
    try:
        timing_of(subject.module, profile)
    except NoAnswer as error:
        return replace(subject, remarks=[*subject.remarks, f"There are no times, since {error}."])
    return replace(subject, profile=profile)
