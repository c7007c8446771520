"""A small dump folder, named as XLA names them."""

START = """\
HloModule jit_f

FileNames
1 "model.py"

FunctionNames
1 "layer"

FileLocations
1 {file_name_id=1 function_name_id=1 line=7 end_line=7 column=4 end_column=9}

StackFrames
1 {file_location_id=1 parent_frame_id=1}

ENTRY %main (x: f32[2,3]) -> f32[2,3] {
  %x = f32[2,3]{1,0} parameter(0)
  %same = f32[2,3]{1,0} copy(%x)
  %neg = f32[2,3]{1,0} negate(%same), metadata={op_name="jit(f)/neg" stack_frame_id=1}
  ROOT %sum = f32[2,3]{1,0} add(%neg, %x), metadata={op_name="jit(f)/add" stack_frame_id=1}
}
"""
SIMPLIFIED = START.replace("  %same = f32[2,3]{1,0} copy(%x)\n", "").replace("%same", "%x")
FUSED = (
    SIMPLIFIED.replace('%neg = f32[2,3]{1,0} negate(%x), metadata={op_name="jit(f)/neg" stack_frame_id=1}', "%fusion = f32[2,3]{1,0} fusion(%x), kind=kLoop, calls=%fused")
    .replace("%neg,", "%fusion,")
    .replace("ENTRY", """%fused (p: f32[2,3]) -> f32[2,3] {
  %p = f32[2,3]{1,0} parameter(0)
  ROOT %neg.1 = f32[2,3]{1,0} negate(%p), metadata={op_name="jit(f)/neg" stack_frame_id=1}
}

ENTRY""")
)  # fmt: skip

DUMPS = {
    "before_optimizations": START,
    "0000.simplify.after_pipeline-start.before_algsimp": START,
    "0001.simplify.after_algsimp.before_dce": SIMPLIFIED,
    "0002.backend.after_layout-assignment.before_fusion": SIMPLIFIED,
    "0003.backend.after_fusion.before_copy-insertion": FUSED,
    "0004.copy-insertion.after_adding_copies": FUSED,
    "0005.backend.after_copy-insertion.before_pipeline-end": FUSED,
    "cpu_after_optimizations": FUSED,
}


def write_dumps(folder, faulty=(), fault=("add(", "and("), module="module_0000.jit_f"):
    """Returns the paths in the order of the passes. Those at the places in `faulty` get the fault."""
    paths = [folder / f"{module}.{suffix}.txt" for suffix in DUMPS]
    for place, (path, text) in enumerate(zip(paths, DUMPS.values(), strict=True)):
        path.write_text(text.replace(*fault) if place in faulty else text)
    (folder / f"{module}.cpu_after_optimizations-buffer-assignment.txt").write_text("allocation 0: size 24\n")
    (folder / f"{module}.obj-file.fusion.o").write_bytes(b"\x7fELF\0\0")
    return paths


def line_of(text, needle):
    return text[: text.index(needle)].count("\n")
