"""Follows the advice on shardings to the letter, and holds it against what XLA then allocates and exchanges.

A correct program must get no finding about shardings, and one with a planted fault must get the right one. The remedy of
`resharding` must lower the traffic. That of `replicated-array` must save within 30% of what it promises.
"""

import argparse
import ast
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import hlo_lsp

WORKER = Path(__file__).with_name("workloads") / "sharded.py"
RESHARDING, REPLICATED = CODES = "resharding", "replicated-array"
TOLERANCE = 0.3

D, M, ALL = "data", "model", ["data", "model"]
ACTIVATIONS = {"batch": [D], "residual": [D], "hidden": [D, None, M]}
TENSOR = {"query|'key'|'value'|'up'|head": [None, M], "'out'|'down'|embedding": [M]}
FSDP_AND_TENSOR = {"query|'key'|'value'|'up'|head": [D, M], "'out'": [M, None, D], "'down'|embedding": [M, D]}
BOTH = ACTIVATIONS | FSDP_AND_TENSOR
STACKED = ACTIVATIONS | {"'up'": [None, D, M], "'down'": [None, M, D]}
CASES = {
    "tensor": ("transformer", ACTIVATIONS | TENSOR, None),
    "tensor_unconstrained": ("transformer", {"batch": [D]} | TENSOR, None),
    "sequence": ("transformer", ACTIVATIONS | TENSOR | {"residual": [D, M]}, None),
    "fsdp": ("transformer", {"batch": [ALL], "residual": [ALL], "kernel|embedding": [ALL]}, None),
    "fsdp_and_tensor": ("transformer", BOTH, None),
    "fsdp_of_wide_layers": ("wide_perceptron", {"batch": [ALL], "weight": [ALL]}, None),
    "data_parallel": ("convolutions", {"batch": [ALL]}, None),
    "scanned": ("scanned", STACKED, None),
    "inference": ("inference", STACKED, None),
    "swapped_down": ("transformer", BOTH | {"'down'": [D, M]}, RESHARDING),
    "swapped_up": ("transformer", BOTH | {"'up'": [M, D]}, RESHARDING),
    "swapped_in_a_scan": ("scanned", STACKED | {"'down'": [None, D, M]}, RESHARDING),
    "swapped_in_inference": ("inference", STACKED | {"'down'": [None, D, M]}, RESHARDING),
    "stray_constraint": ("transformer", BOTH | {"hidden": [D]}, RESHARDING),
    "stray_in_a_scan": ("scanned", STACKED | {"hidden": [D]}, RESHARDING),
    "lost_batch": ("transformer", {"batch": [D]} | FSDP_AND_TENSOR, RESHARDING),
    "library": ("factored", {"batch": [ALL]}, RESHARDING),
    "whole_batch": ("transformer", {}, REPLICATED),
    "whole_batch_and_tensor": ("transformer", TENSOR, REPLICATED),
    "whole_batch_of_rows": ("perceptron", {}, REPLICATED),
    "whole_batch_of_images": ("convolutions", {}, REPLICATED),
    "whole_weights": ("transformer", {"batch": [ALL]}, REPLICATED),
    "whole_wide_weights": ("wide_transformer", {"batch": [ALL]}, REPLICATED),
    "whole_layers": ("perceptron", {"batch": [ALL]}, REPLICATED),
    "whole_wide_layers": ("wide_sgd", {"batch": [ALL]}, REPLICATED),
    "whole_stack": ("wide_scanned", {"batch": [D]}, REPLICATED),
    "whole_in_inference": ("wide_inference", {"batch": [D]}, REPLICATED),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential.shardings", description=__doc__)
    parser.add_argument("python", help="a Python with jax, flax, equinox and optax")
    parser.add_argument("--gpu", metavar="FILE", help="compile for eight of the GPU that FILE describes")
    parser.add_argument("--match", default="", metavar="PATTERN", help="take only the cases with such a name")
    arguments = parser.parse_args()
    cases = {name: case for name, case in CASES.items() if re.search(arguments.match, name)}
    with tempfile.TemporaryDirectory() as scratch:

        def compiled(jobs):
            folder = tempfile.mkdtemp(dir=scratch)
            subprocess.run(
                [arguments.python, WORKER, folder, json.dumps(jobs), *filter(None, [arguments.gpu])], check=True
            )
            return {name: measured(Path(folder, name)) for name in jobs}

        before = compiled({name: case[:2] for name, case in cases.items()})
        remedies = {name: findings[0].remedy for name, (findings, _, _) in before.items() if findings}
        after = compiled({name: (cases[name][0], cases[name][1] | followed(each)) for name, each in remedies.items()})
    verdicts = [holds(name, case[2], before[name], after.get(name)) for name, case in cases.items()]
    print(f"{sum(verdicts)} of {len(verdicts)} hold")
    return 0 if all(verdicts) else 1


def measured(folder):
    """Returns the findings about shardings, XLA's total, and the bytes that the collectives give one device."""
    [dump] = folder.glob("*pu_after_optimizations.txt")
    module = hlo_lsp.read(dump)
    findings = [each for each in hlo_lsp.explain(module).findings if each.code in CODES]
    traffic = sum(each.total_bytes for each in hlo_lsp.cost(module).collectives)
    return findings, hlo_lsp.memory(module).allocated_bytes, traffic


def followed(remedy):
    """Returns the specs that a reader of the remedy would write."""
    if found := re.search(r"give (that constraint|\S+?),? .*?P(\(.*\))", remedy):
        layer = re.findall(r"'\w+'", found[1].replace("['kernel']", ""))
        return {f"({layer[-1]})" if layer else "hidden": ast.literal_eval(f"[{found[2][1:-1]}]")}
    if found := re.search(r"between the layers to P\((.*)\)", remedy):
        return {"residual": ast.literal_eval(f"[{found[1]}]")}
    if found := re.search(r"Split (\w+): .* first dimension (.*)\.", remedy):
        return {f"^{found[1]}": [ast.literal_eval(found[2])]}
    if found := re.search(r"that (\d+) divides.* give that dimension (.*?)\.", remedy):
        return {"^params|^opt": {"ways": int(found[1]), "axes": ast.literal_eval(found[2])}}
    return {"shard_map": []} if "shard_map" in remedy else {}


def holds(name, code, before, after):
    findings, total, traffic = before
    codes = [each.code for each in findings]
    line, is_right = f"{name}: {', '.join(codes) or 'no finding'}", codes[:1] == ([code] if code else [])
    if after:
        left, new_total, new_traffic = after
        line += f"; in MiB, total {total >> 20} -> {new_total >> 20}, traffic {traffic >> 20} -> {new_traffic >> 20}"
        if promised := findings[0].saves_bytes:
            line += f", promised {promised >> 20} and saved {total - new_total >> 20}"
            is_right &= abs(promised - (total - new_total)) <= TOLERANCE * (total - new_total)
        else:
            is_right &= new_traffic < traffic and RESHARDING not in [each.code for each in left]
    print(line if is_right else f"{line}  WRONG")
    return is_right


if __name__ == "__main__":
    sys.exit(main())
