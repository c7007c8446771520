"""A question's options are its keyword parameters. Each shell derives its flags or its arguments from them."""

from collections.abc import Callable
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Any, NamedTuple, NewType, Union, get_args, get_origin

from hlo_lsp.reports.report import Report

Bytes = NewType("Bytes", int)
"""On the command line it may have a unit, as in `12GiB`."""

Question = Callable[..., Report]
"""It takes one `Subject` or two, and options that are `Annotated` with their help."""


class Option(NamedTuple):
    name: str
    kind: Any
    """`bool`, `int` for a number from 1 up, `Bytes`, `Path`, or a `Literal` of words."""
    help: str


def options_of(question: Question) -> list[Option]:
    options = []
    for name, parameter in signature(question).parameters.items():
        if parameter.kind is Parameter.KEYWORD_ONLY:
            kind, description = get_args(parameter.annotation)
            if get_origin(kind) in (Union, UnionType):
                [kind] = set(get_args(kind)) - {NoneType}
            options.append(Option(name, kind, description))
    return options


def subjects_of(question: Question) -> list[str]:
    return [name for name, each in signature(question).parameters.items() if each.kind is not Parameter.KEYWORD_ONLY]
