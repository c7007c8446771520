"""`hlo-lsp explain` on one of XLA's messages alone."""

import pytest

from tests.support.dump_folders import FUSED, START

GPU = """RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1024 bytes.
BufferAssignment stats:
             parameter allocation: {}
              constant allocation: 64B
        maybe_live_out allocation: {}
     preallocated temp allocation: {}
                 total allocation: {}
"""
TPU = """RESOURCE_EXHAUSTED: Ran out of memory in memory space hbm. Used 20.00G of 15.00G hbm.
Program hbm requirement 20.00G:
    HLO temp         20.00G ({}% utilization, 0.7% fragmentation (293.84M))
"""
VMEM = "RESOURCE_EXHAUSTED: Ran out of memory in memory space vmem"
FOLDING = "E0101 10:00:00.1 1 alarm.cc:65] Constant folding an instruction is taking > 1s:\n\n  "
UNUSABLE = "mlir.py:1439: UserWarning: Some donated buffers were not usable: "
RESHARDING = "[spmd] Involuntary full rematerialization. The compiler was not able to go from sharding "


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (GPU.format("12.00GiB", "1.00GiB", "2.00GiB", "15.00GiB"), "The bulk is arguments: 12 GiB, or 80%"),
        (GPU.format("1.00GiB", "12.00GiB", "2.00GiB", "15.00GiB"), "The bulk is outputs"),
        (GPU.format("3.00GiB", "3.00GiB", "4.00GiB", "10.00GiB"), "The largest part is temporaries: 4 GiB, or 40%"),
        (GPU.format("2.00MiB", "2.00MiB", "4.00MiB", "8.00MiB"), "small, so something else holds the memory"),
        (TPU.format("100.0"), "the limit is 15 GiB, so 5 GiB (25%) must go. The bulk is temporaries"),
        (TPU.format("25.0"), "The bulk is padding: 15 GiB, or 75%"),
        ("Attempting to allocate 2.00G. That was not possible. There are 3.00G free.", "not in one piece"),
        ("Attempting to reserve 3.00G at the bottom. That was not possible. There are 1.00G free", "2 GiB are missing"),
        (f"{UNUSABLE}float32[9,84].\nSee an explanation", "The donation of float32[9,84] had no effect"),
        (f"{UNUSABLE}ShapedArray(int32[2]), ShapedArray(int32[]).", "of int32[2] and 1 more array had no effect"),
        ("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 6.00MiB.", "That request is small"),
        ("RESOURCE_EXHAUSTED: Out of memory allocating 9000000000 bytes.", "before the program's command: hlo-lsp run --"),
        (
            f"{VMEM}. Used 20.00M of 16.00M vmem.\n1. Size: 18.00M\nXLA label: register allocator spill slots call depth 2",
            "takes 18 MiB: register allocator spill slots. Those",
        ),
        (
            f'{VMEM} while allocating on stack for %k = f32[9999,9999] custom-call(%x), metadata={{op_name="jit(f)/attn/call"}}. '
            "Scoped allocation with size 40.00M and limit 32.00M exceeded",
            "The kernel is %k, from attn.",
        ),
        (
            "Can't reduce memory use below 1.00GiB by rematerialization; only reduced to 9.00GiB, down from 10.00GiB",
            "saved only 10%, and 9 GiB remain",
        ),
        (
            "The byte size of input/output arguments (4294967296) exceeds the base limit (2147483648).",
            "or of one of its kernels, take 4 GiB, where 2 GiB are to be had",
        ),
        (
            'INTERNAL: no emitter for %t = f32[2] tan(%x), metadata={source_file="a.py" source_line=4}',
            "%t is from a.py:4 To find the pass",
        ),
        (
            FOLDING + '%r = f32[1024] reduce(f32[1024,512]{1,0} %c, f32[] %z), dimensions={1}, metadata={source_file="a.py" source_line=4}',
            "a.py:4 [large-constant] Compiling is slow because XLA computes with a constant of 2 MiB (f32[1024,512]).",
        ),
        (FOLDING + "slice.22 (displaying the full instruction incurs", "whose size the message does not give"),
        (
            RESHARDING + "{devices=[4,1]<=[4]} to {devices=[1,4]<=[4]} without doing so for HLO operation: %n = f32[64,256] negate(%x)",
            "split 4 ways in dimension 0; but it is needed split 4 ways in dimension 1. "
            "XLA finds no direct way, so every device gets all of it first: 256 KiB (f32[256,256]), in place of its own 64 KiB",
        ),
        (RESHARDING + "{devices=[4,1]<=[4]} to {replicated} without doing so.", "the message does not give its size"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_message_gets_a_conclusion(run, message, words, newline):
    found = run("explain", "-", stdin=message.replace("\n", newline))
    assert found.status == 0 and words in " ".join(found.out.split())


def test_a_warning_takes_its_frames_from_the_dumps(run, tmp_path):
    (tmp_path / "module_0000.jit_f.before_optimizations.txt").write_text(START)
    (tmp_path / "module_0000.jit_f.cpu_after_optimizations.txt").write_text(FUSED)
    for program, stack in (("f", [{"file": "model.py", "line": 7, "function": "layer"}]), ("g", [])):
        warning = f'{FOLDING}%n = f32[999999] negate(%c), metadata={{op_name="jit({program})/neg" stack_frame_id=1}}'
        (tmp_path / "error").write_text(warning)
        [finding] = run("explain", tmp_path, "--message=error", "--format=json").json["findings"]
        assert (finding["code"], finding["line"], finding["source"]["stack"]) == ("large-constant", 3, stack)


def test_what_a_message_quotes_stays_text(run):
    assert "\x1b" not in run("explain", "-", stdin="INTERNAL: no \x1b]0;title\x07 luck").out


EXHAUSTED = "jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: "
MOSAIC = """INTERNAL: Mosaic failed to compile TPU kernel: unsupported shape cast
at location: loc("/reshape"(callsite("window"("/src/kernels.py":41:0) at "main"("/src/train.py":12:0))))
The MLIR operation involved:
  %9 = "vector.shape_cast"(%7) : (vector<7x7x128xf32>) -> vector<49x128xf32>"""


@pytest.mark.parametrize(
    ("message", "said", "unsaid"),
    [
        (EXHAUSTED + "Shared memory size limit exceeded: requested 786432, available: 232448", "768 KiB, where a block may have 227 KiB", "hlo-lsp run"),
        (EXHAUSTED + "Out of host memory while trying to allocate 256.00MiB. Please set the environment variable XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB", "256 MiB failed", "live_arrays"),
        (EXHAUSTED + "Underlying backend ran out of memory trying to instantiate command buffer with 9 (total of 35 alive graphs", "35 graphs alive", "Out of memory."),
        (EXHAUSTED + "Failed to load in-memory CUBIN (compiled for a different GPU?).: CUDA_ERROR_OUT_OF_MEMORY", "load the program's code", "Out of memory."),
        (EXHAUSTED + "Error loading program 'jit_f': Attempting to reserve 3.00G at the bottom. That was not possible. There are 1.00G free", "2 GiB are missing to load the program", "small,"),
        (EXHAUSTED + "Too many open files", "XLA failed: RESOURCE_EXHAUSTED: Too many open files", "Out of memory"),
        (EXHAUSTED + "Out of memory while trying to allocate\xa068719476736\xa0bytes.", "64 GiB", "failed:"),
        ("INTERNAL: during context [hlo verifier]: wrong\n\nFailed after algsimp", "XLA's pass algsimp", "--passes"),
        (MOSAIC, "kernels.py:41 in window, so XLA's passes and dumps do not show it. Mosaic cannot compile vector.shape_cast (vector<7x7x128xf32>)", "--passes"),
        ("[Compiling module jit_roll for GPU] Very slow compile?\nThe operation took 3m10.5s", "jit_roll is very slow: 3 min 10 s", "hlo-lsp explain"),
        (RESHARDING + "{devices=[1,4]<=[4]} to {devices=[4]<=[4]} without doing so for HLO operation: %n = f32[200] negate(%x)", "(800 B) with shardings that do not fit its rank", "in dimension"),
    ],
)  # fmt: skip
def test_a_message_keeps_its_own_facts(run, message, said, unsaid):
    found = run("explain", "-", stdin=message)
    words = " ".join(found.out.split())
    assert found.status == 0 and said in words and unsaid not in words


def test_a_next_step_runs_the_script_of_the_traceback(run):
    message = (
        f'Traceback (most recent call last):\n  File "my train.py", line 3, in <module>\n{EXHAUSTED}Out of memory.'
    )
    assert run("explain", "-", stdin=message).out.endswith("hlo-lsp run -- python 'my train.py'\n")


def test_a_dump_that_a_full_disk_refused_is_no_error_of_the_program(run):
    logged = "E0101 dump.cc:1] Could not write XLA debug data to a.txt: RESOURCE_EXHAUSTED: No space left on device\n"
    out = run("explain", "-", stdin=logged + "hlo-lsp run: status 3\n").out
    assert "exited with 3" in out and "memory" not in out


def test_a_platform_without_donation_is_not_blamed_on_the_function(run):
    found = run("explain", "-", stdin=f"{UNUSABLE}float32[9].\nDonation is not implemented for ('METAL',).")
    assert "no output of the same size" not in found.out
