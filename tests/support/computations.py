"""Small computations for the instructions under test to call."""

import textwrap


def computation(name, parameters, root):
    lines = [f"p{number} = {shape} parameter({number})" for number, shape in enumerate(parameters)]
    return "\n  ".join([f"{name} {{", *lines, f"ROOT r = {root}"]) + "\n}\n"


def program(computations, instructions):
    return f"{computations}ENTRY main {{{textwrap.dedent(instructions)}}}"


SUM = computation("sum", ["f32[]"] * 2, "f32[] add(p0, p1)")
LESS = computation("less", ["f32[]"] * 2, "pred[] compare(p0, p1), direction=LT")
PAIRS = computation("pairs", ["f32[]", "s32[]"] * 2, "(f32[], s32[]) tuple(p2, p3)")
BY_KEY = computation("by_key", ["f32[]", "f32[]", "s32[]", "s32[]"], "pred[] compare(p0, p1), direction=LT")
STEP = computation("step", ["f32[3]"] * 2, "(f32[3], f32[3]) tuple(p0, p1)")
FLIP = computation("flip", ["f32[2,3]"], "f32[2,3] negate(p0)")
ROUND = computation("round", ["f32[2,3]"], "s32[2,3] convert(p0)")
FOREVER = computation("forever", ["f32[2,3]"], "pred[] constant(true)")
