"""The `XLA_FLAGS` that make a program dump, and what becomes of the user's own."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.files import read_text

# XLA reads flags of this form from the start, and stops at the first word without a dash.
_FLAG = re.compile(r"""\s*(?P<name>-[\w-]*)(?:="(?:\\.|[^"])*"?|='[^']*'?|\S*)""", re.ASCII | re.DOTALL)
_IN_THE_WAY = ("--xla_dump_max_hlo_modules", "--xla_enable_dumping", "--xla_dump_hlo_unoptimized_snapshots")
"""These can stop the dumps. The first does so in the midst of a module, which then looks like a failed compilation."""
_MODULE_FILTER = "--xla_dump_hlo_module_re"
_OTHER_FILES = re.compile(r"_dump_(?!to$|hlo_as_text$|hlo_\w+_re$|max_hlo_modules$|include_timestamp$)")


class OwnFlags(NamedTuple):
    """The flags that the user has set."""

    flags: list[tuple[str, str]]
    """Each is a name, and the flag's whole text."""
    unread: str

    @staticmethod
    def from_environment() -> "OwnFlags":
        text = os.environ.get("XLA_FLAGS", "").strip()
        if text and not text.startswith("-"):  # To XLA, that is the name of a file of flags.
            text = read_text(Path(text))
        flags, end = [], 0
        while flag := _FLAG.match(text, end):
            flags.append((flag["name"], flag[0].strip()))
            end = flag.end()
        return OwnFlags(flags, text[end:].strip())

    def named(self, name: str) -> str | None:
        """Returns the text of the last flag of that name, which is the one that XLA obeys."""
        return dict(self.flags).get(name)

    @property
    def ask_for_other_files(self) -> bool:
        """Tells whether the user wants dumps of a kind that hlo-lsp does not read, such as protos."""
        return any(_OTHER_FILES.search(name) for name, _ in self.flags)

    def caveats(self) -> list[str]:
        flag = self.named(_MODULE_FILTER)
        return [f"XLA_FLAGS had {flag}, so modules with other names were not dumped."] if flag else []


class DumpFlags(NamedTuple):
    text: str
    """This is the new value of `XLA_FLAGS`."""
    set_aside: list[str]
    """These flags of the user's are not in it."""


def dump_flags(own: OwnFlags, folder: Path, every_pass: bool) -> DumpFlags:
    """Puts ours first, where XLA is sure to read them. All are old, since it aborts on a flag that it does not know."""
    path = str(folder.absolute())
    if any(character.isspace() for character in path):
        path = '"{}"'.format(path.replace("\\", "\\\\").replace('"', '\\"'))
    # Every process numbers its modules from 0, so only the time in a file's name keeps their dumps apart.
    ours = [f"--xla_dump_to={path}", "--xla_dump_hlo_as_text", "--xla_dump_include_timestamp"]
    if every_pass:
        ours.append("--xla_dump_hlo_pass_re=.*")
    overruled = {*_IN_THE_WAY, *(flag.partition("=")[0] for flag in ours)}
    kept = [flag for name, flag in own.flags if name not in overruled]
    set_aside = [flag for name, flag in own.flags if name in overruled and flag.removesuffix("=true") not in ours]
    return DumpFlags(" ".join([*ours, *kept, own.unread]).rstrip(), set_aside)
