import subprocess
from pathlib import Path

import pytest
from conftest import found, has_gpu
from running import Run

SOURCE = Path(__file__).parent / "subjects" / "kernels.cu"
ROWS = {"args": ["src", "dst", "cols", "src_stride", "dst_stride"], "grid": "rows"}


def kernel(name, pair="f32>f16", keys=None, case_id=None, **subject):
    source, target = pair.split(">")
    subject = {"kernel": name, "source": str(SOURCE)} | subject
    return {"id": case_id or name, "from": source, "to": target, "subject": subject} | (keys or {})


def message(run, case_id):
    return run[case_id]["findings"][0]["message"]


def if_it_builds():
    return "pass" if has_gpu() else "no_device"


def test_sound_kernels_pass_on_every_input(convcheck, gpu):
    cases = [
        kernel("sound", large=True),
        kernel("lib::generic<__half>"),
        kernel("with_extras", args=["n", "out", 1, "in", True]),
        kernel("unbounded", args=["src", "dst"], block=96),
        kernel("by_fours<kept>", keys={"lanes": 4}),
        kernel("by_rows<true>", **ROWS),
        kernel("i32_to_i4<false>", "i32>i4"),
        kernel(
            "scaled",
            keys={"scale": {"op": "multiply", "values": [0.3, 7]}},
            args=["src", "dst", "n", "scale"],
        ),
    ]
    run = Run(convcheck, cases)
    assert set(run.outcomes().values()) == {"pass"}, run.text
    assert {(row["coverage"], row["inputs"]) for row in run.rows} == {
        ("exhaustive", 2**32),
        ("exhaustive", 2**33),
    }


def test_random_bits_and_zero_points_reach_a_kernel(convcheck, gpu):
    stochastic = {"round": "rs", "rbits": {"bits": 16}, "domain": "finite"}
    cases = [
        kernel(
            f"stochastic_bf16<{shift}>", "f32>bf16", stochastic, args=["src", "dst", "rbits", "n"]
        )
        for shift in (0, 16)
    ] + [
        kernel(
            f"dequantise<{sign}>",
            "u8>f16",
            {"zero_point": True},
            args=["src", "dst", "n", "zero_point"],
        )
        for sign in (-1, 1)
    ]
    run = Run(convcheck, cases)
    assert [run.outcomes()[each["id"]] for each in cases] == ["pass", "value"] * 2, run.text


def test_a_sweep_finds_one_input_in_all(convcheck, gpu):
    run = Run(convcheck, [kernel("one_wrong_value"), kernel("changes_one_input")])
    assert run.outcomes() == {"one_wrong_value": "value", "changes_one_input": "clobber"}
    assert (run["one_wrong_value"]["mismatches"], run["changes_one_input"]["clobbers"]) == (1, 1)
    assert {row["findings"][0]["in"][0] for row in run.rows} == {"0x4123a5c7"}


def test_faults_of_shape_are_found_and_placed(convcheck, gpu):
    fours = {"align": 16, "grid": "n/1024"}
    cases = [
        kernel("one_too_far"),
        kernel("leaves_zeros_unwritten"),
        kernel("narrow_index", large=True),
        kernel("narrow_index", case_id="never large", large=False),
        kernel("by_fours<dropped>", **fours),
        kernel("by_fours<dropped>", case_id="no tails", multiple_of=4, **fours),
        kernel("by_fours<truncated>", **fours),
        kernel("by_fours<kept>", case_id="misaligned"),
        kernel("by_rows<false>", **ROWS),
        kernel("i32_to_i4<true>", "i32>i4"),
        kernel("u4_to_f16", "u4>f16"),
    ]
    run = Run(convcheck, cases, "--inputs", "quick")
    assert run.outcomes() == {
        "one_too_far": "overrun",
        "leaves_zeros_unwritten": "value",
        "narrow_index": "value",
        "never large": "pass",
        "by_fours<dropped>": "value",
        "no tails": "pass",
        "by_fours<truncated>": "value",
        "misaligned": "crash",
        "by_rows<false>": "overrun value",
        "i32_to_i4<true>": "value",
        "u4_to_f16": "pass",
    }, run.text
    assert "it wrote past the end of dst" in message(run, "one_too_far")
    assert "not wholly written" in message(run, "leaves_zeros_unwritten")
    assert f"element {2**31}" in message(run, "narrow_index")
    assert message(run, "by_fours<dropped>").startswith("length 1, element 0")
    assert "byte offset" in message(run, "misaligned")
    assert "dst stride" in message(run, "by_rows<false>")


@pytest.mark.parametrize("form", ["ptx", "cubin"])
def test_compiled_files_are_read_by_plain_names(convcheck, toolkit, form):
    nvcc = found()["nvcc"].partition(":")[0]
    arch = "native" if has_gpu() else "sm_90"
    subprocess.run(
        [nvcc, f"-{form}", f"-arch={arch}", "-w", SOURCE, "-o", f"k.{form}"],
        cwd=convcheck.folder,
        check=True,
    )
    source = {"source": f"k.{form}"}
    cases = [
        kernel("sound", **source),
        kernel("generic<__half>", **source),
        kernel("with_extras", args=["n", "dst", 1.0, "src", 1], **source),
        kernel("with_extras", case_id="misplaced", args=["src", "dst", 1.0, "n", 1], **source),
        kernel("generic", **source),
    ]
    run = Run(convcheck, cases, "--inputs", "quick")
    assert run.outcomes() == {
        "sound": if_it_builds(),
        "generic<__half>": if_it_builds(),
        "with_extras": if_it_builds(),
        "misplaced": "build",
        "generic": "build",
    }, run.text
    assert '"src" is given for parameter 1, of 4 bytes' in message(run, "misplaced")
    assert "more than one" in message(run, "generic")


def test_a_cubin_for_another_gpu_is_unverified(convcheck, gpu):
    nvcc = found()["nvcc"].partition(":")[0]
    other = "sm_90" if "sm_75" in found()[gpu] else "sm_75"
    subprocess.run(
        [nvcc, "-cubin", f"-arch={other}", "-w", SOURCE, "-o", "k.cubin"],
        cwd=convcheck.folder,
        check=True,
    )
    assert Run(convcheck, [kernel("sound", source="k.cubin")]).outcomes() == {"sound": "needs_arch"}


def test_what_is_amiss_with_a_kernel_shows_without_a_gpu(convcheck, toolkit):
    convcheck.write("broken.cu", "__global__ void broken(float* in) { undeclared(in); }")
    convcheck.write("text.cubin", "no cubin")
    cases = [
        kernel("sound", emits=r"cvt\.rn\.f16\.f32", forbids=r"cvt\.rn\.f16\.s32"),
        kernel("sound", case_id="forbidden", forbids=r"cvt\.rn\.f16\.f32"),
        kernel("absent"),
        kernel("unbounded"),
        kernel("with_extras", args=["n", "dst", 1, "src", 300]),
        kernel("broken", source="broken.cu"),
        kernel("no file", source="absent.cu"),
        kernel("text", source="text.cubin"),
    ]
    run = Run(convcheck, cases, "--inputs", "quick")
    failures = {case["id"]: "build" for case in cases[2:]}
    assert run.outcomes() == {"sound": if_it_builds(), "forbidden": "codegen"} | failures
    assert "one_too_far(float const*, __half*, unsigned long)" in message(run, "absent")
    assert "it has 2 parameters" in message(run, "unbounded")
    assert "300 is given for parameter 5" in message(run, "with_extras")
    assert "undeclared" in message(run, "broken")


@pytest.mark.parametrize(
    ("subject", "keys", "complaint"),
    [
        ({"args": ["src", "n"]}, {}, 'lacks "dst"'),
        ({"args": ["src", "dst", "size"]}, {}, 'unknown quantity "size"'),
        ({"args": ["src", "dst", "n/0"]}, {}, "only a count can be divided"),
        ({"args": ["src", "dst"], "grid": 4}, {}, "nothing tells the kernel the length"),
        ({"block": [64, 64]}, {}, "at most 1024 threads"),
        ({"align": 12}, {}, "power of two"),
        ({"array": "torch"}, {}, '"array"'),
        ({}, {"on": ["cpu"]}, "cannot run on cpu"),
        ({}, {"round": "rs", "rbits": "opaque"}, 'lacks "rbits"'),
    ],
)
def test_a_bad_case_is_refused(convcheck, subject, keys, complaint):
    result = convcheck(
        "list", convcheck.write("c.json", {"cases": [kernel("sound", keys=keys, **subject)]})
    )
    assert result.returncode == 2
    assert result.stderr.count("c.json:1:") == 1
    assert complaint in result.stderr
