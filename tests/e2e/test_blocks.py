"""Block-scaled formats."""

import importlib.util
import json
import random
import struct
import sys

import pytest
from conftest import ROOT
from running import Run, case

SUBJECTS = ROOT / "tests" / "e2e" / "subjects"
HEADER = {
    "include": [str(ROOT / "kernels" / "subjects" / "blocks.cuh")],
    "preamble": "using namespace subjects::blocks;",
    "compiler": "nvrtc",
}
ELEMENTS = {
    "mxfp8_e4m3": "e4m3",
    "mxfp8_e5m2": "e5m2",
    "mxfp6_e2m3": "e2m3",
    "mxfp6_e3m2": "e3m2",
    "mxfp4": "e2m1",
    "mxint8": "i8",
}
TO_E4M3 = "block_scale = to_mx<f32, e4m3>(src, dst);"
TO_FP4 = "block_scale = to_mx<f32, e2m1>(src, dst);"


def block(case_id, pair, body, **keys):
    return case(case_id, pair, body, HEADER, **keys)


def diagnosed(row):
    return [(each["kind"], each.get("declare")) for each in row["diagnosis"]]


def converted(convcheck, options, *values, size=32):
    line = " ".join(map(str, [*values, *[0] * (size - len(values))]))
    result = convcheck("convert", *options.split(), "--bits", stdin=line)
    assert result.returncode == 0, result.stderr
    return [int(word, 16) for word in result.stdout.split(" ")]


@pytest.mark.parametrize(
    ("options", "values", "answer"),
    [
        ("--to mxfp8_e4m3", [2 - 2**-9, -1], [119, 0x7E, 0xF8]),
        ("--to mxfp8_e4m3 --scale-rule ceil", [2 - 2**-9, -1], [120, 0x78, 0xF0]),
        ("--to mxfp8_e4m3 --scale-rule ceil", [448], [127, 0x7E]),
        ("--to mxfp8_e4m3 --scale-rule ceil", ["0x43e00001"], [128, 0x76]),
        ("--to MXFP4", [6, 5, 2.5, 0.25, -0.75], [127, 7, 6, 4, 0, 10]),
        ("--to mxfp4 --round rp", [6, 5, 2.5, 0.25, -0.75], [127, 7, 7, 5, 1, 9]),
        ("--to mxfp4", [], [0]),
        ("--to mxfp4", ["0x1p-128"], [0, 1]),
        ("--to mxfp4 --ftz", ["0x1p-128"], [0]),
        ("--to mxfp4", [1, "nan"], [255]),
        ("--to mxfp4", [1, "-inf"], [254, 0, 15]),
        ("--from f16 --to mxint8", [1.999, -1, 2**-7], [127, 127, 0xC0, 0]),
    ],
)
def test_convert_prints_the_scale_and_then_the_elements(convcheck, options, values, answer):
    assert converted(convcheck, options, *values) == answer + [0] * (33 - len(answer))


def test_convert_takes_a_tensor_scale_and_goes_both_ways(convcheck):
    there = converted(convcheck, "--to nvfp4 --tensor-scale 0.5", 12, -5, 1, size=16)
    assert there == [0x48, 7, 12, 1] + [0] * 13
    back = converted(
        convcheck, "--from nvfp4 --to f16 --tensor-scale 0.5", *map(hex, there), size=17
    )
    assert back == [0x4A00, 0xC400, 0x3C00] + [0] * 13
    short = convcheck("convert", "--to", "mxfp4", stdin="1 2 3")
    assert short.returncode == 2
    assert "a block of 32 values, but 3 were given" in short.stderr


@pytest.mark.parametrize("name", ELEMENTS)
def test_convert_agrees_with_gfloat(convcheck, name):
    gfloat = pytest.importorskip("gfloat", reason="NOT RUN, no gfloat")
    numpy = pytest.importorskip("numpy")
    formats = importlib.import_module("gfloat.formats")
    info = getattr(formats, f"format_info_{name.replace('mxfp4', 'mxfp4_e2m1')}")
    draw = random.Random(7)
    blocks = []
    for top in range(255):
        low_bits = draw.choice([0, 15, 19, 21])
        blocks.append(
            [
                draw.getrandbits(1) << 31
                | max(top - draw.randrange(draw.choice([3, 8, 32])), 0) << 23
                | draw.getrandbits(23) >> low_bits << low_bits
                for _ in range(32)
            ]
        )
    text = "\n".join(" ".join(map(hex, words)) for words in blocks)
    lines = convcheck("convert", "--to", name, "--bits", stdin=text).stdout.splitlines()
    for words, line in zip(blocks, lines, strict=True):
        values = numpy.array(struct.unpack("32f", struct.pack("32I", *words)))
        scale = gfloat.compute_scale_amax(info.etype.emax, values)
        theirs = list(gfloat.encode_block(info, scale, values / scale))
        assert [int(word, 16) for word in line.split()] == theirs


def test_the_twins_are_diagnosed_and_the_rest_of_the_catalogue_passes(convcheck, device):
    run = Run(convcheck, [], "--filter", "blocks/*", "--device", device)
    assert run.code == 0, run.text
    expected = {
        "amax-in-bf16": ["amax_rounding"],
        "zero-block-wraps": ["zero_block"],
        "max-drops-nan": ["nan"],
    } | ({} if device == "cpu" else {"unwritten-padding": ["scale_padding"]})
    assert expected == {
        row["case"].rpartition("/")[2]: [kind for kind, _ in diagnosed(row)]
        for row in run.rows
        if row["status"] != "pass"
    }
    # The elements are right under the wrong scale, so only the scale is reported.
    findings = run["blocks/f32-mxfp8_e4m3/amax-in-bf16"]["findings"]
    assert (findings[0]["want"], findings[0]["got"]) == (["0x77"], ["0x78"])
    assert not any(finding.get("lanes") for finding in findings)
    assert device == "cpu" or min(row["inputs"] for row in run.rows) > 2**26


def test_sound_bodies_pass_in_both_directions(convcheck, device):
    cases = [
        block(name, f"{name}>f32", f"from_mx<{element}, f32>(src, block_scale, dst);")
        for name, element in ELEMENTS.items()
    ]
    cases += [
        block(
            "to-f16",
            "mxfp4>f16",
            "from_mx<e2m1, f16>(src, block_scale, dst);",
            saturation="finite",
        ),
        block(
            "dense",
            "mxfp6_e2m3>f32",
            "unsigned spread[8] = {};"
            "for (int bit = 0; bit < 192; ++bit)"
            "  spread[bit / 24] |= (src[bit / 32] >> bit % 32 & 1) << (bit / 6 % 4 * 8 + bit % 6);"
            "from_mx<e2m3, f32>(spread, block_scale, dst);",
            element_bits=6,
        ),
    ]
    cases += [
        block(
            rule,
            "f32>nvfp4",
            f"block_scale = to_nvfp4<f32, Nv::{rule}>(src, scale, dst);",
            scale_rule=rule,
            tensor_scales=0.3,
        )
        for rule in ("reciprocal", "multiply", "folded")
    ]
    run = Run(convcheck, cases, "--device", device)
    assert set(run.outcomes().values()) == {"pass"}, run.text
    assert (run["mxfp4"]["coverage"], run["folded"]["coverage"]) == ("exhaustive", "sampled")


def test_each_fault_is_found_and_what_the_diagnosis_declares_passes(convcheck, device):
    nvfp4 = "block_scale = to_nvfp4<f32, Nv::reciprocal>(src, scale, dst);"
    swap = "for (int i = 0, m = 0x0f0f0f0f; i < 4; ++i)"
    swap += "dst[i] = (dst[i] & m) << 4 | (dst[i] >> 4 & m);"
    unscaled = "store<e2m1, 32>(dst, [&](int i) { return load<f32>(src, i); });"
    cases = [
        block("rule", "f32>mxfp4", "block_scale = to_mx<f32, e2m1, Mx::ceil>(src, dst);"),
        block("order", "f32>nvfp4", nvfp4, tensor_scales=0.3),
        block("ulps", "f32>nvfp4", nvfp4.replace("scale,", "scale * 1.000001f,"), tensor_scales=3),
        block(
            "nan",
            "f32>mxfp8_e4m3",
            "block_scale = to_mx<f32, e4m3, Mx::floor, Fault::max_drops_nan>(src, dst);",
        ),
        block("zeros", "f32>mxfp4", TO_FP4 + "if (amax_of<f32, 32>(src) == 0) block_scale = 127;"),
        block("round", "f32>mxfp4", TO_FP4, round="rna"),
        block(
            "far",
            "f32>nvfp4",
            nvfp4.replace("scale,", "scale * 1.0001f,"),
            approximate_ulps=16,
            tensor_scales=3,
        ),
        block("swap", "f32>mxfp4", TO_FP4 + swap),
        block("least", "f32>mxfp4", TO_FP4 + "if (block_scale == 0) " + unscaled),
        block("no-scale", "f32>mxfp4", "to_mx<f32, e2m1>(src, dst);"),
        block("clobber", "f32>mxfp4", TO_FP4 + "src[31] = 0;"),
        block("overrun", "f32>mxfp4", TO_FP4 + "(&dst[0])[5] = 0;"),
        block("back", "mxfp4>f32", "from_mx<e2m1, f32>(src, block_scale ? block_scale : 1, dst);"),
    ]
    run = Run(
        convcheck, cases, "--device", device, "--inputs", "quick", "--save-witnesses", "saved.json"
    )
    assert run.outcomes() == {each["id"]: "value" for each in cases} | {
        "clobber": "clobber",
        "overrun": "overrun",
    }
    assert diagnosed(run["rule"]) == [("scale_rule", '"scale_rule": "ceil"')]
    assert diagnosed(run["order"]) == [("scale_rule", '"scale_rule": "reciprocal"')]
    assert diagnosed(run["nan"]) == [("nan", '"nan": "element"')]
    assert diagnosed(run["swap"]) == [("lane_order", None)]
    assert "divides the elements by 2^0" in run["least"]["diagnosis"][0]["text"]
    assert run["back"]["findings"][0]["block_scale"] == "0x00"
    assert "not wholly written" in run["no-scale"]["findings"][0]["message"]
    assert convcheck("report", "ledger.json", "--format", "html").returncode == 0

    declared = [
        each | json.loads("{" + ", ".join(keys for _, keys in diagnosed(run[each["id"]])) + "}")
        for each in cases[:6]
    ]
    again = Run(convcheck, declared, "--device", device, "--inputs", "quick")
    assert set(again.outcomes().values()) == {"pass"}, again.text
    saved = Run(convcheck, [], "saved.json", "--device", device, "--inputs", "witnesses")
    assert saved.outcomes() == {f"{name}/witnesses": kind for name, kind in run.outcomes().items()}


def test_the_sweep_tries_a_16_bit_value_under_every_scale(convcheck, device):
    # bf16 0x2345 is so far below the scale 2^73 that no directed block has the two together.
    rare = "for (int i = 0; i < 32; ++i) if (block_scale == 200 && src[i] == 0x23450000) "
    cases = [
        block("value", "f32>mxfp4", TO_FP4 + rare + "dst[i / 8] ^= 1u << i % 8 * 4;"),
        block("clobber", "f32>mxfp4", TO_FP4 + rare + "src[i] = 0;"),
        block("overrun", "f32>mxfp4", TO_FP4 + rare + "(&dst[0])[6] = 0;"),
    ]
    assert Run(convcheck, cases, "--device", device, "--inputs", "quick").code == 0
    run = Run(convcheck, cases, "--device", device, "--inputs", "exhaustive")
    assert run.outcomes() == {each["id"]: each["id"] for each in cases}
    finding = run["value"]["findings"][0]
    assert finding["in"][finding["lanes"][0]] == "0x23450000"


def test_a_fault_that_only_the_sweep_sees_is_the_checkers(convcheck):
    once = "static int calls = 0; if (++calls == 1000000) dst[0] ^= 8;"
    cases = [block("once", "f32>mxfp4", TO_FP4 + once)]
    run = Run(convcheck, cases, "--device", "cpu", "--inputs", "exhaustive", "--jobs", 1)
    assert run.outcomes() == {"once": "checker"}


def test_python_functions_have_their_scales_and_padding_checked(convcheck):
    def function(name, tiles, **keys):
        subject = {
            "python": f"{SUBJECTS}/block_functions.py:{name}",
            "array": "numpy",
            "rows": tiles,
        }
        layout = {"scale_layout": "128x4"} if tiles else {}
        return {"id": name, "from": "f32", "to": "mxfp4", "subject": subject} | layout | keys

    cases = [
        function("pads_with_nan", True),
        function("pads_with_nan", True, id="any-padding", scale_padding="any"),
        function("does_not_tile", True, scale_padding="any"),
        function("spoils_an_odd_tail", False),
        function("returns_no_scales", False),
    ]
    example = ROOT / "examples" / "blocks" / "numpy.json"
    run = Run(convcheck, cases, example, "--device", "cpu", "--python", sys.executable)
    assert run.outcomes() == {
        "numpy/mxfp4": "pass",
        "numpy/mxfp4/tiled": "pass",
        "pads_with_nan": "padding",
        "any-padding": "pass",
        "does_not_tile": "value",
        "spoils_an_odd_tail": "value",
        "returns_no_scales": "result_type",
    }
    assert (
        "length 32, element 31, in block 0" in run["spoils_an_odd_tail"]["findings"][0]["message"]
    )


def test_a_python_function_reads_tiled_scales(convcheck):
    pytest.importorskip("ml_dtypes", reason="NOT RUN, no ml_dtypes")
    subject = {
        "python": f"{SUBJECTS}/block_functions.py:from_tiled_mxfp4",
        "array": "numpy",
        "rows": True,
    }
    cases = [
        {"id": "back", "from": "mxfp4", "to": "f32", "scale_layout": "128x4", "subject": subject}
    ]
    run = Run(convcheck, cases, "--device", "cpu", "--python", sys.executable)
    assert run.outcomes() == {"back": "pass"}, run.text


def test_kernels_with_row_major_scales(convcheck, gpu):
    def kernel(name, pair="f32>mxfp8_e4m3", args="src dst block_scales n/32", **keys):
        subject = {
            "kernel": name,
            "source": str(SUBJECTS / "block_kernels.cu"),
            "args": args.split(),
        }
        return case(name, pair, "", **keys) | {"subject": subject, "on": ["cuda"]}

    cases = [
        kernel("quantise", "bf16>nvfp4", "src dst block_scales scale n/16", scale_rule="folded"),
        kernel("dequantise", "mxfp4>f32", "src block_scales dst n/32"),
        kernel("writes_a_scale_too_many"),
        kernel("wrong_far_in"),
    ]
    run = Run(convcheck, cases, "--device", gpu)
    assert run.outcomes() == {
        "quantise": "pass",
        "dequantise": "pass",
        "writes_a_scale_too_many": "overrun",
        "wrong_far_in": "value",
    }, run.text
    assert run["wrong_far_in"]["mismatches"] == 32


def test_a_block_case_with_no_subject_is_unverified(convcheck):
    run = Run(convcheck, [{"id": "a", "from": "f32", "to": "mxfp4"}], "--device", "cpu")
    assert (run.code, run.outcomes()) == (3, {"a": "no_subject"})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"from": "f64"}, "use f32, f16 or bf16"),
        ({"to": "mxfp44"}, "mxfp4"),
        ({"to": "e4m3", "scale_rule": "ceil"}, "is for block formats"),
        ({"lanes": 8}, "is not for block formats"),
        ({"round": "rs"}, "is not a rounding"),
        ({"scale_rule": "folded"}, "is not a scale rule"),
        ({"approximate_ulps": 2}, "this scale rule is exact"),
        ({"tensor_scales": 2}, "has no tensor scale"),
        ({"to": "nvfp4", "tensor_scales": 0}, "from 2^-100 to 2^100"),
        ({"scale_layout": "128x4"}, "only a kernel or a Python function"),
        ({"to": "mxfp4", "nan": "element"}, "only a quantiser to fp8"),
        ({"witnesses": {"in": 2 - 2**-9, "block_scale": "0x78"}}, "the oracle gives 0x77"),
        ({"witnesses": {"in": 1, "out": 1}}, "the oracle gives 0x78 (256)"),
        ({"subject": {"kernel": "k", "source": "k.cu"}, "on": "cuda"}, 'lacks "block_scales"'),
    ],
)
def test_a_case_that_cannot_be_meant_is_refused(convcheck, keys, cause):
    cases = [block("a", "f32>mxfp8_e4m3", TO_E4M3) | keys]
    result = convcheck("list", convcheck.write("cases.json", {"cases": cases}))
    assert result.returncode == 2
    assert cause in result.stderr
