"""`identify` finds the rule that a subject follows, and writes the case that says so."""

import json

from conftest import ROOT
from running import Run, case
from test_diagnosis import QUICK, ROUNDS, TRUNCATES


def identify(convcheck, cases, *args):
    convcheck.write("unknown.json", {"cases": cases})
    return convcheck("identify", "unknown.json", *args)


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
    result = identify(
        convcheck, [each | {"on": ["cpu"]} for each in cases], *QUICK, "--output", "out/found.json"
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "It gives 0x7fff (nan) for NaN." in result.stdout
    assert "input lanes 1, 0" in result.stdout
    found = {
        each["id"]: each
        for each in json.loads((convcheck.folder / "out/found.json").read_text())["cases"]
    }
    assert (found["plain"]["round"], found["plain"]["saturation"]) == ("rn", "none")
    assert (found["cut"]["round"], found["cut"]["flush"]) == ("rz", "results")
    assert found["twice"]["via"] == ["f32"]
    assert [found["clamp"][key] for key in ("round", "saturation", "nan")] == [
        "rz",
        "finite",
        "0x07",
    ]
    assert found["swap"]["dst_at"] == [8, 0]
    assert not (convcheck.folder / "ledger.json").exists()
    assert list(Run(convcheck, None, "out/found.json", *QUICK).outcomes().values()) == ["pass"] * 5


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
