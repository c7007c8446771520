"""The attributes that say how exactly products are computed."""

from hlo_lsp.ops.attributes import list_of, one_of, optional, words

_LEVEL = one_of("default", "high", "highest", any_case=True)
_ALGORITHMS = (
    "unset",
    "dot_any_f8_any_f8_f32",
    "dot_any_f8_any_f8_f32_fast_accum",
    "dot_f16_f16_f16",
    "dot_f16_f16_f32",
    "dot_bf16_bf16_bf16",
    "dot_bf16_bf16_f32",
    "dot_bf16_bf16_f32_x3",
    "dot_bf16_bf16_f32_x6",
    "dot_bf16_bf16_f32_x9",
    "dot_bf16_bf16_fp8x3",
    "dot_bf16_bf16_fp8x4",
    "dot_tf32_tf32_f32",
    "dot_tf32_tf32_f32_x3",
    "dot_f32_f32_f32",
    "dot_f64_f64_f64",
)

OPERAND_PRECISION = {
    "operand_precision": optional(
        list_of(_LEVEL, "a list of default, high and highest", "{highest,highest}"),
        "For each operand, how much speed to give up for precision.",
        defaults=((), words("default"), words("default", "default")),
    )
}
PRECISION = {
    **OPERAND_PRECISION,
    "algorithm": optional(
        one_of(*_ALGORITHMS, any_case=True),
        "The types that the operands are rounded to and that the sum is kept in.",
        defaults=words("unset"),
    ),
}
