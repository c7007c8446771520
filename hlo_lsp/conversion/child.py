"""A program for the Python that has jaxlib, which need not have hlo-lsp. All of jaxlib's private calls are here.

Its arguments are temporary files, whose suffixes say what they hold. It replaces each by its HLO text.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

REFUSED, NO_JAXLIB, OTHER_JAXLIB = 3, 4, 5
"""Exit codes. The reason is in the file `COMPLAINT`, since XLA fills standard error with its log."""
COMPLAINT, RESULT = "complaint", ".hlo"


def main(names: list[str]) -> int:
    if not find_spec("jaxlib"):
        return NO_JAXLIB
    try:
        from_mlir = import_module("jaxlib._jax").mlir.mlir_module_to_xla_computation
        from_proto = import_module("jaxlib._hlo").HloModule.from_serialized_hlo_module_proto
    except (ImportError, AttributeError) as error:
        return _complain(OTHER_JAXLIB, error)
    for path in map(Path, names):
        try:
            if path.suffix == ".mlir":
                module = from_mlir(path.read_bytes(), use_tuple_args=False, return_tuple=False).get_hlo_module()
            else:
                module = from_proto(path.read_bytes())
            path.write_bytes(module.to_string().encode())
            path.rename(path.with_suffix(RESULT))  # So a result is whole, even if the process is killed.
        except Exception as error:
            return _complain(REFUSED, error)
    return 0


def _complain(status: int, error: Exception) -> int:
    Path(COMPLAINT).write_bytes(str(error).encode(errors="replace"))
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
