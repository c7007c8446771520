"""Gives jaxlib's verdicts on modules, a JSON line for each. `jaxlib_oracle` runs this with a Python that has jax.

jaxlib offers its parser but not its verifier. So the module's entry is wrapped in a call and swapped into a
compilation, where the verifier runs after the swap.
"""

import json
import re
import sys

import jax
from jax._src.xla_transform import register_hlo_module_transformation
from jaxlib import _hlo

WRAPPER = """
ENTRY oracle.entry {{
  oracle.x = f32[2] parameter(0)
  ROOT oracle.y = f32[2] custom-call(oracle.x), custom_call_target="oracle.stop", called_computations={{{entry}}}
}}
"""
swapped_in = []
register_hlo_module_transformation(lambda _: swapped_in[-1], name="swap", platforms="cpu")
host = jax.jit(lambda x: x + 1).lower(jax.ShapeDtypeStruct((2,), "float32"))


def parse(text):
    """If it is read, the message is the module that `verify` takes."""
    try:
        printed = _hlo.hlo_module_from_text(text).to_string()
    except RuntimeError as error:
        return "parse-error", str(error)
    entry = re.search(r"^ENTRY (\S+)", printed, re.M)[1]
    body = printed.split("\n\n", 1)[1].replace(f"ENTRY {entry}", entry)
    return "ok", f"HloModule m\n{body}{WRAPPER.format(entry=entry)}"


def verify(text):
    try:
        swapped_in[:] = [_hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()]
        host.compile()
    except RuntimeError as error:
        if "apply-xla-transforms" in str(error):
            return "verify-error", str(error)
        if "No registered implementation" not in str(error):
            return "unknown", str(error)
    return "ok", ""


if __name__ == "__main__":
    print(jax.__version__, flush=True)
    for line in sys.stdin:
        step, text = json.loads(line)
        print(json.dumps({"parse": parse, "verify": verify}[step](text)), flush=True)
