"""Regular expressions that are compiled on first use: compiling them all takes longer than checking a small file."""

import re
from typing import Any, cast

_DECLARED: list["_Lazy"] = []


class _Lazy:
    def __init__(self, expression: str, flags: int) -> None:
        self._expression, self._flags = expression, flags
        _DECLARED.append(self)

    def __getattr__(self, name: str) -> Any:
        """Runs once for each of the pattern's methods, which is a plain attribute from then on."""
        value = re.compile(self._expression, self._flags) if name == "compiled" else getattr(self.compiled, name)
        setattr(self, name, value)
        return value


def compile_all() -> None:
    """For the server, whose first answers matter more than its start."""
    for pattern in _DECLARED:
        _ = pattern.compiled


def lazy_pattern(expression: str, flags: int = re.NOFLAG) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Lazy(expression, flags))
