"""Each edit that narrows a case is `weakened`, and the same edit undone is nothing."""

import json

import pytest
from ledgers import (
    FAILED,
    GREEN,
    NOT_VERIFIED,
    as_first_released,
    offered_entries,
    row,
    run,
    widening,
)

BODY = {"id": "x", "from": "f32", "to": "f16", "subject": {"body": ";"}}
PYTHON = BODY | {"subject": {"python": "m.py:f", "array": "numpy"}}
KERNEL = BODY | {"subject": {"kernel": "k", "source": "k.cu"}}
BLOCK = BODY | {"to": "mxfp8_e4m3", "scale_rule": "ceil_reciprocal"}
ROWS = ["src", "dst", "rows", "cols"]
TILED = BLOCK | {
    "scale_layout": "128x4",
    "subject": KERNEL["subject"] | {"args": [*ROWS, "block_scales"]},
}


def subject(case, **keys):
    return case | {"subject": case["subject"] | keys}


def scaled(*values):
    return BODY | {"scale": {"op": "multiply", "values": values}}


@pytest.fixture
def passing(convcheck):
    """A ledger in which the case passed everywhere. Nothing runs, so it needs no GPU."""

    def ledger(case):
        made = run(convcheck, [case], "--shard", "1/99999")
        (entry,) = made["cases"]
        made["asked"]["devices"] = []
        passed = {"case": "x", "status": "pass", "coverage": "sampled", "inputs": 9}
        return made | {
            "shard": "1/1",
            "devices": [{"id": "cpu"}, {"id": "cuda"}],
            "results": [passed | {"device": device} for device in entry["on"]],
        }

    return ledger


@pytest.mark.parametrize(
    ("wide", "narrow", "said"),
    [
        (PYTHON, subject(PYTHON, align=16), "src's align was 4, and is 16"),
        (KERNEL, subject(KERNEL, align=4), "dst's align was 2, and is 4"),
        (subject(KERNEL, align=4) | {"lanes": 4}, KERNEL | {"lanes": 4}, "align was 4, and is 16"),
        (subject(PYTHON, multiple_of=2), subject(PYTHON, multiple_of=8), "multiple_of was 2"),
        (KERNEL, subject(KERNEL, args=["src", "dst", "n/4"]), "multiple_of was 1, and is 4"),
        (KERNEL, subject(KERNEL, args=["src", "dst"]), "multiple_of was 1, and is 256"),
        (PYTHON, subject(PYTHON, min_length=1), "min_length"),
        (PYTHON, subject(PYTHON, contiguous=True), "strided elements"),
        (subject(PYTHON, rows=True), subject(PYTHON, rows=True, contiguous=True), "strided rows"),
        (subject(KERNEL, args=ROWS), KERNEL, "no longer checks rows"),
        (subject(KERNEL, args=[*ROWS, "dst_stride"]), subject(KERNEL, args=ROWS), "dst_stride"),
        (subject(PYTHON, large=True), PYTHON, "large was"),
        (subject(PYTHON, large=99), subject(PYTHON, large=98), "large was 99, and is 98"),
        (KERNEL, subject(KERNEL, large=False), "leaves out the large array"),
        (BODY, BODY | {"constants": [1]}, "leaves out constant"),
        (BODY | {"constants": [1, 7]}, BODY | {"constants": [1]}, "checks constant 0x40e00000"),
        (BODY | {"on": ["cpu", "cuda"]}, BODY, "no longer on cpu"),
        (BODY, BODY | {"arch": "sm_80"}, "arch is now sm_80"),
        (BODY | {"arch": "sm_90"}, BODY | {"arch": "sm_90a"}, "arch is now sm_90a"),
        (BODY, BODY | {"min_toolkit": "12.8"}, "min_toolkit"),
        (BODY, BODY | {"domain": {"min": "-inf", "max": "inf"}}, "NaN inputs"),
        (BODY | {"domain": "finite"}, BODY | {"domain": {"min": -9}}, "starts at 0xc1100000"),
        (BODY | {"domain": {"max": -1}}, BODY | {"domain": {"max": -2}}, "ends at"),
        (BODY | {"nan": "ignore"}, BODY | {"domain": "finite"}, "NaN inputs"),
        (BODY, BODY | {"nan": "ignore"}, "NaN rule"),
        (BODY | {"nan": "0x7fff"}, BODY, "no longer checks nan 0x7fff"),
        (BODY | {"nan": 0}, BODY | {"nan": "ignore"}, "no longer checks nan 0x0000"),
        (BODY, BODY | {"zero_sign": "any"}, "sign of zero"),
        (subject(BODY, emits=["a", "b"]), subject(BODY, emits="a"), "emits b"),
        (subject(BODY, emits={"pattern": "a", "count": 2}), subject(BODY, emits="a"), "2 lines"),
        (subject(BODY, forbids="a"), BODY, "forbids a"),
        (scaled(3, 2), scaled(2), "no longer checks scale 3"),
        (BODY | {"scale": "multiply"}, scaled(1, 3), "scale "),
        (
            BODY | {"from": "u8", "zero_point": [1, 2]},
            BODY | {"from": "u8", "zero_point": 2},
            "zero_point 1",
        ),
        (BLOCK | {"approximate_ulps": 1}, BLOCK | {"approximate_ulps": 2}, "approximate_ulps"),
        (BLOCK, BLOCK | {"zero_scale": "any"}, "zero_scale"),
        (BLOCK, BLOCK | {"zero_sign": "any"}, "sign of zero"),
        (BLOCK, BLOCK | {"domain": "finite"}, "NaN inputs"),
        (BLOCK | {"nan": "element"}, BLOCK | {"nan": "ignore"}, "nan element"),
        (TILED, TILED | {"scale_padding": "any"}, "padding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_narrower_case_is_weakened_and_a_wider_is_not(gate, passing, wide, narrow, said):
    wide, narrow = passing(wide), passing(narrow)
    text = gate(FAILED, narrow, baseline=[wide])
    assert "Weakened since" in text and said in text
    gate(GREEN, narrow, baseline=[wide], policy={"accept": offered_entries(text)})
    gate(GREEN, wide, baseline=[narrow])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (BODY, BODY | {"round": "rz"}),
        (BODY, BODY | {"nan": 0}),
        (BODY | {"nan": "0x7fff"}, BODY | {"nan": "0x7e00"}),
        (BODY, BODY | {"constants": [7]}),
        (scaled(2), BODY | {"scale": {"op": "divide", "values": 2}}),
        (subject(BODY, emits="a"), subject(BODY, emits={"pattern": "a", "count": 0})),
        (BLOCK, BLOCK | {"nan": "element"}),
        (subject(PYTHON, multiple_of=2), subject(PYTHON, multiple_of=3)),
        (PYTHON, subject(PYTHON, rows=True)),
        (PYTHON, subject(PYTHON, array="jax") | {"on": "cpu"}),
        (BODY, KERNEL),
    ],
)
def test_another_demand_is_weakened_either_way(gate, passing, one, other):
    one, other = passing(one), passing(other)
    assert "Weakened" in gate(FAILED, one, baseline=[other])
    assert "Weakened" in gate(FAILED, other, baseline=[one])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PYTHON, subject(PYTHON, python="n.py:g", align=4, large=False)),
        (KERNEL, subject(KERNEL, kernel="j", source="j.ptx", block=64)),
        (BODY | {"from": "i8"}, BODY | {"from": "i8", "domain": {"min": -128}}),
    ],
)
def test_another_name_or_spelling_is_nothing(gate, passing, one, other):
    one, other = passing(one), passing(other)
    one["results"][0]["subject"] = "the old name"
    if "arrays" not in one["cases"][0]["terms"]:
        other["results"][0]["subject"] = "the old name"
    gate(GREEN, one, baseline=[other])
    gate(GREEN, other, baseline=[one])


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (subject(PYTHON, align=16), subject(PYTHON, align=16), GREEN),
        (BODY, subject(BODY, body=";;") | {"witnesses": [{"in": 1}]}, GREEN),
        (subject(PYTHON, large=True), PYTHON, FAILED),
        (BODY, BODY | {"constants": [1]}, FAILED),
        (BODY, BODY | {"arch": "sm_80"}, FAILED),
        (BODY, BODY | {"nan": "ignore"}, FAILED),
    ],
)
def test_what_a_baseline_without_terms_cannot_tell_is_weakened(gate, passing, before, after, code):
    text = gate(code, passing(after), baseline=[as_first_released(passing(before))])
    assert ("too old to tell" in text) == (code == FAILED)


def test_a_stricter_case_may_pick_fewer_inputs_but_not_drop_its_sweep(gate, real):
    case = widening("x", "dst[0] = src[0];") | {"from": "u32", "to": "u32"}
    case["subject"] = {"body": "dst[0] = src[0];"}
    before = real([case | {"domain": {"min": 1}}], "--inputs", "quick")
    after = real([case], "--inputs", "quick")
    assert row(after, "x")["inputs"] < row(before, "x")["inputs"]
    gate(GREEN, after, baseline=[before])
    before["asked"]["inputs"] = "exhaustive"
    gate(FAILED, after, baseline=[before])


def test_large_false_is_listed_and_changes_no_digest(convcheck, passing):
    digest = passing(KERNEL)["cases"][0]["digest"]
    assert passing(subject(KERNEL, large=False))["cases"][0]["digest"] == digest
    (case,) = json.loads(convcheck("list", "--json", "cases.json").stdout)
    assert case["subject"]["large"] is False


def test_runners_must_agree_on_the_large_array(gate, passing):
    other = passing(subject(KERNEL, large=False)) | {"runner": "other"}
    assert "define differently" in gate(NOT_VERIFIED, passing(KERNEL), other)
