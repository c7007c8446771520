"""A report's options are its builder's keyword parameters. The shells derive their flags and arguments from them."""

from collections.abc import Callable
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from hlo_lsp.reports.report import Report

Bytes = Annotated[int, "bytes"]
"""On the command line, a size may have a unit, as in `12GiB`."""

Builder = Callable[..., Report]
"""A builder takes one `Subject` or two, and options that are `Annotated` with their help."""


class Option(NamedTuple):
    name: str
    kind: Any
    """The kind is `bool`, `int` for a number from 1 up, `Bytes`, `Path`, or a `Literal` of words."""
    help: str


def options_of(builder: Builder) -> list[Option]:
    options = []
    for name, parameter in signature(builder).parameters.items():
        if parameter.kind is Parameter.KEYWORD_ONLY:
            kind, description = get_args(parameter.annotation)
            if get_origin(kind) in (Union, UnionType):
                [kind] = set(get_args(kind)) - {NoneType}
            options.append(Option(name, kind, description))
    return options


def subjects_of(builder: Builder) -> list[str]:
    return [name for name, each in signature(builder).parameters.items() if each.kind is not Parameter.KEYWORD_ONLY]
