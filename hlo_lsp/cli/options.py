"""What the commands share: the verifier's flags, input, and exit codes."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from hlo_lsp.cli.output import complain
from hlo_lsp.document import collector
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import Content, decode, read_text, stdin_bytes
from hlo_lsp.document.settings import OFF, Settings, misspelt_codes
from hlo_lsp.errors import NoAnswer

CLEAN, FOUND_ERRORS, COULD_NOT_RUN = 0, 1, 2

STDIN = "<stdin>"

_SWITCHES = {
    "--layout-sensitive": "compare layouts, as XLA does after layout assignment",
    "--allow-mixed-precision": "let floating-point types of different precision meet",
    "--allow-unbounded-dynamism": "allow ? dimensions",
}


def add_verifier_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("the verifier's flags")
    flags.add_argument("--target", default="auto", metavar="NAME", help="auto, generic, cpu, gpu, tpu or a plug-in's")
    flags.add_argument("--disable", action="append", default=[], metavar="CODE", help="silence a code; may be repeated")
    flags.add_argument("--no-verify", action="store_true", help="report only faults of syntax and names")
    for flag, description in _SWITCHES.items():
        flags.add_argument(flag, action=argparse.BooleanOptionalAction, help=description)


def settings_of(options: argparse.Namespace) -> Settings:
    disabled = [code for listed in options.disable for code in listed.split(",")]
    for complaint in misspelt_codes(disabled):
        complain(complaint)
    return Settings(
        target=options.target,
        layout_sensitive=options.layout_sensitive,
        allow_mixed_precision=options.allow_mixed_precision,
        allow_unbounded_dynamism=options.allow_unbounded_dynamism,
        verify=not options.no_verify,
        rules=dict.fromkeys(disabled, OFF),
    )


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and int(text) >= least):
            raise argparse.ArgumentTypeError(f"takes a whole number from {least} up")
        return int(text)

    return number


def byte_count(text: str) -> int:
    with_unit = f"{text}B" if text.isdecimal() else text
    if not (found := re.fullmatch(r"(?i)(\d{1,20}(?:\.\d+)?) ?(?:([KMGT])(i?))?B", with_unit)):
        raise argparse.ArgumentTypeError("takes a size such as 12GiB, 1.5GB or 4096")
    number, prefix, binary = found.groups()
    return int(float(number) * (1024 if binary else 1000) ** " KMGT".index((prefix or " ").upper()))


def load(path: str, settings: Settings) -> Document:
    """Returns the document at a path, or on standard input for `-`. Raises `NoAnswer` if it holds no HLO."""
    from hlo_lsp.inputs.choice import choose  # `check` starts sooner without it.

    with collector.paused():
        document = choose(given_as(path), settings).document
    document.require_hlo()
    return document


def given_as(path: str) -> Content | str:
    return Content(stdin_bytes(), STDIN) if path == "-" else path


def read_input(path: str) -> str:
    return read_stdin() if path == "-" else read_text(Path(path))


def read_stdin() -> str:
    return decode(stdin_bytes(), STDIN)


def require_empty_folder(folder: Path | None, of: str) -> None:
    """Refuses a `--dump` that already holds something. `of` names what fills it, such as `runs`."""
    if folder and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise NoAnswer(f"{folder} is not an empty folder, and the dumps of two {of} must not mix; name a new one")
