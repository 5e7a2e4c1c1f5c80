"""Compilers, the cache, and machines that lack something."""

import pytest
from conftest import ROOT
from python_cases import function, run_python
from running import Run, case, compiler_that_first_runs, outcome
from test_blocks import block
from test_surroundings import FILE as SURROUNDINGS

SWEEP = "kernels/harness/sweep.hpp"
BY_NVCC = {"compiler": "nvcc"}
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def identity(case_id, body="dst[0] = src[0];", subject=None, **keys):
    return case(case_id, "u16>u32", body, subject, **keys)


def test_a_case_that_does_not_build_fails_alone(convcheck, device):
    cases = [identity(f"good{i}") for i in range(4)]
    cases.insert(2, identity("bad", 'static_assert(sizeof(int) == 3, "int is too wide");'))
    run = Run(convcheck, cases, "--device", device)
    assert run.outcomes() == {"bad": "build"} | {f"good{i}": "pass" for i in range(4)}
    assert "int is too wide" in run["bad"]["findings"][0]["message"]


def test_bad_inline_ptx_fails_alone(convcheck, gpu):
    cases = [identity("good"), identity("bad", 'asm("no.such %0;" : "=r"(dst[0]));')]
    assert Run(convcheck, cases, "--device", gpu).outcomes() == {"good": "pass", "bad": "build"}


@pytest.mark.parametrize(
    "directive", ['#include "inner.h"', '#define NAME "inner.h"\n#include NAME']
)
@pytest.mark.parametrize("compiler", [{}, {"compiler": "nvrtc"}])
def test_editing_a_header_changes_the_next_verdict(convcheck, device, directive, compiler):
    convcheck.write("my headers/é/outer.h", directive + "\n")
    subject = {"include": ["my headers/é/outer.h"]} | compiler
    cases = [identity("edited", "dst[0] = src[0] + OFFSET;", subject, on=[device.split(":")[0]])]
    for offset, verdict in [(0, "pass"), (1, "value"), (0, "pass")]:
        convcheck.write("my headers/é/inner.h", f"#define OFFSET {offset}\n")
        assert Run(convcheck, cases, "--device", device).outcomes() == {"edited": verdict}


def test_a_new_header_that_hides_another_is_noticed(convcheck):
    subject = {"include": ["offset.h"], "include_dirs": ["first", "second"]}
    cases = [identity("hidden", "dst[0] = src[0] + OFFSET;", subject, on=["cpu"])]
    convcheck.write("first/other.h", "")
    convcheck.write("second/offset.h", "#define OFFSET 0\n")
    assert Run(convcheck, cases, "--device", "cpu").code == 0
    convcheck.write("first/offset.h", "#define OFFSET 1\n")
    assert Run(convcheck, cases, "--device", "cpu").code == 1


def test_flags_reach_the_compiler_as_written_and_no_shell(convcheck, device):
    def with_flag(case_id, value):
        flags = [f"-DOFFSET={value}"]
        return identity(case_id, "dst[0] = src[0] + OFFSET;", {"flags": flags})

    run = Run(convcheck, [with_flag("zero", 0), with_flag("one", 1)], "--device", device)
    assert run.outcomes() == {"zero": "pass", "one": "value"}


def test_no_folder_or_macro_reaches_the_shell_behind_nvcc(convcheck, toolkit):
    folder = "a,b 'c' \"d\" `touch ran` $(touch ran) \\;"
    convcheck.write(f"{folder}/offset.h", "#define OFFSET(text) (sizeof text - 15)\n")
    flags = ['-DTEXT="`touch ran`,$x"', "-D", "SAME(x)=(x<<0)", "-Xcompiler", "-DUNUSED"]
    subject = BY_NVCC | {"include": ["offset.h"], "include_dirs": [folder], "flags": flags}
    cases = [identity("odd", "dst[0] = SAME(src[0]) + OFFSET(TEXT);", subject)]
    run = Run(convcheck, cases, env=NO_GPU)
    assert [outcome(row) for row in run.rows] == ["pass", "no_device"], run.text
    assert not list(convcheck.folder.rglob("ran"))


def test_what_cannot_be_kept_from_that_shell_is_refused(convcheck, toolkit):
    flagged = identity("flag", subject=BY_NVCC | {"flags": ["-Xcompiler=-O2;touch ran;:"]})
    run = Run(convcheck, [flagged], "--device", "cpu")
    assert run.outcomes() == {"flag": "build"}
    assert "would let a shell act on its ;" in run.text
    (convcheck.folder / "`touch ran`").mkdir()
    env = {"TMPDIR": str(convcheck.folder / "`touch ran`")}
    cases = [identity("scratch", "dst[0] = src[0] + 0 * 77;", BY_NVCC)]
    run = Run(convcheck, cases, "--device", "cpu", env=env)
    assert run.outcomes() == {"scratch": "no_compiler"}
    assert "set TMPDIR" in run["scratch"]["message"]
    assert not list(convcheck.folder.rglob("ran"))


def test_inline_functions_of_one_name_are_kept_apart(convcheck, device):
    def defining(case_id, offset):
        preamble = "__host__ __device__ __attribute__((noinline)) inline unsigned f(unsigned x)"
        preamble += f"{{ return x + {offset}; }}"
        return identity(case_id, "dst[0] = f(src[0]);", {"preamble": preamble})

    run = Run(convcheck, [defining("right", 0), defining("wrong", 1)], "--device", device)
    assert run.outcomes() == {"right": "pass", "wrong": "value"}


def test_a_damaged_or_unusable_cache_only_costs_time(convcheck):
    cases = [identity("right"), identity("wrong", "dst[0] = 1;", {"preamble": "// apart"})]
    cache = convcheck.folder / "cache"

    def outcomes(folder):
        return Run(
            convcheck, cases, "--device", "cpu", env={"XDG_CACHE_HOME": str(folder)}
        ).outcomes()

    wanted = {"right": "pass", "wrong": "value"}
    assert outcomes(cache) == wanted
    entries = sorted((cache / "convcheck").iterdir())
    contents = [entry.read_bytes() for entry in entries]
    for entry, content in zip(entries, contents[1:] + contents[:1], strict=True):
        entry.write_bytes(content)
    assert outcomes(cache) == wanted
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-3000] + bytes(3000))
    assert outcomes(cache) == wanted
    assert outcomes(convcheck.write("a-file", "")) == wanted


def test_a_cached_subject_is_not_compiled_again(convcheck):
    env = compiler_that_first_runs(convcheck, f'echo >> "{convcheck.folder}/count"')
    for _ in range(2):
        assert Run(convcheck, [identity("cached")], "--device", "cpu", env=env).code == 0
        assert (convcheck.folder / "count").read_text() == "\n\n"  # With the self-test.


def compiler_that_edits(convcheck, header, old, new):
    """Stands for a compiler that miscompiles this part of the harness or the oracle."""
    assert old in (ROOT / header).read_text()
    pattern = old.replace("[", r"\[").replace("]", r"\]")
    command = f'sed -i "s/{pattern}/{new}/" "$(dirname "$1")/embedded/{header}"'
    return compiler_that_first_runs(convcheck, command)


def test_a_device_that_misses_the_planted_fault_verifies_nothing(convcheck):
    env = compiler_that_edits(convcheck, SWEEP, "seen.dst[i] ^ want[i];", "0;")
    run = Run(convcheck, [identity("a")], "--device", "cpu", env=env)
    assert run.outcomes() == {"a": "self_test_failed"}
    assert "error" not in run["a"]["message"]
    assert run.code == 3


BLOCK_SWEEP = "kernels/harness/block_sweep.hpp"
ARRAYS = "kernels/harness/span_arrays.hpp"


@pytest.mark.parametrize(
    ("name", "header", "old", "new"),
    [
        ("whole register", SWEEP, "only_answers && wrong_bits == 0", "true"),
        (
            "wide source",
            SWEEP,
            "if (same_binade) return compare_rest<false>(trends);",
            "if (same_binade) return tally_.calls += 1023, Verdict::holds;",
        ),
        ("block", BLOCK_SWEEP, "if (verdict.is_wrong())", "if (false)"),
        ("array", ARRAYS, "changed |= after[i] ^ words[i];", ";"),
        ("block array", BLOCK_SWEEP, "after[i] = i < from", "after[i] = false"),
    ],
)
def test_each_kind_of_sweep_that_a_run_uses_tests_itself(convcheck, name, header, old, new):
    finite = {"domain": "finite"}
    cases = {
        "whole register": case(name, "u8>u8", "dst[0] = src[0];", lanes=3),
        "wide source": case(name, "u64>u32", "dst[0] = src[0];", domain={"max": 1000}),
        "block": block(name, "bf16>mxfp4", "block_scale = to_mx<bf16, e2m1>(src, dst);"),
        "array": function(
            "copy",
            "u8>u8",
            {"lanes": 3},
            name,
            convcheck.write("m.py", "def copy(x): return x.copy()"),
        ),
        "block array": function("mxint8", "f32>mxint8", finite, name, SURROUNDINGS),
    }
    env = compiler_that_edits(convcheck, header, old, new)
    run = run_python(convcheck, [cases[name]], "--device", "cpu", "--inputs", "exhaustive", env=env)
    assert run.outcomes() == {name: "self_test_failed"}
    assert "error" not in run[name]["message"]


def test_nvcc_tests_itself_where_the_run_uses_it(convcheck, toolkit):
    breaks = convcheck.write("breaks.h", "#define __atomic_fetch_add(...)\n")
    env = {"NVCC_APPEND_FLAGS": f"-include {breaks}"}
    by_nvcc = identity("a", subject={"compiler": "nvcc"})
    assert Run(convcheck, [identity("a")], "--device", "cpu", env=env).outcomes() == {"a": "pass"}
    assert Run(convcheck, [by_nvcc], "--device", "cpu", env=env).outcomes() == {
        "a": "self_test_failed"
    }


def test_a_sweep_whose_oracle_is_miscompiled_fails(convcheck):
    env = compiler_that_edits(convcheck, "oracle/convcheck/round.hpp", "(kept & 1)) >", "1) >")
    types = {"src_type": "int", "dst_type": "float"}
    cast = case("cast", "i32>f32", "dst[0] = src[0];", types, domain={"min": 2**24, "max": 2**25})
    run = Run(convcheck, [cast], "--device", "cpu", "--inputs", "exhaustive", env=env)
    assert run["cast"]["status"] == "fail"
    assert "copy of the oracle" in run["cast"]["findings"][0]["message"]


def test_a_sweep_that_skips_inputs_fails(convcheck):
    all_but_one = "span < launch.count - (launch.count < 1 << 20);"
    env = compiler_that_edits(convcheck, SWEEP, "span < launch.count;", all_but_one)
    three = case("three", "u8>u8", "dst[0] = src[0];", lanes=3)
    run = Run(convcheck, [three], "--device", "cpu", "--inputs", "exhaustive", env=env)
    assert run.outcomes() == {"three": "checker"}


def test_with_no_gpu_cuda_rows_are_unverified_but_still_compiled(convcheck, toolkit):
    bad_ptx = identity("bad-ptx", 'asm("no.such %0;" : "=r"(dst[0]));', {"compiler": "nvrtc"})
    run = Run(convcheck, [identity("good")], env=NO_GPU)
    assert [(row["device"], row["status"]) for row in run.rows] == [
        ("cpu", "pass"),
        ("cuda", "UNVERIFIED"),
    ]
    assert run.code == 3
    assert Run(convcheck, [identity("good")], "--allow-unverified", env=NO_GPU).code == 0
    cases = [identity("good"), identity("bad", "nonsense"), bad_ptx]
    run = Run(convcheck, cases, "--device", "cuda", "--allow-unverified", env=NO_GPU)
    assert run.outcomes() == {"good": "no_device", "bad": "build", "bad-ptx": "build"}
    assert run.code == 1


def test_with_no_toolkit_cpu_rows_still_run(convcheck):
    cases = [identity("body"), {"id": "stock", "from": "f64", "to": "f32"}]
    run = Run(convcheck, cases, "--toolkit", convcheck.folder, env=NO_GPU)
    assert {(row["device"], row["status"]) for row in run.rows} == {
        ("cpu", "pass"),
        ("cuda", "UNVERIFIED"),
    }


def test_what_is_missing_is_named(convcheck):
    run = Run(convcheck, [identity("a")], "--device", "cpu", env={"CXX": "/no/such/compiler"})
    assert (run.outcomes(), run.code) == ({"a": "no_compiler"}, 3)
    run = Run(
        convcheck, [{"id": "a", "from": "f32", "to": "e5m2fnuz", "round": "ro"}], "--device", "cpu"
    )
    assert (run.outcomes(), run.code) == ({"a": "no_subject"}, 3)
    run = Run(convcheck, [identity("a")], "--device", "cuda:99", "--toolkit", convcheck.folder)
    assert (run.outcomes(), run.code) == ({"a": "no_device"}, 3)


def test_a_toolkit_that_is_too_old_leaves_a_case_unverified(convcheck):
    convcheck.write("old/include/cuda.h", "#define CUDA_VERSION 12040\n")
    convcheck.write("old/include/cuda_fp16.h", "")
    cases = [identity(release, min_toolkit=release) for release in ("11.8", "12.4", "12.10")]
    cases.append({"id": "stock", "from": "f32", "to": "e2m1"})
    run = Run(convcheck, cases, "--device", "cpu", "--toolkit", "old")
    too_old = dict.fromkeys(["12.10", "stock"], "no_compiler")
    assert run.outcomes() == {"11.8": "pass", "12.4": "pass"} | too_old
    assert "CUDA 12.8 or later" in run["stock"]["message"]
    refused = convcheck(
        "list", convcheck.write("a.json", {"cases": [identity("a", min_toolkit=12)]})
    )
    assert (refused.returncode, "not a release of CUDA" in refused.stderr) == (2, True)


def test_a_gpu_that_lacks_an_instruction_leaves_it_unverified(convcheck, gpu):
    cases = [identity("runs"), identity("one", arch="sm_100a"), identity("other", arch="sm_120a")]
    run = Run(convcheck, cases, "--device", gpu)
    assert "needs_arch" in run.outcomes().values()
    assert run.code == 0


@pytest.mark.parametrize("compiler", ["nvcc", "nvrtc"])
def test_generated_code_is_checked_with_no_gpu(convcheck, toolkit, compiler):
    def casting(case_id, body="dst[0] = (int)src[0];", **patterns):
        subject = {"src_type": "float", "compiler": compiler} | patterns
        return case(case_id, "f32>i32", body, subject, round="rz")

    cases = [
        casting("hit", emits=["cvt\\.rzi\\.s32\\.f32"], forbids=["cvt\\.rni"]),
        casting("miss", emits=["cvt\\.rni"]),
        casting("forbidden", forbids=["cvt\\.rzi"]),
        casting("count", emits=[{"pattern": "cvt", "count": 2}]),
        casting("neighbours-code-is-not-its-own", "dst[0] = 0;", emits=["cvt"]),
        casting("harness-is-not-its-own", forbids=["^(ld|st|cvta)"]),
    ]
    assert Run(convcheck, cases, "--device", "cuda", env=NO_GPU).outcomes() == {
        "hit": "no_device",
        "miss": "codegen",
        "forbidden": "codegen",
        "count": "codegen",
        "neighbours-code-is-not-its-own": "codegen",
        "harness-is-not-its-own": "no_device",
    }


@pytest.mark.parametrize(
    "args",
    [
        ("--filter", "none/*"),
        ("--device", "tpu"),
        ("--shard", "0/2"),
        ("--ledger", "/dev/full"),
        ("--inputs", "few"),
    ],
)
def test_bad_usage_exits_with_2(convcheck, args):
    result = convcheck("run", convcheck.write("a.json", {"cases": [identity("a")]}), *args)
    assert result.returncode == 2
    assert args[1] in result.stderr


def test_a_known_build_failure_on_a_gpu_that_is_not_there_verifies_nothing(convcheck, toolkit):
    broken = identity("a", "nonsense", known_failure={"reason": "on record", "kind": "build"})
    run = Run(convcheck, [broken], "--device", "cuda", env=NO_GPU)
    assert (run["a"]["status"], run["a"]["reason"], run.code) == ("fail", "no_device", 3)


def test_a_ledger_behind_a_link_is_replaced_and_the_link_stays(convcheck):
    kept = convcheck.write("elsewhere/kept.json", "")
    (convcheck.folder / "ledger.json").symlink_to(kept)
    Run(convcheck, [identity("a")], "--device", "cpu")
    assert (convcheck.folder / "ledger.json").is_symlink() and '"pass"' in kept.read_text()
