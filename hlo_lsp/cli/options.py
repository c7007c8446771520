"""What the commands share: the verifier's flags, and exit codes."""

import argparse
import sys
from collections.abc import Callable

from hlo_lsp.analysis.settings import OFF, Settings
from hlo_lsp.text.safety import printable

CLEAN, FOUND_ERRORS, COULD_NOT_RUN = 0, 1, 2

AddParser = Callable[..., argparse.ArgumentParser]

_SWITCHES = {
    "--layout-sensitive": "compare layouts, as XLA does after layout assignment",
    "--allow-mixed-precision": "let floating-point types of different precision meet",
    "--allow-unbounded-dynamism": "allow ? dimensions",
}


def add_verifier_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", default="auto", metavar="NAME", help="auto, generic, cpu, gpu, tpu or a plug-in's")
    parser.add_argument(
        "--disable", action="append", default=[], metavar="CODE", help="silence a code; may be repeated"
    )
    parser.add_argument("--no-verify", action="store_true", help="report only faults of syntax and names")
    for flag, description in _SWITCHES.items():
        parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=description)


def settings_of(options: argparse.Namespace) -> Settings:
    return Settings(
        target=options.target,
        layout_sensitive=options.layout_sensitive,
        allow_mixed_precision=options.allow_mixed_precision,
        allow_unbounded_dynamism=options.allow_unbounded_dynamism,
        verify=not options.no_verify,
        rules={code: OFF for listed in options.disable for code in listed.split(",")},
    )


def complain(message: str) -> None:
    print(printable(f"hlo-lsp: {message}"), file=sys.stderr)
