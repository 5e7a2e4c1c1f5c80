"""The cvt forms that came after CUDA 13.0. No GPU that we can reach has them."""

import json
import random
import re
import struct

import cvt_model as model
import pytest
from conftest import ROOT
from running import Run

NEWER = re.compile(
    r"pzo|scaled|s2f6|ue5m3|bf16x2\.e\dm|\.e\dm\dx2\.bf16x2|rz.*\.e\dm\dx2|e[23]m[23]x2\.f16x2"
)
SCALED = "cvt.rn.scaled::n2::ue8m0.bf16x2.e5m2x2"
UNKNOWN = "cvt.rn.satfinite.s2f6x2.f32"


def ptx_case(form, **keys):
    return {"id": form, "subject": {"ptx": form}} | keys


def listed(convcheck, cases):
    done = convcheck("list", "--json", convcheck.write("c.json", {"cases": cases}))
    assert done.returncode == 0, done.stderr
    return [
        {key: value for key, value in case.items() if key not in ("file", "line")}
        for case in json.loads(done.stdout)
    ]


def source_code(draw, source, target, scale):
    """Mostly one that the scale brings on or beside a value of the target, or a tie."""
    if source not in model.LEAST_NORMAL:
        return draw.getrandbits(6 if source in ("e2m3", "e3m2") else model.stored_bits(source))
    bits = model.stored_bits(source)
    sign = draw.getrandbits(1) << bits - 1
    infinity = {"f32": 0x7F800000, "bf16": 0x7F80, "f16": 0x7C00}[source]
    if draw.random() < 0.3:
        return sign | draw.choice([0, 1, 0x7F, infinity - 1, infinity, infinity + 1])
    values = model.magnitudes(target)
    at = draw.choice([0, len(values) - 2, draw.randrange(len(values) - 1)])
    size = (values[at] + values[at + draw.getrandbits(1)]) / 2 * 2.0 ** (scale - 127)
    try:
        code = int.from_bytes(
            struct.pack(">e" if source == "f16" else ">f", size)[: bits // 8], "big"
        )
    except OverflowError:
        code = infinity
    return sign | max(code + draw.randint(-1, 1), 0)


def draw_call(draw, form):
    """The operands in PTX order, and the value of each lane of the result from the highest down."""
    target, source = form.replace("x2", "").split(".")[-2:]
    lanes = 2 if "x2" in form else 1
    scales = [draw.choice([draw.randrange(256), draw.randint(120, 140), 0, 254]) for _ in "ab"]
    if "::n2" not in form:
        scales = [scales[0] if "::n1" in form else 127] * lanes
    codes = [source_code(draw, source, target, scale) for scale in scales]
    operands = codes[:] if source == "f32" else [codes[0] << model.stored_bits(source) | codes[1]]
    if "scaled" in form:
        operands.append(scales[0] << 8 | scales[1] if "::n2" in form else scales[0])
    return operands, [model.lane_result(form, *lane) for lane in zip(codes, scales, strict=True)]


def lane_values(form, register):
    target = form.split(".")[-2].removesuffix("x2")
    bits = model.stored_bits(target)
    codes = divmod(register, 1 << bits) if "x2" in form else [register]
    return [model.value_of(target, code) for code in codes]


def test_each_newer_form_follows_the_manual_or_says_that_its_meaning_is_not_known(convcheck):
    catalogue = json.loads(convcheck("list", "--json").stdout)
    forms = [case["id"][4:] for case in catalogue if case["id"].startswith("ptx/")]
    forms = list(filter(NEWER.search, forms))
    draw = random.Random(14)
    unknown = 0
    for form in forms:
        calls = [draw_call(draw, form) for _ in range(200)]
        lines = "\n".join(" ".join(map(hex, operands)) for operands, _ in calls)
        done = convcheck("convert", "--ptx", form, "--bits", stdin=lines)
        if f"the meaning of {form} is not known" in done.stderr:
            assert (done.returncode, done.stdout) == (2, "")
            unknown += 1
            continue
        for (operands, right), answer in zip(calls, done.stdout.split(), strict=True):
            # As text, so that NaNs are equal and the zeros are not.
            assert str(lane_values(form, int(answer, 16))) == str(right), (form, operands)
    assert (len(forms), unknown) == (371, 45)


def test_a_scaled_form_fails_unless_each_lane_takes_its_own_scale(convcheck):
    faults = {
        "swapped": "s >> 8 | s << 8",
        "low for both": "(s & 0xff) * 0x101",
        "NaN as a number": "(s & 0xff) == 0xff ? s - 1 : s",
        "a high bit lost": "s & 0x7fff",
    }
    (rule,) = listed(convcheck, [ptx_case(SCALED)])
    del rule["arch"]
    include = [str(ROOT / "tests/e2e/subjects/scaled_cvt.cuh")]
    body = "dst[0] = scaled_pair(src[0], scale, [](unsigned s) {{ return {}; }});"
    cases = [
        rule
        | {"id": name, "on": "cpu", "subject": {"include": include, "body": body.format(wiring)}}
        for name, wiring in (faults | {"sound": "s"}).items()
    ]
    statuses = {row["case"]: row["status"] for row in Run(convcheck, cases, "--device", "cpu").rows}
    assert statuses == dict.fromkeys(faults, "fail") | {"sound": "pass"}


def test_listed_forms_load_as_the_same_cases(convcheck):
    forms = [SCALED, "cvt.rn.bf16x2.s2f6x2", "cvt.rz.satfinite.pzo.scaled::n1::ue8m0.e2m1x2.f16x2"]
    cases = listed(convcheck, list(map(ptx_case, forms)))
    assert listed(convcheck, cases) == cases
    assert (cases[2]["pzo"], cases[2]["scale"]["flush_source"]) == (True, True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"scale": {"op": "multiply", "values": [1]}}, '"scale" contradicts'),
        ({"result_scale": 2}, '"result_scale" contradicts'),
        ({"pzo": True}, '"pzo" contradicts'),
        ({"witnesses": [{"in": [1, 1], "scale": 3}]}, "no ue8m0 operand gives this scale"),
    ],
)
def test_a_case_cannot_change_what_a_scaled_form_means(convcheck, keys, message):
    done = convcheck("list", convcheck.write("c.json", {"cases": [ptx_case(SCALED, **keys)]}))
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize("sm", [90, 100, 107])
def test_a_newer_form_is_never_a_failure_of_the_toolkit_at_hand(convcheck, stand_in, sm):
    forms = [SCALED, UNKNOWN, "cvt.rn.satfinite.pzo.scaled::n1::ue8m0.e2m1x2.f32"]
    cases = list(map(ptx_case, forms))
    cases.append({"id": "stock", "from": "f32", "to": "f16", "pzo": True, "on": "cuda"})
    run = Run(convcheck, cases, "--load", "cubin", env=stand_in(sm))
    assert [row["status"] for row in run.rows] == ["UNVERIFIED"] * 4
    assert run["stock"]["subject"] == "cvt.rn.pzo.f16.f32"
