"""A failing row says why it failed and where, and hands over its witnesses."""

import json
import shlex
import sys

from conftest import ROOT
from running import Run, case

sys.path.insert(0, str(ROOT / "bench" / "diagnosis"))
import accuracy
import subjects

QUICK = ("--device", "cpu", "--inputs", "quick")
BITS = "unsigned x = src[0]; bool nan = x << 1 > 0xff000000u;"
TRUNCATES = BITS + "dst[0] = nan ? 0x7fff : x >> 16;"
ROUNDS = BITS + "dst[0] = nan ? 0x7fff : (x + 0x7fff + (x >> 16 & 1)) >> 16;"


def kinds(row):
    return [entry["kind"] for entry in row["diagnosis"]]


def said(row):
    return " ".join(entry["text"] for entry in row["diagnosis"])


def by_class(row):
    return {entry["class"]: entry["count"] for entry in row["breakdown"]["classes"]}


def witness(row, name):
    (found,) = [each["witness"] for each in row["breakdown"]["classes"] if each["class"] == name]
    return found


def test_the_founding_faults_get_their_causes(convcheck, device):
    causes = {
        "magic/i8x4/loop/faulty": ("source_clobber", "It XORs 0x80808080 into its source"),
        "pack/faulty": ("sign_extension", "It sign-extends a negative lane as it packs"),
        "f64-f16/faulty": (
            "double_rounding",
            "It rounds twice, first to f32: it matches f64 -> f32 -> f16",
        ),
        "chain/f32-f16-f32/dropped": ("skipped_step", "It skips the f16 step"),
    }
    filters = [word for name in causes for word in ("--filter", "founding/" + name)]
    run = Run(convcheck, None, *filters, "--device", device)
    for name, (kind, words) in causes.items():
        row = run["founding/" + name]
        assert kinds(row) == [kind]
        assert said(row).startswith(words)
        assert said(row) in run.text
    twice = run["founding/f64-f16/faulty"]
    assert twice["diagnosis"][0]["declare"] == '"via": ["f32"]'
    assert twice["diagnosis"][0]["matched"] == twice["inputs"]
    assert by_class(twice).keys() == {"near_tie", "subnormal", "overflow"}
    assert sum(by_class(twice).values()) == twice["mismatches"]


def test_generated_faults_get_the_right_kind(convcheck):
    chosen = {"f32-e4m3-rn-finite-x4", "bf16-f16-rn-none-x2", "f16-i8-rn-finite-x4"}
    some = [each for each in subjects.draw(1, 4, 3) if str(each.case) in chosen]
    totals = accuracy.score_all(
        some,
        {
            row["case"]: row
            for row in Run(convcheck, [each.as_case("cpu") for each in some], *QUICK).rows
        },
    )
    assert totals["right"] == totals.total() >= 20


def test_counts_are_those_that_follow_from_the_formats(convcheck):
    # e5m2 is the top byte of f16, so truncation is wrong wherever rounding goes up: 127 or 128 of
    # each 256 codes. The top binade's last 128 lie beyond the largest e5m2, with 127 more below.
    body = "unsigned x = src[0]; dst[0] = (x & 0x7fff) > 0x7c00 ? 0x7f : x >> 8;"
    row = Run(convcheck, [case("cut", "f16>e5m2", body)], *QUICK)["cut"]
    binades = 30
    assert by_class(row) == {
        "subnormal": 2 * (4 * 127 + 2),
        "tie": 2 * (binades * 2 - 1),
        "near_tie": 2 * (binades * 4 - 1) * 16,
        "ordinary": 2 * (binades * 4 - 1) * 111,
        "overflow": 2 * 128,
    }
    breakdown = row["breakdown"]
    assert breakdown["lanes"] == [row["mismatches"]]
    assert breakdown["lowest_exponent"] == -17
    assert breakdown["exponents"] == [2 * 127, 2 * 128, 2 * 255] + [2 * 510] * binades
    assert breakdown["worst_ulps"] == 1
    assert witness(row, "tie")["in"] == ["0x3d80"]  # 1.375, the first tie above 1 that goes up.


def test_a_witness_keeps_only_the_lanes_that_matter(convcheck):
    body = "dst[0] = src[0] ^ (src[0] >> 7 & 1) << 16;"
    row = Run(convcheck, [case("leak", "u8>u8", body, lanes=4)], *QUICK)["leak"]
    assert kinds(row) == ["cross_lane"]
    assert "leaks lane 0 into lane 2." in said(row)
    assert row["breakdown"]["lanes"] == [0, 0, row["mismatches"], 0]
    first, *others = witness(row, "ordinary")["in"]
    assert int(first, 16) >= 0x80
    assert others == ["0x00", "0x01", "0x00"]


def test_what_fits_no_rule_is_not_explained(convcheck):
    run = Run(
        convcheck,
        [
            case("one-input", "f32>bf16", ROUNDS + "if (x == 0x3f800000) dst[0] = 7;"),
            case("nearly", "f32>bf16", TRUNCATES + "if (x == 0x3f800000) dst[0] = 7;"),
            case("unwritten", "f32>f32", "dst[0] = src[0];", lanes=2),
            case("fickle", "u8>u8", "static int n; dst[0] = src[0] + (++n % 7 == 0);"),
            case("junk", "u8>u16", "dst[0] = src[0];", src_at=[0]),
            case("right", "f32>bf16", ROUNDS),
        ],
        *QUICK,
    )
    for name in ("one-input", "nearly", "unwritten", "fickle"):
        assert kinds(run[name]) == ["unknown"], name
        assert run[name]["diagnosis"][0].keys() == {"kind", "text"}
    assert said(run["one-input"]) == "No known rule fits."
    assert "toward zero" in said(run["nearly"])
    assert "1 result unexplained: 0x3f800000 (1) gives 0x0007" in said(run["nearly"])
    assert "lane 1 is the same for every directed input" in said(run["unwritten"])
    assert "different results for the same inputs" in said(run["fickle"])
    assert "belong to no lane" in said(run["junk"])
    assert run["right"]["diagnosis"] == []
    assert not {"breakdown", "replay"} & run["right"].keys()


def test_a_full_match_is_claimed_only_over_what_was_compared(convcheck, device):
    # 20 bits are too many for the directed inputs to try, and few enough for a CPU to sweep.
    source = {"exponent_bits": 8, "fraction_bits": 11}
    cut = "unsigned x = src[0]; dst[0] = (x & 0x7ffff) > 0x7f800 ? 0x7fff : x >> 4;"
    hidden = cut + "if (x == 0x4a5a3) dst[0] = 0;"
    cases = [
        case(name, ">bf16", body) | {"from": source}
        for name, body in (("cut", cut), ("hidden", hidden))
    ]
    quick = Run(convcheck, cases, "--device", device, "--inputs", "quick")
    assert quick["hidden"]["mismatches"] == quick["cut"]["mismatches"]
    assert f"on all {quick['hidden']['inputs']:,} directed inputs" in said(quick["hidden"])
    swept = Run(convcheck, cases, "--device", device, "--inputs", "exhaustive")
    assert "on all 1,048,576 inputs" in said(swept["cut"])
    # Of each 32 finite codes, 15 round up.
    assert sum(by_class(swept["cut"]).values()) == (2**20 - 2**12) // 32 * 15
    assert kinds(swept["hidden"]) == ["unknown"]
    assert "1,048,576 inputs, that leaves 1 result unexplained: 0x4a5a3" in said(swept["hidden"])


def test_a_sweep_of_several_lanes_is_counted_by_lane(convcheck, device):
    pack = "for (int i = 0; i < 3; ++i) dst[0] = (i ? dst[0] : 0) | (unsigned)src[i] << 8 * i;"
    swap = "dst[0] = (src[0] & 0xff) << 8 | (src[0] >> 8 & 0xff) | (src[0] & 0xff0000);"
    run = Run(
        convcheck,
        [
            case("pack", "i8>i8", pack, {"src_type": "signed char"}, lanes=3),
            case("swap", "u8>u8", swap, lanes=3, domain={"min": 1, "max": 100}),
        ],
        *("--device", device, "--inputs", "exhaustive"),
    )
    assert run["pack"]["breakdown"]["lanes"] == [0, 128 * 255 * 256, (256**2 - 128**2) * 255]
    assert run["pack"]["diagnosis"][0]["matched"] == 2**24
    assert run["swap"]["breakdown"]["lanes"] == [100 * 99 * 100, 100 * 99 * 100, 0]
    assert run["swap"]["diagnosis"][0]["matched"] == 100**3
    assert run["swap"]["diagnosis"][0]["declare"] == '"dst_at": [8, 0, 16]'


def test_the_keys_that_it_offers_make_the_row_pass(convcheck):
    faulty = [
        case("mode", "f32>bf16", TRUNCATES),
        case("two", "f32>bf16", TRUNCATES + "if (!(x & 0x7f800000)) dst[0] &= 0x8000;"),
        case("nan", "f32>bf16", ROUNDS + "if (nan) dst[0] = 0;"),
        case("sticky", "f32>bf16", ROUNDS.replace("(x + ", "((x & ~255u) + ")),
        case(
            "clamp",
            "i16>i8",
            "dst[0] = src[0] > 127 ? 127 : src[0] < -128 ? -128 : src[0];",
            {"src_type": "short"},
        ),
        case("unsigned", "i8>i16", "dst[0] = src[0];"),
    ]
    run = Run(convcheck, faulty, *QUICK)
    assert {row["case"]: kinds(row) for row in run.rows} == {
        "mode": ["rounding_mode"],
        "two": ["rounding_mode", "subnormal_flush"],
        "nan": ["nan"],
        "sticky": ["sticky_bits"],
        "clamp": ["saturation"],
        "unsigned": ["sign_extension"],
    }
    assert "fit as well if it flushes subnormal inputs" in said(run["two"])
    declared = [
        each | json.loads("{" + run[each["id"]]["diagnosis"][-1]["declare"] + "}")
        for each in faulty
    ]
    assert set(Run(convcheck, declared, *QUICK).outcomes().values()) == {"pass"}


def test_flushing_is_told_as_hardware_does_it(convcheck):
    # Halfway between the least normal f32 and the value of 24 bits below it.
    flush = "double x = src[0]; dst[0] = __builtin_fabs(x) < 0x1.ffffffp-127 ? x * 0 : x;"
    types = {"src_type": "double", "dst_type": "float"}
    row = Run(convcheck, [case("ftz", "f64>f32", flush, types)], *QUICK)["ftz"]
    assert kinds(row) == ["subnormal_flush"]
    assert "tiny after rounding" in said(row)


def test_a_fault_in_constants_alone_is_named(convcheck):
    body = ROUNDS + "if (__builtin_constant_p(x) && nan) dst[0] = 0;"
    row = Run(convcheck, [case("folded", "f32>bf16", body)], *QUICK)["folded"]
    assert kinds(row) == ["constant_folding", "nan"]


def test_a_crash_or_hang_in_the_diagnosis_keeps_the_verdict(convcheck):
    # The witness is all that the row runs, so only the diagnosis reaches the other inputs.
    cases = [
        case(name, "u8>u8", f"if (src[0] == 9) {fault}; dst[0] = 0;", witnesses=[{"in": 1}])
        for name, fault in (
            ("crash", "__builtin_trap()"),
            ("hang", 'for (;;) asm volatile("")'),
            ("next", ""),
        )
    ]
    run = Run(convcheck, cases, "--device", "cpu", "--inputs", "witnesses", "--timeout", "2")
    assert set(run.outcomes().values()) == {"value"}
    assert {(row["inputs"], row["mismatches"]) for row in run.rows} == {(1, 1)}
    assert "did not finish" in said(run["crash"])
    assert "did not finish" in said(run["hang"])
    assert "did not finish" not in said(run["next"])


def test_saved_witnesses_fail_until_the_subject_is_fixed(convcheck):
    def write_header(body):
        convcheck.write(
            "lib/inc/cast.h", f"inline void cast(unsigned* src, unsigned* dst) {{{body}}}"
        )
        convcheck.write("lib/near.h", '#include "cast.h"')

    subject = {"include": ["near.h"], "flags": ["-Iinc"]}
    known = {"known_failure": {"reason": "it truncates"}, "on": ["cpu"]}
    convcheck.write(
        "lib/cases.json", {"cases": [case("cast", "f32>bf16", "cast(src, dst);", subject, **known)]}
    )
    write_header(TRUNCATES)
    convcheck("run", "lib", "--device", "cpu", "--save-witnesses", "tests/saved.json")
    saved = (convcheck.folder / "tests/saved.json").read_text()
    assert {"in": "0x3f818000", "out": "0x3f82"} in json.loads(saved)["cases"][0]["witnesses"]
    assert str(convcheck.folder) not in saved
    again = ("run", "tests/saved.json", "--device", "cpu", "--inputs", "witnesses")
    assert convcheck(*again).returncode == 1
    write_header(ROUNDS)
    assert convcheck(*again).returncode == 0

    assert (
        "No witnesses"
        in convcheck("run", "lib", "--device", "cpu", "--save-witnesses", "tests/saved.json").stdout
    )
    assert (convcheck.folder / "tests/saved.json").read_text() == saved
    for taken in ("lib/../lib/cases.json", "ledger.json", "lib"):
        refused = convcheck("run", "lib", "--save-witnesses", taken)
        assert (refused.returncode, "name another file" in refused.stderr) == (2, True)


def test_the_replay_command_runs_just_that_row(convcheck):
    awkward = "-it's [a]* $(row)"
    run = Run(
        convcheck,
        [case(name, "u8>u8", "dst[0] = 1;") for name in (awkward, "-it's a $(row)")],
        *QUICK,
    )
    command = run[awkward]["replay"]
    assert f"replay: {command}\n" in run.text
    assert convcheck(*shlex.split(command)[1:]).returncode == 1
    assert json.loads((convcheck.folder / "replay.json").read_text())["results"] == [run[awkward]]
    assert json.loads((convcheck.folder / "ledger.json").read_text()) == run.ledger


def test_reports_show_the_diagnosis_and_draw_the_exponents(convcheck):
    flushes = "dst[0] = src[0] & 0x7c00 ? src[0] : src[0] & 0x8000;"
    Run(convcheck, [case("flush", "f16>f16", flushes)], *QUICK)
    pages = {
        form: convcheck("report", "ledger.json", "--format", form).stdout
        for form in ("text", "markdown", "junit", "html")
    }
    for page in pages.values():
        assert "flushes subnormal" in page
        assert "2,046" in page
        assert "--ledger replay.json" in page
    for bit in range(10):
        assert f'title="2^{bit - 24} to 2^{bit - 23}: {2 << bit:,}"' in pages["html"]


def test_the_error_counter_compiles_for_a_gpu(convcheck, toolkit):
    subject = {"compiler": "nvrtc", "preamble": (ROOT / "kernels" / "error_counter.cu").read_text()}
    run = Run(convcheck, [case("host", "u8>u8", "dst[0] = src[0];", subject)], "--device", "cuda")
    assert run.outcomes()["host"] in ("pass", "no_device"), run.text


def test_a_scaled_conversion_is_diagnosed_and_its_witnesses_keep_their_scale(convcheck):
    body = "dst[0] = src[0] * (1 / scale);"
    types = {"src_type": "signed char", "dst_type": "float"}
    scaled = case("scaled", "i8>f32", body, types, scale={"op": "divide", "values": [3, 7]})
    row = Run(convcheck, [scaled], *QUICK, "--save-witnesses", "saved.json")["scaled"]
    assert "reciprocal" in said(row)
    again = Run(convcheck, None, "saved.json", "--device", "cpu", "--inputs", "witnesses")
    assert again.rows[0]["mismatches"] == again.rows[0]["inputs"] > 0


def test_a_kernel_is_diagnosed_in_its_body_and_in_its_tail(convcheck, gpu):
    convcheck.write(
        "lib/cast.cu",
        """#include <cuda_fp16.h>
        extern "C" __global__ void tail(const float* src, __half* dst, long long n) {
          long long i = blockIdx.x * 1LL * blockDim.x + threadIdx.x;
          for (; i < n; i += gridDim.x * blockDim.x)
            dst[i] = n < 64 && i >= n / 4 * 4 ? __float2half_rz(src[i]) : __float2half_rn(src[i]);
        }
        extern "C" __global__ void body(const float* src, __half* dst, long long n) {
          long long i = blockIdx.x * 1LL * blockDim.x + threadIdx.x;
          for (; i < n; i += gridDim.x * blockDim.x)
            dst[i] = __float2half_ru(src[i]);
        }""",
    )
    subject = {"source": "lib/cast.cu", "args": ["src", "dst", "n"]}
    cases = [
        {"id": name, "from": "f32", "to": "f16", "subject": subject | {"kernel": name}}
        for name in ("tail", "body")
    ]
    run = Run(convcheck, cases, "--device", gpu, "--save-witnesses", "tests/saved.json")
    assert kinds(run["tail"]) == ["single_lane", "rounding_mode"]
    assert "f32 -> f16 rp on all 4,294,967,296 inputs" in said(run["body"])
    assert sum(by_class(run["body"]).values()) == run["body"]["mismatches"]
    again = Run(convcheck, None, "tests/saved.json", "--device", gpu, "--inputs", "quick")
    assert list(again.outcomes().values()) == ["value", "value"]
