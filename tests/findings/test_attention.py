import pytest

from tests.support.findings import at, changed, findings

ATTENTION = """
HloModule jit_f, is_scheduled=true
ENTRY e {
  q = bf16[4096,64] parameter(0)
  raw = bf16[4096,4096] dot(q, q), lhs_contracting_dims={1}, rhs_contracting_dims={1},
    backend_config={"operation_queue_id":"0","wait_on_operation_queues":[]}
  scores = bf16[4096,4096] negate(raw)
  powers = bf16[4096,4096] exponential(scores)
  column = bf16[4096,1] slice(powers), slice={[0:4096], [0:1]}
  row = bf16[4096] reshape(column)
  sums = bf16[4096,4096] broadcast(row), dimensions={0}
  normalized = bf16[4096,4096] divide(powers, sums)
  weights = bf16[4096,4096] convert(normalized)
  ROOT y = bf16[4096,64] dot(weights, q), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}"""
GPU = "module_0001.jit_f.sm_9.0a_gpu_after_optimizations.txt"


def test_attention_in_16_bits_on_a_gpu_is_for_cudnn():
    [finding] = findings(ATTENTION, GPU)
    assert 'implementation="cudnn"' in finding.remedy and finding.saves_bytes == 64 << 20


@pytest.mark.parametrize(
    "change",
    [
        ("bf16", "f32"),
        (",64]", ",60]"),
        ("negate(raw)", "tanh(raw)"),
        ("convert(normalized)", "multiply(normalized, normalized)"),
        ("exponential(", "sqrt("),
    ],
    ids=["32 bits", "odd heads", "capped", "dropout", "no softmax"],
)
def test_what_cudnn_cannot_do_is_done_in_pieces(change):
    assert "pieces" in findings(changed(ATTENTION, *change), GPU)[0].remedy


def test_another_array_of_the_scores_size_is_no_attention():
    other = f"other = f64[1024,16384] iota(), iota_dimension=0, {at(9)}\n  few = f64[1,1] slice(other), slice={{[0:1], [0:1]}}"
    [finding] = findings(changed(ATTENTION, "raw =", f"{other}\n  raw ="), GPU)
    assert finding.name == "other" and "pieces" in finding.remedy


def test_a_cpu_has_no_cudnn():
    on_a_cpu = changed(ATTENTION, '"operation_queue_id":"0","wait_on_operation_queues":[]', "")
    assert "pieces" in findings(on_a_cpu)[0].remedy
