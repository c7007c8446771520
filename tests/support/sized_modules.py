"""Modules that differ only in their name and size."""


def module(name, size, opcode="negate"):
    body = f"  a = f32[{size}] parameter(0)\n  ROOT b = f32[{size}] {opcode}(a)"
    return f"HloModule {name}, is_scheduled=true\nENTRY e {{\n{body}\n}}\n"


def write(folder, **sizes):
    folder.mkdir()
    for number, (name, size) in enumerate(sizes.items()):
        (folder / f"module_{number:04}.{name}.cpu_after_optimizations.txt").write_text(module(name, size))
