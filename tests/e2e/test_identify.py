"""`identify` finds the rule that a subject follows, and writes the case that says so."""

import json

from conftest import ROOT
from running import Run, case
from test_blocks import block
from test_diagnosis import QUICK, ROUNDS, TRUNCATES


def identify(convcheck, cases, *args):
    convcheck.write("unknown.json", {"cases": cases})
    return convcheck("identify", "unknown.json", *args)


def identified(convcheck, cases):
    """The report, and the finished cases by id. They must pass when they are run."""
    on_cpu = [each | {"on": ["cpu"]} for each in cases]
    result = identify(convcheck, on_cpu, *QUICK, "--output", "out/found.json")
    assert result.returncode == 0, result.stdout + result.stderr
    assert not (convcheck.folder / "ledger.json").exists()
    outcomes = Run(convcheck, None, "out/found.json", *QUICK).outcomes()
    assert outcomes == {each["id"]: "pass" for each in cases}
    found = json.loads((convcheck.folder / "out/found.json").read_text())["cases"]
    return result.stdout, {each["id"]: each for each in found}


def test_the_finished_cases_state_each_rule_and_pass(convcheck):
    half = {
        "include": ["half.cuh"],
        "include_dirs": [str(ROOT / "kernels" / "subjects")],
        "src_type": "double",
    }
    clamp = "float x = src[0]; dst[0] = x != x ? 7 : x > 127 ? 127 : x < -128 ? -128 : (int)x;"
    cases = [
        case("plain", "f32>bf16", ROUNDS),
        case("cut", "f32>bf16", TRUNCATES + "if (!(x & 0x7f800000)) dst[0] &= 0x8000;"),
        case("twice", "f64>f16", "dst[0] = subjects::half_from((float)src[0]);", half),
        case("clamp", "f32>i8", clamp, {"src_type": "float"}),
        case("swap", "u8>u8", "dst[0] = src[0] >> 8 | src[0] << 8;", lanes=2),
    ]
    report, found = identified(convcheck, cases)
    assert "It gives 0x7fff (nan) for NaN." in report
    assert "input lanes 1, 0" in report
    assert (found["plain"]["round"], found["plain"]["saturation"]) == ("rn", "none")
    assert (found["cut"]["round"], found["cut"]["flush"]) == ("rz", "results")
    assert found["twice"]["via"] == ["f32"]
    assert [found["clamp"][key] for key in ("round", "saturation", "nan")] == [
        "rz",
        "finite",
        "0x07",
    ]
    assert found["swap"]["dst_at"] == [8, 0]


def test_a_sweep_confirms_or_breaks_the_rule(convcheck, device):
    source = {"from": {"exponent_bits": 8, "fraction_bits": 11}}
    cut = "unsigned x = src[0]; dst[0] = (x & 0x7ffff) > 0x7f800 ? 0x7fff : x >> 4;"
    hidden = cut + "if (x == 0x4a5a3) dst[0] = 0;"
    cases = [case("cut", ">bf16", cut) | source, case("hidden", ">bf16", hidden) | source]
    result = identify(convcheck, cases, "--device", device)
    assert result.returncode == 1
    report, finished = result.stdout.split("UNVERIFIED\n")
    confirmed, broken = report.split("hidden on ")
    assert "on 1,048,576 inputs, exhaustive" in confirmed
    assert "NOT IDENTIFIED: 1 of 1,048,576" in broken
    assert "bf16 rz" in broken
    assert "0x4a5a3" in broken
    assert [(each["id"], each["round"]) for each in json.loads(finished)["cases"]] == [
        ("cut", "rz")
    ]


def test_what_did_not_run_is_not_identified(convcheck):
    result = identify(convcheck, [case("cut", "f32>bf16", TRUNCATES)], "--device", "cuda:99")
    assert (result.returncode, "UNVERIFIED, no_device" in result.stdout) == (3, True)
    assert '"cases"' not in result.stdout
    result = identify(convcheck, [case("broken", "f32>bf16", "not C++")], *QUICK)
    assert (result.returncode, "NOT IDENTIFIED: build" in result.stdout) == (1, True)
    assert convcheck("identify", "unknown.json", "--output", "unknown.json").returncode == 2


def test_a_refined_rule_keeps_its_scale_and_may_free_the_sign_of_zero(convcheck):
    scaled = "float x = src[0] * scale; memcpy(dst, &x, 4); dst[0] >>= 16;"
    keys = {"scale": {"op": "multiply", "values": [3]}, "nan": "ignore"}
    cases = [
        case("scaled", "f32>bf16", scaled, {"src_type": "float"}, **keys),
        case("zero", "f32>bf16", ROUNDS + "if (dst[0] == 0x8000) dst[0] = 0;"),
    ]
    found = identified(convcheck, cases)[1]
    assert (found["scaled"]["round"], found["scaled"]["scale"]["values"]) == ("rz", ["0x40400000"])
    assert found["zero"]["zero_sign"] == "any"


def test_block_subjects_get_their_format_scale_rule_and_modes(convcheck):
    def quantiser(name, to, arguments, before="", after=""):
        return block(name, f"f32>{to}", f"{before} block_scale = {arguments}; {after}")

    flushed = "unsigned in[32]; for (int i = 0; i < 32; ++i)"
    flushed += "in[i] = src[i] & 0x7f800000 ? src[i] : src[i] & 0x80000000;"
    zeros = "if (amax_of<f32, 32, Fault::max_drops_nan>(src) == 0) block_scale = 127;"
    drops_nan = "to_mx<f32, {}, Mx::floor, Fault::max_drops_nan>(src, dst)"
    cases = [
        quantiser("plain", "mxfp4", "to_mx<f32, e2m1>(src, dst)"),
        quantiser("three", "mxfp8_e4m3", "to_mx<f32, e5m2, Mx::ceil>(in, dst)", flushed),
        quantiser("nan", "mxfp8_e4m3", drops_nan.format("e4m3"), after=zeros),
        quantiser("nan4", "mxfp4", drops_nan.format("e2m1")),
        quantiser("nv", "nvfp4", "to_nvfp4<f32, Nv::reciprocal>(src, scale, dst)"),
        block("back", "mxfp4>f16", "from_mx<e2m1, f16>(src, block_scale, dst);"),
    ]
    report, found = identified(convcheck, cases)
    expected = {
        "plain": {"to": "mxfp4", "scale_rule": "floor", "round": "rn", "nan": "any"},
        "three": {"to": "mxfp8_e5m2", "scale_rule": "ceil", "ftz": True},
        "nan": {"nan": "element", "zero_scale": "0x7f"},
        "nan4": {"nan": "ignore"},
        "nv": {"scale_rule": "reciprocal"},
        "back": {"from": "mxfp4", "saturation": "finite"},
    }
    assert {
        name: {key: found[name].get(key) for key in expected[name]} for name in found
    } == expected
    three = report.split("three on ")[1].split("confirmed")[0]
    for line in (
        "f32 -> mxfp8_e5m2",
        "32 e5m2 elements",
        "scale rule    ceil\n",
        "subnormal inputs",
    ):
        assert line in three


def test_a_block_fault_that_no_case_can_state_is_not_identified(convcheck):
    rounds_amax = "block_scale = to_mx<f32, e4m3, Mx::ceil, Fault::amax_in_bf16>(src, dst);"
    rare = "block_scale = to_mx<f32, e2m1, Mx::ceil>(src, dst); if (block_scale == 77) dst[2] ^= 1;"
    cases = [block("amax", "f32>mxfp8_e4m3", rounds_amax), block("rare", "f32>mxfp4", rare)]
    result = identify(convcheck, cases, *QUICK)
    assert result.returncode == 1, result.stdout + result.stderr
    assert result.stdout.endswith("0 identified, 2 not identified, 0 UNVERIFIED\n")
    amax, rare = result.stdout.split("rare on ")
    assert "scale rule    ceil\n" in amax
    assert "amax is rounded to bf16" in amax
    assert "scale rule    ceil\n" in rare
    assert "all under the scale 0x4d" in rare
