"""What all reports share, and how each becomes JSON."""

import re
from collections import UserList
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, SupportsIndex, TypedDict, TypeVar, get_origin, get_type_hints, overload

from hlo_lsp.cancellation import cancellable
from hlo_lsp.reports.terminal import Style
from hlo_lsp.text.positions import Range

T = TypeVar("T")


@dataclass(frozen=True)
class Location:
    """A range in a file. Lines and columns count from 1, and the end is just after the last character."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


class LocationFields(TypedDict):
    path: str
    line: int
    column: int
    end_line: int
    end_column: int


def location(path: str, where: Range) -> LocationFields:
    """Returns the fields that a row has as a `Location`, in a form whose use mypy checks."""
    (line, column), (end_line, end_column) = where
    return LocationFields(path=path, line=line + 1, column=column + 1, end_line=end_line + 1, end_column=end_column + 1)


class LazyList(UserList[T]):
    """A long list that `--top` cuts. Most readers want only its first rows, so it is made when it is read."""

    def __init__(self, items: Sequence[Any] = (), row: Callable[[Any], T] = lambda item: item) -> None:
        self._items, self._row = items, row

    @cached_property
    def data(self) -> list[T]:  # type: ignore[override]
        return list(map(self._row, cancellable(self._items)))

    def __len__(self) -> int:
        return len(self.data if "data" in vars(self) else self._items)

    def __iter__(self) -> Iterator[T]:
        return iter(self.data)

    @overload  # type: ignore[override]
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> T | list[T]:
        if isinstance(index, slice) and "data" not in vars(self):
            return list(map(self._row, cancellable(self._items[index])))
        return self.data[index]

    def __reduce__(self) -> tuple[object, ...]:
        return LazyList, (self.data,)


class Report:
    """The answer to a question. A subclass is a frozen dataclass with `repr=False`, so that it prints as its text."""

    USUAL_TOP: ClassVar[int] = 8
    JSON_TOP: ClassVar[int | None] = None

    def sections(self, style: Style) -> Iterable[str]:
        """Yields its text. A blank line goes between two sections."""
        raise NotImplementedError

    def text(self, top: int | None = None, *, colour: bool = False) -> str:
        return "\n\n".join(self.sections(Style(top or self.USUAL_TOP, colour)))

    def __repr__(self) -> str:
        return self.text()

    def summary(self) -> str:
        """Returns one line, for an editor without a view of its own. It must do without tables."""
        return next(iter(self.sections(Style(self.USUAL_TOP)))).partition("\n")[0]

    def focus(self) -> Location | None:
        """Returns where such an editor is to go."""
        return None

    def complaints(self) -> Iterable[str]:
        """Returns what goes to standard error."""
        return ()

    @property
    def has_failed(self) -> bool:
        """Tells whether its command exits with 1."""
        return False


@cache
def json_fields(kind: type) -> dict[str, tuple[str, Any]]:
    """Returns the name in JSON, and the type, of each public field of a dataclass or a named tuple."""
    return {
        name: (camel_case(name), hint)
        for name, hint in get_type_hints(kind).items()
        if not name.startswith("_") and get_origin(hint) is not ClassVar
    }


def camel_case(name: str) -> str:
    """Returns the name in camel case, without the last `_` that keeps it from being one of Python's keywords."""
    return re.sub("_(.?)", lambda letter: letter[1].upper(), name)


def as_json(report: object, top: int | None = None, hooks: Mapping[type, Callable[[Any], object]] | None = None) -> Any:
    """Returns dicts and lists, with the first `top` of each `LazyList`. A type in `hooks` goes to its function."""
    top = top or (report.JSON_TOP if isinstance(report, Report) else None)

    def convert(value: Any) -> object:
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | LazyList):
            return list(map(convert, cancellable(value[:top] if isinstance(value, LazyList) else value)))
        if hooks and type(value) in hooks:
            return hooks[type(value)](value)
        if type(value) is tuple:
            return list(map(convert, value))
        kind: type = type(value)
        return {key: convert(getattr(value, name)) for name, (key, _) in json_fields(kind).items()}

    return convert(report)
