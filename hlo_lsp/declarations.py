"""Opcodes, rules and handlers declare themselves as their files are imported, so adding one touches no list."""

import importlib
import pkgutil
from types import ModuleType


def declare_all(package: ModuleType) -> None:
    for file in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{file.name}")
