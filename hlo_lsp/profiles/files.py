"""Finds and reads the files that `jax.profiler.trace` writes."""

from contextlib import suppress
from pathlib import Path

from hlo_lsp.document.files import UnreadableFile, read_bytes
from hlo_lsp.profiles.profile import Profile
from hlo_lsp.profiles.trace import read_trace
from hlo_lsp.profiles.xplane import read_xplane

XPLANE, TRACES = ".xplane.pb", (".trace.json.gz", ".trace.json")

_RUNS = "plugins/profile"


def profiles_in(folder: Path) -> list[Path]:
    """The latest run first, and its hosts by name. The folder is the profiler's, or one on the way down to a run."""
    below = {"plugins": "profile/*", "profile": "*"}.get(folder.resolve().name)
    places = [*sorted([*folder.glob(f"{_RUNS}/*"), *(folder.glob(below) if below else ())], reverse=True), folder]
    for suffix in (XPLANE, *TRACES):
        if files := [file for place in places for file in sorted(place.glob(f"*{suffix}"))]:
            return files
    return []


def read_profile(path: Path) -> Profile:
    """From a file of either kind, or a folder. Raises `UnreadableFile`, or `NoAnswer` if nothing ran."""
    if not (files := profiles_in(path) if path.is_dir() else [path]):
        raise UnreadableFile(path, f"it holds no profile; jax.profiler.trace writes {_RUNS}/DATE/HOST{XPLANE}")
    file = files[0]
    is_trace = ".json" in file.suffixes
    try:
        data = read_bytes(file) if is_trace else file.read_bytes()
    except OSError as error:
        raise UnreadableFile(file, error.strerror or error) from error
    if not data:
        raise UnreadableFile(file, "it is empty; a profile is written when jax.profiler.trace ends")
    profile = (read_trace if is_trace else read_xplane)(str(file), data)
    if is_trace:
        # Names alone would fit the same function for other shapes too.
        beside = file.with_name(file.name.partition(TRACES[1])[0] + XPLANE)
        with suppress(OSError, UnreadableFile):
            profile = read_xplane(str(beside), beside.read_bytes(), profile)
    if files[1:]:
        profile.remarks.append(f"The folder holds {len(files)} profiles; this is {file.relative_to(path)}.")
    return profile
