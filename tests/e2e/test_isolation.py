"""A row is the same alone as in any company, and under any --jobs."""

import random
import sys

from python_cases import function
from running import Run, case

HEADER = """
#ifdef CONVCHECK_FOR_GPU
static __device__ float table[256];
#else
static float table[256];
#endif
"""
PYTHON = """
import ctypes
table = {}
def fills(x):
    table["ready"] = True
    return x.astype("f4")
def reads(x): return x.astype("f4") * ("ready" in table)
def sets_mode(x):
    ctypes.CDLL("libm.so.6").fesetround(0xC00)
    return x.astype("f4")
def needs_mode(x): return x.astype("f4")
"""


def mixed_cases(convcheck, device):
    """The cases, and what each gives alone."""
    convcheck.write("table.h", HEADER)
    script = convcheck.write("casts.py", PYTHON)

    def body(case_id, text):
        subject = {"include": "table.h", "src_type": "unsigned char", "dst_type": "float"}
        return case(case_id, "u8>f32", text, subject)

    wanted = [
        (body("fills", "table[src[0]] = src[0]; dst[0] = table[src[0]];"), "pass"),
        (body("reads", "dst[0] = table[src[0]];"), "value"),
        (body("defines", "\n#define FAST\ndst[0] = src[0];"), "pass"),
        (body("tests", "\n#ifdef FAST\ndst[0] = src[0];\n#else\ndst[0] = 0;\n#endif"), "value"),
        (body("uses", "FAST dst[0] = src[0];"), "build"),
        (body("escapes", "dst[0] = src[0]; } __host__ __device__ inline void extra() {"), "pass"),
        (body("calls", "extra(); dst[0] = src[0];"), "build"),
    ]
    if device == "cpu":
        toward_zero = {"round": "rz"}
        wanted += [
            (function("fills", "f16>f32", case_id="py fills", file=script), "pass"),
            (function("reads", "f16>f32", case_id="py reads", file=script), "value"),
            (function("sets_mode", "f64>f32", toward_zero, file=script), "fp_state"),
            (function("needs_mode", "f64>f32", toward_zero, file=script), "value"),
        ]
    return [each for each, _ in wanted], {each["id"]: outcome for each, outcome in wanted}


def test_rows_are_the_same_whole_shuffled_and_one_by_one(convcheck, device):
    cases, outcomes = mixed_cases(convcheck, device)

    def rows(some, jobs):
        options = ("--device", device, "--python", sys.executable, "--jobs", jobs)
        run = Run(convcheck, some, *options)
        assert run.outcomes() == {each["id"]: outcomes[each["id"]] for each in some}
        return run.rows

    whole = rows(cases, 1)
    assert rows(cases[::-1], 3) == whole
    assert rows(random.Random(1).sample(cases, len(cases)), 2) == whole
    assert sorted((rows([each], 2)[0] for each in cases), key=lambda row: row["case"]) == whole


def test_every_threads_rounding_mode_is_checked(convcheck):
    body = "dst[0] = src[0] >> 16; if (src[0] == 0x3f834dd7) fesetround(FE_UPWARD);"
    keys = {"round": "rz", "domain": {"min": 1, "max": 1.125}}
    leaks = case("leaks", "f32>bf16", body, {"include": "fenv.h"}, **keys)
    runs = [
        Run(convcheck, [leaks], "--device", "cpu", "--inputs", "exhaustive", "--jobs", jobs)
        for jobs in (1, 2, 5)
    ]
    assert runs[0].outcomes() == {"leaks": "fp_state"}
    assert runs[0].rows == runs[1].rows == runs[2].rows


def test_a_body_finds_nothing_of_anothers_in_shared_memory(convcheck, gpu):
    def body(case_id, fill):
        text = (
            "__shared__ volatile unsigned table[256];"
            f"if ({fill}) table[src[0] & 255] = src[0] & 255; dst[0] = table[src[0] & 255];"
        )
        return case(case_id, "u8>u32", text)

    run = Run(convcheck, [body("a", "true"), body("b", "false")], "--device", gpu, "--jobs", 1)
    assert run.outcomes() == {"a": "pass", "b": "value"}
