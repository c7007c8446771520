"""Which module of a profile is meant."""

import os
from dataclasses import replace
from pathlib import Path

from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.jaxlib.xla import hlo_of_protos
from hlo_lsp.inputs.profiles.files import TRACES, XPLANE, profiles_in, read_profile
from hlo_lsp.inputs.profiles.profile import Profile, Program
from hlo_lsp.inputs.subject import Subject, with_name
from hlo_lsp.text.dump_names import dump_name


def profile_at(path: Path) -> Path | None:
    """Returns the path if it names a profile's file, or a folder with one and without dumps. It opens no file."""
    if not os.path.isdir(path):
        return path if path.name.endswith((XPLANE, *TRACES)) else None
    has_dumps = (dump_name(file.name) or file.suffix == ".hlo" for file in path.glob("*"))
    return path if profiles_in(path) and not any(has_dumps) else None


def choose_in_profile(path: Path, settings: Settings | None = None, name: str = "") -> Subject:
    """Returns the module with the most time in the profile, of those that have the name if one is given."""
    profile = read_profile(path)
    programs = _by_label(profile)
    (label, program), *others = (with_name(programs, name) if name else programs).items()
    if program.proto is None:
        lack = "holds no modules" if profile.path.endswith(TRACES) else f"does not hold the module {label}"
        raise NoAnswer(
            f"{profile.path} {lack}, only times; name a profile's {XPLANE}, "
            f"or the optimized module with its times: hlo-lsp cost MODULE --profile {profile.path}"
        )
    [text] = hlo_of_protos([program.proto], settings)
    return Subject(
        Document(text, profile.path, settings),
        others=[label for label, _ in others],
        remarks=[f"Lines are those of the text that hlo-lsp convert prints for the profile with --module {label}."],
        profile=replace(profile, programs=[program]),
    )


def _by_label(profile: Profile) -> dict[str, Program]:
    """Returns the programs by name. Where two have the same name, each gets its id too, as in `jit_step.12`."""
    names = [program.name for program in profile.programs]
    return {each.name if names.count(each.name) == 1 else f"{each.name}.{each.id}": each for each in profile.programs}
