"""Settings, from an editor, the command line or a comment in the file."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hlo_lsp.codes import CODES, Severity
from hlo_lsp.ops.options import SWITCHES, Options
from hlo_lsp.text.wording import closest, did_you_mean, listing, shorten

OFF = "off"
GRADES = (OFF, *Severity)
DIRECTIVE = re.compile(r"//\s*hlo-lsp:(.*)")


@dataclass(frozen=True)
class Settings:
    """The user's settings. An option that is None is left to the target."""

    target: str = "auto"
    layout_sensitive: bool | None = None
    allow_mixed_precision: bool | None = None
    allow_unbounded_dynamism: bool | None = None
    verify: bool = True
    rules: Mapping[str, str] = field(default_factory=dict)
    """The rules map a code's name to one of `GRADES`."""
    max_diagnostics: int = 1000
    embedded: bool = True
    """If this is set, HLO inside C++, Python and Markdown is read."""
    operand_shape_hints: bool = True
    result_shape_hints: bool = True
    code_lenses: bool = True
    findings: bool = True
    """If this is set, an editor gets the findings as diagnostics."""
    source_map: Mapping[str, str] = field(default_factory=dict)
    """The map leads from the path of a file or folder in a dump to its path on this machine."""
    jax_python: str = ""
    """This Python's jaxlib converts StableHLO and protos. It names a program to run, so no document may set it."""

    def options(self, defaults: Options) -> Options:
        return replace(defaults, **{name: on for name in SWITCHES if (on := getattr(self, name)) is not None})


_KEYS = {re.sub(r"_(.)", lambda letter: letter[1].upper(), name): name for name in Settings.__dataclass_fields__}
_FLAGS = {name.replace("_", "-"): name for name in (*SWITCHES, "verify")}


def read_settings(given: object) -> tuple[Settings, list[str]]:
    """Returns the settings in an editor's JSON, and a complaint for each bad value, which keeps its default. Other keys
    belong to the editor.
    """
    if not isinstance(given, Mapping):
        return Settings(), [] if given is None else ["the settings must be an object; using the defaults"]
    fields: dict[str, Any] = {}
    complaints = []
    for key, name in _KEYS.items():
        if (value := given.get(key)) is None:
            continue
        if wanted := _objection(name, value):
            complaints.append(f"the setting {key} takes {wanted}, not {shorten(repr(value), 40)}; using the default")
        else:
            fields[name] = value
    for code, grade in fields.get("rules", {}).items():
        if grade not in GRADES:
            complaints.append(
                f"the setting rules takes {listing(GRADES, 'or')} for {shorten(code, 40)}; using the default"
            )
            fields["rules"] = {other: grade for other, grade in fields["rules"].items() if other != code}
    return Settings(**fields), [*complaints, *misspelt_codes(fields.get("rules", ()))]


def misspelt_codes(codes: Iterable[str]) -> list[str]:
    """Returns a complaint for each near miss. A code that resembles none of ours may be a plug-in's."""
    guesses = ((code, closest(code, CODES)) for code in codes if code not in CODES)
    return [f"there is no code {shorten(code, 40)}{did_you_mean(guess)}" for code, guess in guesses if guess]


def _objection(name: str, value: object) -> str | None:
    """Returns words for what the setting takes, or None if it takes this value."""
    match name:
        case "target":
            return None if isinstance(value, str) and value else "a target's name"
        case "jax_python":
            return None if isinstance(value, str) else "the path of a Python"
        case "rules":
            return None if isinstance(value, Mapping) else "an object from codes to severities"
        case "source_map":
            is_map = isinstance(value, Mapping) and all(isinstance(path, str) for path in value.values())
            return None if is_map else "an object from paths in a dump to paths here"
        case "max_diagnostics":
            return None if type(value) is int and value > 0 else "a positive integer"
    return None if isinstance(value, bool) else "true or false"


def with_directive(settings: Settings, word: str) -> Settings:
    """Applies one word of a `// hlo-lsp:` comment. Raises `ValueError` for one that means nothing."""
    key, has_value, value = word.partition("=")
    if key == "target" and value:
        return replace(settings, target=value)
    if (key == "disable" or key in GRADES) and value:
        grades = dict.fromkeys(value.split(","), OFF if key == "disable" else key)
        return replace(settings, rules={**settings.rules, **grades})
    if not has_value and (name := _FLAGS.get(key.removeprefix("no-"))):
        change: dict[str, Any] = {name: not key.startswith("no-")}
        return replace(settings, **change)
    known = [*_FLAGS, *(f"no-{flag}" for flag in _FLAGS), "target=NAME", "disable=CODE"]
    raise ValueError(f"hlo-lsp has no option {shorten(word, 40)}{did_you_mean(closest(word, known))}")
