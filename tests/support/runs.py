"""Dumps as JAX writes them in a run: of the user's functions, and of the operations that run eagerly."""

import os
import re

MAIN = ("<module>", 30)
_COLUMNS = "end_line=99 column=4 end_column=9"


def jax_module(name, stacks, *, shape="f32[8]", argument="x", constant=1, file="train.py"):
    """Returns a module with an instruction for each stack, which lists pairs of a function and a line from outside in."""
    frames = {}
    for stack in stacks:
        for depth in range(len(stack)):
            frames.setdefault(stack[: depth + 1], len(frames) + 1)
    tables = {
        "FileNames": [f'"{file}"'],
        "FunctionNames": [f'"{stack[-1][0]}"' for stack in frames],
        "FileLocations": [
            f"{{file_name_id=1 function_name_id={n} line={stack[-1][1]} {_COLUMNS}}}" for stack, n in frames.items()
        ],
        "StackFrames": [
            f"{{file_location_id={n} parent_frame_id={frames.get(stack[:-1], 0) + 1}}}" for stack, n in frames.items()
        ],
    }
    lines = [f"HloModule jit_{name}", ""]
    for title, rows in tables.items():
        lines += [title, *(f"{number} {row}" for number, row in enumerate(rows, 1)), ""]
    lines += [
        f"ENTRY %main.1 ({argument}.1: {shape}) -> {shape} {{",
        f'  %v0 = {shape} parameter(0), metadata={{op_name="{argument}"}}',
        f"  %c = f32[] constant({constant})",
    ]
    for number, stack in enumerate(stacks):
        metadata = f'metadata={{op_name="jit({name})/neg" stack_frame_id={frames[stack]}}}'
        lines.append(f"  %v{number + 1} = {shape} negate(%v{number}), {metadata}")
    return "\n".join([*lines, "}", ""])


def function(name="step", line=5, **features):
    spelled = name.replace("<", "_").replace(">", "")
    return jax_module(spelled, [(MAIN, (name, line)), (MAIN, (name, line + 1))], **features)


def eager(name="multiply", stack=(MAIN, ("init", 3)), **features):
    return jax_module(name, [stack], **features)


def write_run(folder, texts, *, started=None, sizes=None):
    """Returns the first dump of each module. A process that has `started` puts the time in front of their names.

    `sizes` gives the allocations in XLA's report on each module.
    """
    firsts = []
    for number, text in enumerate(texts):
        time = f"{1798721119000000 + started + 10 * number}." if started is not None else ""
        stem = f"{time}module_{number:04}.{text.split()[1].rstrip(',')}"
        firsts.append(folder / f"{stem}.before_optimizations.txt")
        scheduled = re.sub(r"HloModule \S+", r"\g<0>, is_scheduled=true", text, count=1)
        for path, content in ((firsts[-1], text), (folder / f"{stem}.cpu_after_optimizations.txt", scheduled)):
            path.write_text(content, "utf-8")
            os.utime(path, (0, 0))
        if sizes:
            listed = "".join(f"allocation {place}: size {size}, other\n" for place, size in enumerate(sizes[number]))
            report = f"{listed}Total bytes used: {sum(sizes[number])}\n"
            (path := folder / f"{stem}.cpu_after_optimizations-buffer-assignment.txt").write_text(report, "utf-8")
            os.utime(path, (0, 0))
    return firsts
