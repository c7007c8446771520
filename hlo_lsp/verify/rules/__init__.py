"""The rules that hold for every target, a file for each topic. Importing the package declares them all."""

import importlib
import pkgutil

for _topic in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_topic.name}")
