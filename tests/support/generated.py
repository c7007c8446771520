"""Modules of any size, for tests and benchmarks."""

_LAYER = """\
  %w.{n} = f32[64,64]{{1,0}} parameter({n})
  %dot.{n} = f32[8,64]{{1,0}} dot(%out.{before}, %w.{n}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}, {metadata}
  %scale.{n} = f32[8,64]{{1,0}} broadcast(%half), dimensions={{}}, {metadata}
  %mul.{n} = f32[8,64]{{1,0}} multiply(%dot.{n}, %scale.{n}), {metadata}
  %sum.{n} = f32[8]{{0}} reduce(%mul.{n}, %half), dimensions={{1}}, to_apply=%add.{block}, {metadata}
  %spread.{n} = f32[8,64]{{1,0}} broadcast(%sum.{n}), dimensions={{0}}, {metadata}
  %out.{n} = f32[8,64]{{1,0}} fusion(%spread.{n}), kind=kLoop, calls=%fused.{block}.{n}, {metadata}
"""
_FUSED = """\
%fused.{block}.{n} (p: f32[8,64]) -> f32[8,64] {{
  %p = f32[8,64]{{1,0}} parameter(0)
  %e = f32[8,64]{{1,0}} exponential(%p), {metadata}
  ROOT %t = f32[8,64]{{1,0}} tanh(%e), {metadata}
}}

"""
_ADD = "%add.{block} {{\n  %a = f32[] parameter(0)\n  %b = f32[] parameter(1)\n  ROOT %s = f32[] add(%a, %b)\n}}\n\n"
_LAYERS = 2000


def model(megabytes):
    """Valid, and much like an optimized dump: small fusions, and computations of 14,000 instructions."""
    parts, remaining = ["HloModule generated\n\n"], max(1, int(megabytes * 1e6 / 1370))
    for block in range(-(-remaining // _LAYERS)):
        numbers = range(1, min(_LAYERS, remaining) + 1)
        remaining -= len(numbers)
        fields = [{"n": n, "before": n - 1, "block": block, "metadata": _metadata(n)} for n in numbers]
        parts += [_ADD.format(block=block), *(_FUSED.format(**layer) for layer in fields)]
        parts.append(f"{'' if remaining else 'ENTRY '}%block.{block} {{\n")
        parts.append("  %out.0 = f32[8,64]{1,0} parameter(0)\n  %half = f32[] constant(0.5)\n")
        parts += [
            *(_LAYER.format(**layer) for layer in fields),
            f"  ROOT %r = f32[8,64]{{1,0}} copy(%out.{numbers[-1]})\n}}\n\n",
        ]
    return "".join(parts)


def _metadata(number):
    return f'metadata={{op_name="jit(step)/layer_{number % 40}/mul" source_file="model.py" source_line={number % 90}}}'


def entry(*lines):
    return "HloModule m\nENTRY main {\n" + "\n".join(lines) + "\n}\n"


def chain(length):
    return entry("  v0 = f32[] parameter(0)", *(f"  v{n} = f32[] negate(v{n - 1})" for n in range(1, length)))


def call_chain(length):
    callers = (f"c{n} {{\n  ROOT r = f32[] call(), to_apply=c{n - 1}\n}}\n" for n in range(1, length))
    return "HloModule m\nc0 {\n  ROOT r = f32[] constant(0)\n}\n" + "".join(callers)


def big_literal(length):
    return entry(
        f"  ROOT c = f32[{length}] constant({{{', '.join(f'{n * 7919 % 100_003 / 8}' for n in range(length))}}})"
    )
