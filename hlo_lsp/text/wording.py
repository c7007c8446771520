"""Small helpers for the text of messages."""

import difflib
from collections.abc import Iterable
from functools import lru_cache


def count(number: int, noun: str) -> str:
    return f"{number} {plural(noun, number)}"


def plural(noun: str, number: int) -> str:
    return noun if number == 1 else f"{noun}s"


def byte_size(size: int) -> str:
    """Returns words such as `512 B`, `1 MiB` or `3.81 MiB`."""
    power = min(max(size.bit_length() - 1, 0) // 10, 6)
    number = f"{size / 1024**power:.2f}".rstrip("0").removesuffix(".")
    return f"{number} {('B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB')[power]}"


def listing(words: Iterable[object], conjunction: str = "and") -> str:
    """Joins words as in `a, b and c`."""
    *others, last = [str(word) for word in words] or ["nothing"]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def sentences(*parts: str | None) -> str:
    """Joins the parts that are not empty into a paragraph."""
    return " ".join(filter(None, parts))


def braced(numbers: Iterable[object]) -> str:
    """Returns text such as `{1,0}`, as HLO writes lists and tuple indices."""
    return shorten("{" + ",".join(map(str, numbers)) + "}")


def shorten(text: str, length: int = 100) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def common_start(one: str, other: str) -> str:
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differences, len(other))]


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """Returns the candidate that `word` is most likely a misspelling of."""
    return _closest(word[:100], tuple(candidates))


@lru_cache(maxsize=256)
def _closest(word: str, candidates: tuple[str, ...]) -> str | None:
    """Caches the search, since a dump from a newer XLA may use one unknown opcode thousands of times."""
    return next(iter(difflib.get_close_matches(word, candidates, n=1, cutoff=0.7)), None)


def did_you_mean(guess: str | None) -> str:
    return f"; did you mean {guess}?" if guess else ""
