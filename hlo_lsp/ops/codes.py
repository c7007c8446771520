"""The codes that many opcodes share."""

from hlo_lsp.codes import Code, Severity

UNKNOWN_OPCODE = Code(
    "unknown-opcode",
    "XLA has no such opcode, or no longer has.",
    "a = f32[] parameter(0)\nb = f32[] negat(a)",
    basic=True,
)
UNKNOWN_ELEMENT_TYPE = Code(
    "unknown-element-type", "XLA has no such element type.", "a = f33[2] parameter(0)", basic=True
)
UNKNOWN_ATTRIBUTE = Code(
    "unknown-attribute",
    "Each opcode takes a fixed set of attributes, and XLA's parser refuses any other.",
    "a = f32[] parameter(0), index=0",
    basic=True,
)
REPEATED_ATTRIBUTE = Code(
    "repeated-attribute",
    "An attribute may be given only once.",
    "a = (f32[]) parameter(0)\nb = f32[] get-tuple-element(a), index=0, index=0",
    basic=True,
)
MISSING_ATTRIBUTE = Code(
    "missing-attribute",
    "The opcode cannot do without this attribute.",
    "a = f32[] parameter(0)\nb = pred[] compare(a, a)",
)
INVALID_ATTRIBUTE = Code(
    "invalid-attribute",
    "The attribute's value is of the wrong kind, or is one that the opcode cannot work with.",
    "a = f32[] parameter(0)\nb = pred[] compare(a, a), direction=LESS",
)
OPERAND_COUNT = Code(
    "operand-count", "The opcode takes another number of operands.", "a = f32[] parameter(0)\nb = f32[] add(a)"
)
OPERAND_KIND = Code(
    "operand-kind",
    "The opcode needs an array, a scalar, a tuple or a token here, and got something else.",
    "a = (f32[]) parameter(0)\nb = f32[] negate(a)",
)
UNSUPPORTED_TYPE = Code(
    "unsupported-element-type",
    "The opcode is not defined for this element type. A `convert` gives it one that it takes.",
    "a = s32[] parameter(0)\nb = s32[] floor(a)",
)
OPERAND_TYPE_MISMATCH = Code(
    "operand-type-mismatch",
    "HLO never converts element types implicitly: operands that are combined need the same one.",
    "a = s64[] parameter(0)\nb = s32[] parameter(1)\nc = s32[] subtract(a, b)",
)
OPERAND_SHAPE_MISMATCH = Code(
    "operand-shape-mismatch",
    "An operand's dimensions do not fit the other operands or the attributes. HLO never broadcasts implicitly.",
    "a = f32[4] parameter(0)\nb = f32[] parameter(1)\nc = f32[4] add(a, b)",
)
MIXED_PRECISION = Code(
    "mixed-precision",
    "Floating-point operands of different precision are refused unless mixed precision is allowed, as it is on TPUs.",
    "a = f32[] parameter(0)\nb = bf16[] parameter(1)\nc = f32[] add(a, b)",
)
INVALID_DIMENSION = Code(
    "invalid-dimension",
    "An attribute names a dimension that the array lacks, names one twice, or lists too few or too many.",
    "a = f32[2] parameter(0)\nb = f32[2] reverse(a), dimensions={1}",
)
CALLEE_MISMATCH = Code(
    "callee-mismatch",
    "The parameters or the result of a called computation are not what the calling instruction needs.",
    "f {\n  p = s32[] parameter(0)\n}\nENTRY main {\n  a = f32[] parameter(0)\n  b = s32[] call(a), to_apply=f\n}",
)
RESULT_SHAPE_MISMATCH = Code(
    "result-shape-mismatch",
    "The declared shape is not the one that follows from the operands and attributes.",
    "a = f32[2] parameter(0)\nb = f32[3] negate(a)",
)
MISSING_SHAPE = Code(
    "missing-shape", "XLA cannot work out this opcode's result shape, so it must be written.", "a = parameter(0)"
)
IGNORED_SHAPE = Code(
    "ignored-shape",
    "XLA derives this opcode's shape and ignores the declared one, which is different and so misleads.",
    "a = f32[] after-all()",
    severity=Severity.WARNING,
)
