"""A thin LSP shell for each feature. Importing the package declares them all."""

import importlib
import pkgutil

for _feature in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_feature.name}")
