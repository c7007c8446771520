"""Follows each remedy that hlo-lsp gives for some programs, and holds its saving against what XLA then allocates."""

import argparse
import ast
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import hlo_lsp
from tests.differential.allocations import GPU_PYTHON, WORKLOADS

GIB = 2**30
NEAR, BAR = 0.3, 0.9
KINDS = {
    "donate": r"(?i)donate",
    "carry": r"scan's carry",
    "reduce": r"^Do inside the loop",
    "checkpoint": r"^(?:Wrap|Call) (?:the class of )?each",
    "checkpoint body": r"^Wrap the (?:body|scanned)",
    "nest": r"^Nest",
    "pieces": r" pieces",
    "cudnn": r"cudnn",
    "unroll": r"unroll=2",
    "reorder": r"^Read all",
    "cast": r"^Return",
}
CALLS = r"(?:eqx\.filter_jit|donate_argnums|jax\.checkpoint|nnx?\.remat|eqx\.filter_checkpoint)"


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.differential.remedies",
        description=__doc__,
        epilog=GPU_PYTHON,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("programs", nargs="*", metavar="NAME", help="try only these of workloads/trials.py")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--jax", metavar="PYTHON", help="compile for the CPU with this Python")
    target.add_argument("--gpu", nargs=2, metavar=("PYTHON", "FILE"), help="compile for the GPU that FILE describes")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the dumps here, and use those that are")
    arguments = parser.parse_args()
    python, *device = arguments.gpu or [arguments.jax]
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials([python, WORKLOADS / "twins.py", *device], arguments.keep or Path(scratch))
        for program in arguments.programs or programs():
            trials.follow(program)
    print(trials)
    return int(not trials.hold)


def programs():
    defined = ast.parse((WORKLOADS / "trials.py").read_text("utf-8")).body
    return [each.name for each in defined if isinstance(each, ast.FunctionDef) and not each.name.startswith("_")]


def steps_of(finding):
    """Reads a finding as its user does: what to do, with which numbers and which call, and to what."""
    remedy, steps = finding.remedy, []
    for kind in (kind for kind, words in KINDS.items() if re.search(words, remedy)):
        if kind == "donate":
            names = re.findall(r"\w+", "".join(re.findall(r"(?:donate|Put) (.*?)(?:, with| into)", remedy)))
        elif kind == "checkpoint":
            layers = re.search(
                r"each layer (?:\(the code that repeats in |\(the calls of )?(.*?)\)? (?:in|through) ", remedy
            )
            names = [
                re.sub(r"_?\*|\.__call__", "", each).rpartition("/")[2] for each in re.split(", | and ", layers[1])
            ]
        else:
            stack = finding.source.stack if finding.source else ()
            names = [name for frame in stack for name in frame.function.split(".")]
        numbers = [int(number.replace(",", "")) for number in re.findall(r"\b\d[\d,]*", remedy)]
        calls = [call for call in re.findall(CALLS, remedy) if kind == "donate" or "donate" not in call]
        steps.append({"kind": kind, "names": sorted(set(names)), "numbers": numbers, "call": "".join(calls[:1])})
    return steps


class Trials:
    def __init__(self, command, folder):
        self._command, self._folder = command, folder
        self.ratios, self.faults, self.estimates = [], 0, {}

    @cached_property
    def _compiler(self):
        return subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def follow(self, program):
        """Tries each remedy alone. While the program does not fit, it then takes them all, and in a second
        round also the smaller batch that is advised.
        """
        if not (report := self._explained(program, [])):
            return
        print(f"{program} needs {report.needed_bytes / GIB:.2f} GiB", flush=True)
        taken = []
        for is_last in (False, True):
            findings = [each for each in report.findings if steps_of(each)]
            for finding in findings:
                self._try(program, taken, report, finding)
            taken = [*taken, *(step for finding in findings for step in steps_of(finding))]
            if is_last and (part := re.search(r"take 1/(\d+) of it", report.outlook)):
                taken.append({"kind": "batch", "names": [], "numbers": [int(part[1])], "call": ""})
            if report.fits is not False or not (after := self._explained(program, taken)):
                return
            is_false = "close the gap" in report.outlook and not after.fits
            self.faults += is_false
            print(
                f"  all together leave {after.needed_bytes / GIB:.2f} GiB{', NOT FITTING' if is_false else ''}:",
                report.outlook[:110],
            )
            if (report := after).fits:
                return

    def _try(self, program, taken, report, finding):
        promised, twin = finding.saves_bytes, self._explained(program, [*taken, *steps_of(finding)])
        saved = report.needed_bytes - twin.needed_bytes if twin else 0
        if promised:
            self.ratios.append(saved / promised)
            verdict = "HARM" if saved < 0 else "holds" if abs(saved / promised - 1) <= NEAR else "MISS"
        else:
            verdict = "holds" if twin and finding.code not in (each.code for each in twin.findings) else "STAYS"
        self.faults += verdict in ("HARM", "STAYS")
        print(f"  {verdict}: {saved / GIB:.2f} GiB of {(promised or 0) / GIB:.2f}: {finding.remedy[:90]}", flush=True)

    def _explained(self, program, steps):
        key = hashlib.sha256(json.dumps(steps).encode()).hexdigest()[:8]
        folder = self._folder / (f"{program}-{key}" if steps else program)
        if not folder.exists():
            job = {"program": program, "steps": steps, "folder": str(folder)}
            print(json.dumps(job), file=self._compiler.stdin, flush=True)
            if (failure := self._compiler.stdout.readline()) != "\n":
                print(f"  {program} does not compile: {failure.strip()}")
                self.faults += 1
                return None
        report = hlo_lsp.explain(folder)
        [dump] = folder.glob("*pu_after_optimizations.txt")
        self.estimates[folder] = (
            hlo_lsp.memory(hlo_lsp.parse(dump.read_text("utf-8"))).needed_bytes / report.needed_bytes
        )
        if report.peak_bytes > report.needed_bytes:
            print(f"  {folder.name}: the peak is {report.peak_bytes / report.needed_bytes:.3f} of XLA's total")
            self.faults += 1
        return report

    @property
    def near(self):
        return sum(abs(ratio - 1) <= NEAR for ratio in self.ratios)

    @property
    def hold(self):
        return bool(self.ratios) and not self.faults and self.near >= BAR * len(self.ratios)

    def __str__(self):
        estimates = self.estimates.values()
        close = [sum(abs(each - 1) <= share for each in estimates) for share in (0.05, 0.1)]
        return (
            f"{self.near} of {len(self.ratios)} remedies save within {NEAR:.0%} of their promise; {self.faults} faults\n"
            f"from the text alone, {close[0]} of {len(estimates)} needs are within 5% of XLA's total and {close[1]}"
            f" within 10%; they range from {min(estimates, default=0):.2f} to {max(estimates, default=0):.2f} of it"
        )


if __name__ == "__main__":
    sys.exit(main())
