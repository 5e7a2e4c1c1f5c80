"""The built-in faulty subjects are caught for the right reason, and their twins pass."""

import json

from conftest import ROOT
from running import Run, case, outcome

SUBJECTS = ROOT / "kernels" / "subjects"


def test_founding_faults(convcheck, device):
    run = Run(convcheck, None, "--filter", "founding/*", "--device", device)
    assert run.code == 0, run.text
    for row in run.rows:
        right = row["case"].endswith(("correct", "declared-via-f32"))
        wanted = "pass" if right else "clobber" if "/magic/" in row["case"] else "value"
        assert outcome(row) == wanted, row["case"]

    def first(case_id):
        finding = run["founding/" + case_id]["findings"][0]
        return finding["want"], finding["got"]

    assert first("pack/faulty") == (["0xf9"] * 4, ["0xf9", "0xff", "0xff", "0xff"])
    assert first("f64-f16/faulty") == (["0x2801"], ["0x2800"])
    assert first("chain/f32-f16-i32/dropped") == (["0x00000800"], ["0x00000801"])
    assert "0x80808080" in json.dumps(run["founding/magic/i8x64/loop/faulty"])
    assert "0x88888888" in json.dumps(run["founding/magic/i4x8/unrolled/faulty"])


def test_boundaries_find_double_rounding_with_no_witness(convcheck, device):
    subject = {"include": ["half.cuh"], "include_dirs": [str(SUBJECTS)], "src_type": "double"}
    twice = case("twice", "f64>f16", "dst[0] = subjects::half_from((float)src[0]);", subject)
    run = Run(convcheck, [twice], "--device", device, "--inputs", "quick")
    assert run.outcomes() == {"twice": "value"}


def test_stochastic_subjects(convcheck, device):
    filters = ("--filter", "stochastic/software/*", "--filter", "stochastic/faulty/*")
    run = Run(convcheck, None, *filters, "--device", device, "--inputs", "quick")
    for row in run.rows:
        assert outcome(row) == ("statistics" if "faulty" in row["case"] else "pass"), row["case"]
        assert row.get("statistical", False) == (
            "faulty" in row["case"] or "generator" in row["case"]
        )
    assert run.code == 0


def test_stochastic_faults(convcheck, device):
    subject = {"include": ["stochastic.cuh"], "include_dirs": [str(SUBJECTS)], "src_type": "float"}

    def rounding(case_id, rbits, body, **keys):
        body = "using namespace subjects;" + body
        return case(
            case_id, "f32>e4m3", body, subject, round="rs", saturation="finite", rbits=rbits, **keys
        )

    def lanes(*draws):
        parts = [
            f"e4m3::round<16>(src[{i}], ({draw}) & 0xffff) << {8 * i}"
            for i, draw in enumerate(draws)
        ]
        return "dst[0] = " + " | ".join(parts) + ";"

    low_half, high_half = "rbits[0]", "rbits[0] >> 16"
    layout = (low_half, "mirrored(rbits[0] & 0xffff)", high_half, "mirrored(rbits[0] >> 16)")
    neighbour = "rbits[0] + (*(unsigned*)&src[1] * 2654435761u >> 16)"
    run = Run(
        convcheck,
        [
            rounding("layout", "ptx", lanes(*layout), lanes=4),
            rounding("top-12-bits", "ptx", lanes(*(f"({d}) & 0xfff0" for d in layout)), lanes=4),
            rounding("top-8-bits", "ptx", lanes(*(f"({d}) & 0xff00" for d in layout)), lanes=4),
            rounding(
                "not-reversed", "ptx", lanes(low_half, low_half, high_half, high_half), lanes=4
            ),
            rounding("own-words", {"bits": 16}, lanes("rbits[0]", "rbits[1]"), lanes=2),
            rounding("anothers-word", {"bits": 16}, lanes("rbits[0]", "rbits[0]"), lanes=2),
            rounding("one-short", {"bits": 16}, lanes("rbits[0] & 0xfffe")),
            rounding("to-nearest", "opaque", lanes("0x8000")),
            rounding(
                "moves-exact-values", "opaque", "dst[0] = e4m3::round<4>(src[0], rbits[0] % 17);"
            ),
            rounding(
                "shares-openly", "opaque", lanes("rbits[0]", "rbits[0]"), lanes=2, rbits_share=2
            ),
            rounding("opposed-lanes", "opaque", lanes("rbits[0]", "~rbits[0]"), lanes=2),
            rounding("follows-a-neighbour", "opaque", lanes(neighbour, "rbits[1]"), lanes=2),
        ],
        *("--device", device, "--inputs", "quick"),
    )
    outcomes = run.outcomes()
    assert "value" in outcomes.pop("moves-exact-values")
    assert outcomes == {
        "layout": "pass",
        "top-12-bits": "pass",
        "top-8-bits": "value",
        "not-reversed": "value",
        "own-words": "pass",
        "anothers-word": "value",
        "one-short": "value",
        "to-nearest": "statistics",
        "shares-openly": "pass",
        "opposed-lanes": "statistics",
        "follows-a-neighbour": "statistics",
    }
