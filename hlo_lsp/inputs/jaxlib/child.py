"""A program for the Python that has jaxlib, which need not have hlo-lsp. All of jaxlib's private calls are here.

Each line of its standard input is a JSON list: the name of a task, and the task's options. The task's data is in the
file `INPUT`. It answers in the file `RESULT` or `COMPLAINT`, since XLA fills both output streams with its log.
"""

import json
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

NO_JAXLIB, OTHER_JAXLIB = 4, 5
"""Exit codes."""
INPUT, RESULT, COMPLAINT = "input", "result", "complaint"


def _jaxlib(name: str) -> Any:
    return import_module(f"jaxlib.{name}")


def _computation(stablehlo: bytes) -> Any:
    return _jaxlib("_jax").mlir.mlir_module_to_xla_computation(stablehlo, use_tuple_args=False, return_tuple=False)


def text_of_stablehlo(stablehlo: bytes) -> bytes:
    return bytes(_computation(stablehlo).get_hlo_module().to_string().encode())


def text_of_proto(proto: bytes) -> bytes:
    return bytes(_jaxlib("_hlo").HloModule.from_serialized_hlo_module_proto(proto).to_string().encode())


def proto_of_text(text: bytes) -> bytes:
    return bytes(_jaxlib("_hlo").hlo_module_from_text(text.decode()).as_serialized_hlo_module_proto())


def stablehlo_of_proto(proto: bytes) -> bytes:
    return bytes(_jaxlib("_jax").mlir.hlo_to_stablehlo(proto))


def start_compiler(_: bytes) -> bytes:
    """Returns jaxlib's version. A bad flag ends the process here, where no module can be blamed for it."""
    _cpu_client()
    _jaxlib("xla_client").CompileOptions()
    return bytes(_jaxlib("version").__version__.encode())


def compile_stablehlo(stablehlo: bytes, dump_folder: str) -> bytes:
    """Returns the optimized module's text. Nothing is executed."""
    xla, client = _jaxlib("xla_client"), _cpu_client()
    options, signature = xla.CompileOptions(), _computation(stablehlo).program_shape()
    options.argument_layouts = signature.parameter_shapes()
    options.executable_build_options.result_layout = signature.result_shape()
    flags = options.executable_build_options.debug_options
    flags.xla_dump_to, flags.xla_enable_dumping = dump_folder, bool(dump_folder)
    if dump_folder:
        flags.xla_dump_hlo_as_text, flags.xla_dump_hlo_pass_re = True, ".*"
    executable = client.compile_and_load(stablehlo, xla.DeviceList(tuple(client.devices()[:1])), options)
    return bytes(executable.hlo_modules()[0].to_string().encode())


@cache
def _cpu_client() -> Any:
    """Returns a client that knows jaxlib's own kernels, which JAX registers when it is imported."""
    xla = _jaxlib("xla_client")
    client = xla.make_cpu_client()
    for library in ("lapack", "cpu_sparse"):
        for name, kernel, api_version in _jaxlib(library).registrations()["cpu"]:
            xla.register_custom_call_target(name, kernel, platform="cpu", api_version=api_version)
    return client


Task = Callable[..., bytes]
_TASKS: tuple[Task, ...] = (
    text_of_stablehlo,
    text_of_proto,
    proto_of_text,
    stablehlo_of_proto,
    start_compiler,
    compile_stablehlo,
)


def main() -> int:
    if not find_spec("jaxlib"):
        return NO_JAXLIB
    try:
        _jaxlib("_jax"), _jaxlib("_hlo")
    except ImportError as error:
        print(error, file=sys.stderr)  # noqa: T201
        return OTHER_JAXLIB
    tasks = {task.__name__: task for task in _TASKS}
    for name, *options in map(json.loads, sys.stdin):
        try:
            _answer(RESULT, tasks[name](Path(INPUT).read_bytes(), *options))
        except (ImportError, AttributeError, TypeError) as error:  # The private calls have changed.
            print(error, file=sys.stderr)  # noqa: T201
            return OTHER_JAXLIB
        except Exception as error:
            _answer(COMPLAINT, str(error).encode(errors="replace"))
    return 0


def _answer(file: str, data: bytes) -> None:
    """Writes the file so that it is whole once it exists."""
    Path("unfinished").write_bytes(data)
    Path("unfinished").rename(file)


if __name__ == "__main__":
    sys.exit(main())
