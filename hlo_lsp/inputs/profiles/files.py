"""Finds and reads the files that `jax.profiler.trace` writes."""

from contextlib import suppress
from pathlib import Path

from hlo_lsp.document.files import UnreadableFile, read_bytes
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.profiles.profile import Profile
from hlo_lsp.inputs.profiles.trace import read_trace
from hlo_lsp.inputs.profiles.xplane import read_xplane

XPLANE, TRACES = ".xplane.pb", (".trace.json.gz", ".trace.json")

_RUNS = "plugins/profile"


def profiles_in(folder: Path) -> list[Path]:
    """Returns the files in or below the profiler's folder: the latest recording first, and its hosts by name."""
    below = {"plugins": "profile/*", "profile": "*"}.get(folder.resolve().name)
    places = [*sorted([*folder.glob(f"{_RUNS}/*"), *(folder.glob(below) if below else ())], reverse=True), folder]
    for suffix in (XPLANE, *TRACES):
        if files := [file for place in places for file in sorted(place.glob(f"*{suffix}"))]:
            return files
    return []


def read_profile(path: Path) -> Profile:
    """Reads a file of either kind, or a folder. Raises `UnreadableFile`, or `NoAnswer` if it has no event of XLA's."""
    if not (files := profiles_in(path) if path.is_dir() else [path]):
        raise UnreadableFile(path, f"it holds no profile; jax.profiler.trace writes {_RUNS}/DATE/HOST{XPLANE}")
    file = files[0]
    profile = _read_file(file)
    if (recordings := len({each.parent for each in files})) > 1:
        profile.remarks.append(f"The folder holds {recordings} recordings; this is the latest, {file.parent.name}.")
    if others := [each for each in files[1:] if each.parent == file.parent]:
        profile.remarks.append(
            f"The recording has the files of {len(others) + 1} hosts, and these times are only those in {file.name}; "
            f"for another host's, name its file, such as {others[0]}."
        )
    return profile


def _read_file(file: Path) -> Profile:
    is_trace = ".json" in file.suffixes
    if is_trace:
        # The same events are there, with the shapes and ids that tell one compilation of a function from another.
        beside = file.with_name(file.name.partition(TRACES[1])[0] + XPLANE)
        with suppress(OSError, UnreadableFile, NoAnswer):
            if file.is_file():
                return read_xplane(str(file), beside.read_bytes())
    try:
        data = read_bytes(file) if is_trace else file.read_bytes()
    except OSError as error:
        raise UnreadableFile(file, error.strerror or error) from error
    if not data:
        raise UnreadableFile(file, "it is empty; a profile is written when jax.profiler.trace ends")
    return (read_trace if is_trace else read_xplane)(str(file), data)
