"""Case files: what they expand to, how they are refused, and the schema that describes them."""

import json
import re
from pathlib import Path

import pytest
from commented_json import without_comments
from running import Run

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "cases" / "case.schema.json").read_text())
PLAIN = {"id": "a", "from": "f32", "to": "f16"}
STOCHASTIC = {"round": "rs", "rbits": {"bits": 13}}


def listed(convcheck, content):
    result = convcheck("list", "--json", convcheck.write("c.json", content))
    assert result.returncode == 0, result.stderr
    return [
        {k: v for k, v in c.items() if k not in ("file", "line")} for c in json.loads(result.stdout)
    ]


def refusal(convcheck, content):
    convcheck.write("c.json", content)
    result = convcheck("list", "c.json")
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


def test_an_error_gives_file_place_cause_and_fix(convcheck):
    text = '\ufeff{"cases": [\r\n /* "é" */ {"id": "é\\"", "from": "f32", "to": "f16", '
    text += '"round": "rnn"}]}'
    assert refusal(convcheck, text).splitlines() == [
        'c.json:2:63: error: unknown round "rnn" at /cases/0/round',
        '  help: did you mean "rn"?',
        '  note: in case "é\\""',
    ]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "c.json:1:1: error: not valid JSON"),
        ('{"cases": [{},]}', "remove the comma"),
        ('{"cases": [', "ends too soon"),
        ('{"cases": [0x3c00]}', "a bit pattern is a string"),
        ('{"cases": []}\0{', "1:14: error: not valid JSON: a NUL"),
        ('{"cases": [],\n "cases": []}', '2:2: error: duplicate key "cases"'),
        ('{"cases": [\n  -1.5e3]}', "2:3: error: expected an object, found a number at /cases/0"),
        ("[" * 100_000, "nested more than 64"),
        (json.dumps(PLAIN), 'put the cases in a list: {"cases"'),
        ('{"cases": []}', "no case"),
        (json.dumps({"cases": [PLAIN, PLAIN]}), 'duplicate id "a"'),
        (json.dumps({"cases": [PLAIN], "known_failures": {"b": {"reason": "r"}}}), 'no case "b"'),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_file_is_refused(convcheck, text, message):
    assert message in refusal(convcheck, text)


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"lane": 2}, 'did you mean "lanes"?'),
        ({"lanes": "2"}, "without quotes"),
        ({"lanes": 65}, "from 1 to 64"),
        ({"id": "a\nb"}, "one line"),
        ({"to": "i32"}, 'missing key "round"'),
        ({"to": "i32", "round": "rz", "saturation": "unit"}, 'use "finite"'),
        ({"to": {"exponent_bits": 4, "fraction_bits": 0}}, "need a fraction bit"),
        ({"via": ["f32"] * 4}, "at most 3"),
        ({"via": [{"to": "bf16", "round": "rs"}]}, "only the last step"),
        ({"ftz": True, "flush": "both"}, "keep one"),
        ({"round": "rs"}, 'missing key "rbits"'),
        ({"rbits": "ptx"}, "is for stochastic rounding"),
        ({"from": "f64", "round": "rs", "rbits": "ptx"}, "no cvt.rs converts f64 to f16"),
        ({"round": "rs", "rbits": "ptx", "rbits_slots": ["e"]}, 'use one of "a", "b"'),
        ({"lanes": 2, "dst_at": [0, 15]}, "lane 1 overlaps lane 0"),
        ({"src_at": [0, 32]}, '2 given, but "lanes" is 1'),
        ({"nan": "0x17fff"}, "too wide"),
        ({"nan": "quiet"}, "unknown NaN rule"),
        ({"domain": {"min": 1, "max": -1}}, "the domain is empty"),
        ({"from": "i8", "domain": {"min": 0.2, "max": 0.8}}, "some i8 must lie between"),
        ({"from": "u8", "domain": {"max": -0.5}}, "every u8 is above this"),
        ({"domain": {"max": "1x"}}, "is not a value"),
        ({"domain": {"max": "nan"}}, "NaN cannot bound"),
        ({"domain": "finite", "witnesses": [{"in": "inf"}]}, "outside the case's domain"),
        ({"witnesses": [{"in": 1e39}]}, "overflows f32"),
        ({"witnesses": [{"in": 65520, "out": 65504}]}, '"saturation": "finite"'),
        ({"witnesses": [{"in": "0x3f801000", "out": "0x3c01"}]}, '"round": "rna" or "round": "rp"'),
        (
            {"from": "f64", "witnesses": [{"in": 0.031265258789971995, "out": "0x2800"}]},
            '"via": ["f32"]',
        ),
        ({"lanes": 2, "witnesses": [{"in": [1, 2], "out": [1, 1]}]}, "in lane 1"),
        ({"to": "i8", "round": "rz", "witnesses": [{"in": "nan", "out": 0}]}, '"nan": "0x00"'),
        (STOCHASTIC | {"witnesses": [{"in": 1.0001, "out": 1}]}, "depends on the random bits"),
        (STOCHASTIC | {"witnesses": [{"in": 1.0001, "out": 1, "rbits": "0x1fff"}]}, "contradicts"),
        ({"on": []}, "run nowhere"),
        ({"arch": "hopper"}, "unknown architecture"),
        ({"known_failure": {"reason": " "}}, "reason is empty"),
        ({"known_failure": {"reason": "r", "count": 3}}, 'missing key "inputs"'),
        ({"known_failure": {"reason": "r", "kind": "checker"}}, "checker itself"),
        ({"known_failure": {"reason": "r", "driver": []}}, "empty list"),
        ({"subject": {}}, "subject is empty"),
        ({"subject": {"include": ["a.h"]}}, 'needs a "body"'),
        ({"subject": {"body": "", "ptx": "cvt.rn.f16.f32"}}, "one kind"),
        ({"subject": {"body": "", "include": ['a"\n#error']}}, "not a header's name"),
        ({"subject": {"emits": ["cvt("]}}, "not a regular expression"),
        ({"subject": {"emits": ["cvt"]}, "on": ["cpu"]}, "not built for cuda"),
        ({"subject": {"ptx": "cvt.f16.f32"}}, "use cvt.{rn,rz,rm,rp}[.ftz][.sat].f16.f32"),
        ({"subject": {"ptx": "cvt.rn.bf16.f32"}}, '"to" contradicts'),
        ({"subject": {"ptx": "cvt.rn.f16.f32"}, "round": "rz"}, '"round" contradicts'),
        ({"subject": {"ptx": "cvt.rn.f16x2.f32"}, "lanes": 1}, '"lanes" contradicts'),
        ({"subject": {"ptx": "cvt.rn.f16x2.f32"}, "arch": "sm_75"}, "needs sm_80"),
        ({"subject": {"ptx": "cvt.rn.f16.f32"}, "on": ["cpu"]}, "cannot run on cpu"),
        ({"matrix": {"x": []}}, "would drop the case"),
        ({"matrix": {"x": [1, 2]}}, "put each {name} of a matrix in the id"),
        ({"matrix": {"to": ["bf16"]}}, "both here and by the matrix"),
        ({"id": "{x.y}", "matrix": {"x": [{"z": 1}]}}, 'missing field "y"'),
        ({"matrix": {name: list(range(100)) for name in "abcdefghijkl"}}, "more than 200000 cases"),
        ({"matrix": {"x": list(range(9000))}, "witnesses": [{"in": 1}] * 9000}, "more than 2 GiB"),
        ({"matrix": {"n0": ["x"]} | {f"n{i + 1}": [f"{{n{i}}}" * 9] for i in range(30)}}, "1 MiB"),
        (
            {"matrix": {"n0": [1]} | {f"n{i + 1}": [[f"{{n{i}}}"] * 9] for i in range(30)}},
            "128 MiB",
        ),
        ({"lanes": 2.5}, "a whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_case_is_refused(convcheck, keys, message):
    error = refusal(convcheck, {"cases": [PLAIN | keys]})
    assert re.match(r"c\.json:1:\d+: error: .* at /cases/0", error)
    assert message in error


def test_an_oversized_file_is_refused(convcheck):
    with (convcheck.folder / "big.json").open("wb") as file:
        file.truncate(1 << 36)
    assert "larger than 64 MiB" in convcheck("list", "big.json").stderr
    assert "a device, not a file" in convcheck("list", "/dev/zero").stderr


def test_numbers_are_rounded_once_from_their_text(convcheck):
    values = ["-0", "1.00048828125000000000001", "1E0", '"0X3C00"', '"0x1.8P0"']
    witnesses = ",".join(f'{{"in": {value}}}' for value in values)
    (case,) = listed(
        convcheck,
        f'{{"cases": [{{"id": "a", "from": "HALF", "to": "F32", "witnesses": [{witnesses}]}}]}}',
    )
    assert [w["in"] for w in case["witnesses"]] == [
        ["0x8000"],
        ["0x3c01"],
        ["0x3c00"],
        ["0x3c00"],
        ["0x3e00"],
    ]


def test_defaults_and_matrix_expand(convcheck):
    cases = listed(
        convcheck,
        {
            "defaults": {
                "from": "f32",
                "round": "rz",
                "matrix": {"to": ["f16", "bf16"]},
                "subject": {"include": ["a.h"]},
            },
            "cases": [
                {
                    "id": "{to}/{n.name}",
                    "lanes": "{n.count}",
                    "matrix": {
                        "n": [{"name": "x2", "count": 2}],
                        "f": ["to_{to}"],
                        "round": ["rp"],
                    },
                    "subject": {"body": "if (1) {{f}(src, {other});}"},
                }
            ],
            "known_failures": {"bf16/x2": {"reason": "r", "count": 3, "inputs": "quick"}},
        },
    )
    assert [(c["id"], c["to"], c["round"], c["lanes"]) for c in cases] == [
        ("f16/x2", "f16", "rp", 2),
        ("bf16/x2", "bf16", "rp", 2),
    ]
    assert cases[0]["subject"] == {"body": "if (1) {to_f16(src, {other});}", "include": ["a.h"]}
    assert [c.get("known_failure") for c in cases] == [
        None,
        [{"reason": "r", "kind": "value", "count": {"quick": 3}}],
    ]


@pytest.mark.parametrize(
    "keys, expected",
    [
        ({}, {"round": "rn", "saturation": "none", "on": ["cpu", "cuda"], "nan": "any"}),
        ({"subject": {"body": ""}}, {"on": ["cuda"]}),
        ({"lanes": 4.0}, {"lanes": 4}),
        ({"to": "e2m1"}, {"saturation": "finite"}),
        ({"to": "i8", "round": "rz"}, {"saturation": "finite"}),
        ({"ftz": True}, {"flush": "inputs"}),
        ({"from": "f64", "to": "f32", "ftz": True}, {"flush": "results"}),
        ({"domain": "finite"}, {"domain": {"min": "0xff7fffff", "max": "0x7f7fffff"}}),
        ({"from": "i8", "domain": {"max": 5}}, {"domain": {"min": "0x80", "max": "0x05"}}),
        ({"to": {"exponent_bits": 5, "fraction_bits": 2}}, {"to": "e5m2"}),
        ({"to": "e2m3", "lanes": 2, "dst_at": [0, 8]}, {"dst_at": None}),
        ({"to": "e2m3", "lanes": 2, "dst_at": [0, 6]}, {"dst_at": [0, 6]}),
        ({"to": "tf32", "dst_at": [13]}, {"dst_at": None}),
        ({"lanes": 2, "witnesses": [{"in": 1}]}, {"witnesses": [{"in": ["0x3f800000"] * 2}]}),
        (
            {"round": "rs", "rbits": "ptx", "lanes": 2, "rbits_slots": ["b", "a"]},
            {"rbits_slots": None},
        ),
    ],
)
def test_what_a_case_leaves_out_has_its_default(convcheck, keys, expected):
    (case,) = listed(convcheck, {"cases": [PLAIN | keys]})
    assert {key: case.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("source", "stated", "codes"),
    [
        ("f32", (-2147483648, 2147483647), ("0xcf000000", "0x4effffff")),
        ("f32", (-0.1, 0.1), ("0xbdcccccc", "0x3dcccccc")),
        ("f32", (0.7, 0.9), ("0x3f333334", "0x3f666666")),
        ("f32", (1e-60, 1e60), ("0x00000001", "0x7f7fffff")),
        ("f32", ("-inf", "-0"), ("0xff800000", "0x80000000")),
        ("f32", (0.1, 0.1), ("0x3dcccccd", "0x3dcccccd")),
        ("f64", (-(2**63) - 1, 2**63 - 1), ("0xc3e0000000000000", "0x43dfffffffffffff")),
        ("e4m3", ("-inf", 1000), ("0xfe", "0x7e")),
        ("e8m0", (-1, 3), ("0x00", "0x80")),
        ("i8", (-1.5, 2.5), ("0xff", "0x02")),
        ("i8", (-1000, 1000), ("0x80", "0x7f")),
        ("u64", (-1, 2**64 - 2), ("0x0000000000000000", "0xfffffffffffffffe")),
    ],
)
def test_a_domains_bounds_round_inward(convcheck, source, stated, codes):
    domain = dict(zip(("min", "max"), stated, strict=True))
    (case,) = listed(convcheck, {"cases": [PLAIN | {"from": source, "domain": domain}]})
    assert tuple(case["domain"].values()) == codes


@pytest.mark.parametrize("named", [{"witnesses": [{"in": 0.1}]}, {"constants": [0.1]}])
def test_an_input_written_as_the_bound_stays_in_the_domain(convcheck, named):
    (case,) = listed(convcheck, {"cases": [PLAIN | {"domain": {"min": -0.1, "max": 0.1}} | named]})
    assert case["domain"] == {"min": "0xbdcccccc", "max": "0x3dcccccd"}


def test_a_folder_gives_each_case_file_once(convcheck):
    for name in ("dossier é/B.JSON", "dossier é/sub/c.json", "dossier é/.hidden/d.json"):
        convcheck.write(name, {"cases": [PLAIN | {"id": Path(name).stem}]})
    convcheck.write("dossier é/case.schema.json", SCHEMA)
    result = convcheck("list", "dossier é", "./dossier é/sub/c.json")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["B", "c"]


def test_listed_cases_load_again_and_fit_the_schema(convcheck, jsonschema):
    built_in = json.loads(convcheck("list", "--json").stdout)
    cases = [{k: v for k, v in case.items() if k not in ("file", "line")} for case in built_in]
    assert listed(convcheck, {"cases": cases}) == cases
    one_of_each_shape = {(*case, *case.get("subject", ())): case for case in cases}
    jsonschema.validate({"cases": list(one_of_each_shape.values())}, SCHEMA)


def test_the_projects_case_files_fit_the_schema(jsonschema):
    files = [*ROOT.glob("cases/**/*.json"), ROOT / "kernels" / "stock.json"]
    for file in files:
        if file.name != "case.schema.json":
            jsonschema.validate(without_comments(file.read_text()), SCHEMA)


def offered(convcheck, content):
    """The words that the loader lists when it meets one that is like none of them."""
    return set(
        re.findall(r'"([^"]+)"', re.search("use one of (.*)", refusal(convcheck, content))[1])
    )


ODD = {"?" * 9: 1}


@pytest.mark.parametrize(
    "definition, keys",
    [
        ("case", ODD),
        ("subject", {"subject": ODD}),
        ("described_format", {"to": ODD}),
        ("step_with_modes", {"via": [ODD]}),
        ("low_bits", {"round": "rs", "rbits": ODD}),
        ("range", {"domain": ODD}),
        ("scale", {"scale": ODD, "subject": {"body": ""}}),
        ("witness", {"witnesses": [ODD]}),
        ("known_failure", {"known_failure": ODD}),
        ("counts", {"known_failure": {"reason": "r", "count": ODD}}),
        ("counted_pattern", {"subject": {"emits": [ODD]}}),
    ],
)
def test_the_schema_has_the_loaders_keys(convcheck, jsonschema, definition, keys):
    content = {"cases": [PLAIN | keys]}
    words = offered(convcheck, content)
    if definition == "witness":
        words |= offered(convcheck, {"cases": [PLAIN | keys | {"to": "mxfp4"}]})
    assert words == set(SCHEMA["$defs"][definition]["properties"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(content, SCHEMA)


def test_the_schema_has_the_loaders_words(convcheck):
    assert offered(convcheck, ODD) == set(SCHEMA["properties"])
    words = {key: SCHEMA["$defs"][key] for key in ("round", "saturation", "flush")}
    for key, entry in (words | {"to": SCHEMA["$defs"]["format"]["anyOf"][0]}).items():
        assert offered(convcheck, {"cases": [PLAIN | {key: "?" * 9}]}) == set(entry["examples"])


def test_the_manuals_examples_load(convcheck):
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs" / "cases.md").read_text(), re.S)
    assert examples
    for example in examples:
        assert listed(convcheck, example)


def test_init_writes_cases_that_pass_and_never_overwrites_them(convcheck, jsonschema):
    assert convcheck("init", "mine").returncode == 0
    starter = convcheck.folder / "mine" / "cases.json"
    assert json.loads((starter.parent / "case.schema.json").read_text()) == SCHEMA
    jsonschema.validate(without_comments(starter.read_text()), SCHEMA)
    assert set(Run(convcheck, None, "mine", "--device", "cpu").outcomes().values()) == {"pass"}
    starter.write_text("edited")
    assert convcheck("init", "mine").returncode == 2
    assert starter.read_text() == "edited"


def entries(convcheck, *paths):
    """The ledger's record of the loaded cases. The shard leaves next to nothing to run."""
    run = Run(convcheck, None, *paths, "--device", "cpu", "--shard", "1/100000")
    return {
        case["id"]: {k: v for k, v in case.items() if k != "file"} for case in run.ledger["cases"]
    }


def test_built_in_cases_have_the_digests_of_a_checkout(convcheck):
    assert entries(convcheck) == entries(convcheck, ROOT / "cases")


def test_the_digest_follows_meaning_and_not_spelling(convcheck):
    same = [{}, {"from": "FLOAT", "round": "rn", "note": "n"}]
    other = [
        {"round": "rz"},
        {"nan": "ignore"},
        {"domain": "finite"},
        {"src_at": 0},
        {"relu": True},
        {"lanes": 2},
    ]
    other += [
        {"witnesses": [{"in": 1}]},
        {"constants": [1]},
        {"subject": {"body": "a"}},
        {"subject": {"body": "b"}},
    ]
    cases = [PLAIN | keys | {"id": str(i)} for i, keys in enumerate(same + other)]
    found = entries(convcheck, convcheck.write("c.json", {"cases": cases}))
    assert found["0"]["digest"] == found["1"]["digest"]
    assert len({entry["digest"] for entry in found.values()}) == 1 + len(other)


def test_stock_routines_follow_lanes_offsets_and_chains(convcheck, device):
    cases = [
        {
            "id": "straddle",
            "from": "i16",
            "to": "f16",
            "round": "rm",
            "lanes": 3,
            "src_at": [24, 0, 50],
            "dst_at": [20, 40, 1],
        },
        {
            "id": "chain",
            "from": "f64",
            "to": "u8",
            "round": "rp",
            "via": [{"to": "f32", "round": "rz"}, "f16"],
        },
        {"id": "odd", "from": "f32", "to": "f16", "round": "ro"},
    ]
    run = Run(convcheck, cases, "--device", device, "--inputs", "quick")
    assert run.outcomes() == {"straddle": "pass", "chain": "pass", "odd": "no_subject"}
    assert run["chain"]["subject"].count(", then ") == 2
