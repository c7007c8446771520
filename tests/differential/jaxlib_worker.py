"""Gives jaxlib's verdict on each JSON line of a text and flags. `jaxlib_oracle` runs this with a Python that has jax.

jaxlib offers its parser to Python, but not its verifier, and it ships no headers. It does keep its symbols, so this
lays out an `xla::HloVerifier` by hand and calls it. The offsets are those of jaxlib 0.12.1 on Linux x86-64, and follow
from the declarations in XLA's hlo_verifier.h.
"""

import ctypes
import json
import os
import struct
import subprocess
import sys
from functools import cache
from pathlib import Path

from jaxlib import _hlo, version

LIBRARY = Path(_hlo.__file__).with_name("libjax_common.so")
SYMBOLS = {
    "run": "_ZN3xla11HloVerifier7RunImplE",
    "describe": "6Status12ToStringSlowE",
    "can change layout": "_ZN3xla16LayoutAssignment26InstructionCanChangeLayoutE",
    "verifier": "_ZTVN3xla11HloVerifierE",
    "generic": "_ZTVN3xla23DefaultVerifierMetadataE",
    "cpu or gpu": "_ZTVN3xla22CpuGpuVerifierMetadataE",
    "predicate": "_ZTVNSt3__110__function6__funcIPFbPKN3xla14HloInstructionEES6_EE",
    "shape size": "_ZTVNSt3__110__function6__funcIN3xla15HloVerifierOpts10shape_size",
}
METHODS = 16
"""Where an object points within its class's virtual table."""
POINTER = ctypes.c_void_p
ALWAYS = ctypes.CFUNCTYPE(ctypes.c_bool, POINTER)(lambda _: True)


def find_symbols():
    mappings = Path("/proc/self/maps").read_text().splitlines()
    base = min(int(row.split("-")[0], 16) for row in mappings if LIBRARY.name in row)
    table = subprocess.run(["nm", "--defined-only", "--no-sort", LIBRARY], capture_output=True, text=True).stdout
    rows = [row.split() for row in table.splitlines() if any(name in row for name in SYMBOLS.values())]
    return {
        key: base + int(min((len(s), at) for at, _, s in rows if name in s)[1], 16) for key, name in SYMBOLS.items()
    }


ADDRESS = find_symbols()
run = ctypes.CFUNCTYPE(POINTER, POINTER, POINTER, POINTER, POINTER)(ADDRESS["run"])
describe = ctypes.CFUNCTYPE(POINTER, POINTER, POINTER, ctypes.c_int)(ADDRESS["describe"])


@cache
def verifier(*flags):
    """The verifier, and its options, which must live as long. The flags mean what they do in oracle.cc."""
    options = ctypes.create_string_buffer(512)

    def set_function(offset, kind, target=0):  # A std::function of libc++.
        struct.pack_into("QQ16xQ", options, offset, ADDRESS[kind] + METHODS, target, ctypes.addressof(options) + offset)

    has_layouts, is_mixed, is_gpu = (flag in flags for flag in ("layout-sensitive", "allow-mixed-precision", "gpu"))
    is_strict = is_gpu and has_layouts
    kind = "cpu or gpu" if is_gpu or "cpu" in flags else "generic"
    struct.pack_into("Q8x7?", options, 0, ADDRESS[kind] + METHODS, has_layouts, is_mixed, is_strict, is_strict, 0, 1, 0)
    if "allow-unbounded-dynamism" in flags:
        set_function(0x20, "predicate", ctypes.cast(ALWAYS, POINTER).value)
    struct.pack_into("4?", options, 0x50, 0, 0, is_gpu, 1)
    if is_strict:
        set_function(0x60, "predicate", ADDRESS["can change layout"])
    set_function(0x90, "shape size")
    fields = struct.pack("QQ", ADDRESS["verifier"] + METHODS, ctypes.addressof(options))
    return ctypes.create_string_buffer(fields, 128), options


def judge(text, flags):
    try:
        module = _hlo.hlo_module_from_text(text)
    except RuntimeError as error:
        return "parse-error", str(error)
    offset, state = struct.unpack("16xiI", ctypes.string_at(id(module), 24))  # The head of a nanobind object.
    is_inline = state & 4
    address = id(module) + offset if is_inline else POINTER.from_address(id(module) + offset).value
    result, all_threads, message = (ctypes.create_string_buffer(64) for _ in range(3))
    run(result, verifier(*flags)[0], address, all_threads)
    if (status := POINTER.from_buffer(result).value) == 1:
        return "ok", ""
    describe(message, status, 0)
    _, size, characters = struct.unpack_from("QQQ", message)  # Never short enough to lie inline.
    return "verify-error", ctypes.string_at(characters, size).decode(errors="replace")


def main():
    """XLA aborts on some modules, so a child does the work, and another takes over."""
    print(version.__version__, flush=True)
    while os.fork():
        if os.wait()[1] == 0:
            return
        print(json.dumps(["crash", "XLA aborts"]), flush=True)
    for line in sys.stdin:
        print(json.dumps(judge(*json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
