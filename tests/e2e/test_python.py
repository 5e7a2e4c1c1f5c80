import json
import sys

import pytest
from conftest import ROOT
from python_cases import WIDEN, function, message, needs, run_python
from running import Run


def test_sound_functions_pass_and_their_versions_are_recorded(convcheck):
    import numpy

    stochastic = {"round": "rs", "rbits": {"bits": 16}, "domain": "finite"}
    cases = [
        function("sound"),
        function("sound", case_id="rows", rows=True),
        function("sound", case_id="lanes", keys={"lanes": 3}),
        function("reports_its_source"),
        function("stochastic_bf16", "f32>bf16", stochastic),
        function("i16_to_i4", "i16>i4"),
        function("dequantise", "u8>f16", {"zero_point": True}),
        function("scaled", keys={"scale": {"op": "multiply", "values": [0.3, 7]}}),
        function("wrong_in_tails", multiple_of=8),
        function("ignores_strides", contiguous=True),
        function("needs_alignment", align=16),
        function("fails_when_empty", min_length=1),
    ]
    run = run_python(convcheck, cases)
    assert set(run.outcomes().values()) == {"pass"}, run.text
    assert {row["device"] for row in run.rows} == {"cpu"}
    assert run["sound"]["frameworks"]["numpy"] == numpy.__version__
    assert len(run.ledger["cases"][0]["sources"]) == 1


def test_the_gate_sees_an_edit_to_a_module_that_the_function_imports(convcheck):
    modules = {
        "casts.py": "\ufeffimport os, one as first\nfrom pack import (  # f\n    two,\n    f)\n",
        "one.py": "if True: import \\\r\n  three",
        "three.py": "",
        "pack/__init__.py": "from .four import f",
        "pack/two.py": "",
        "pack/four.py": WIDEN,
    }
    for name, text in (modules | {"unused.py": ""}).items():
        convcheck.write(f"lib/{name}", text)
    run = run_python(convcheck, [function("f", "f16>f32", file="lib/casts.py")], "--device", "cpu")
    assert set(run.ledger["cases"][0]["sources"]) == {f"lib/{name}" for name in modules}
    assert convcheck("gate", "ledger.json", "--cases", "cases.json").returncode == 0
    convcheck.write("lib/pack/four.py", WIDEN.replace("x.astype", "(-x).astype"))
    assert convcheck("gate", "ledger.json", "--cases", "cases.json").returncode == 3


def test_each_fault_is_found_and_placed(convcheck):
    expected = {
        "one_wrong_value": ("value", "element"),
        "wrong_in_tails": ("value", "length 1, element 0"),
        "wrong_for_infinity_in_tails": ("value", "length "),
        "ignores_strides": ("value", "src stride"),
        "needs_alignment": ("value", "src byte offset"),
        "fails_when_empty": ("crash", "length 0: ValueError"),
        "changes_its_input": ("clobber", "flipped"),
        "hides_a_changed_input": ("clobber", "flipped"),
        "reports_a_changed_source": ("clobber", "flipped"),
        "writes_past_its_input": ("overrun", "past the end of src"),
        "wrong_dtype": ("result_type", "dtype float32, not float64"),
        "wrong_shape": ("result_type", "has shape"),
        "no_array": ("result_type", "NoneType"),
        "raises": ("crash", 'raise ValueError("no such cast")'),
        "exits": ("crash", "SystemExit"),
        "dies": ("crash", "Python died of signal 6"),
        "absent": ("build", "absent"),
    }
    cases = [function(name) for name in expected]
    cases.append(function("ignores_strides", case_id="rows", rows=True))
    cases.append(
        function("ignores_its_scale", keys={"scale": {"op": "multiply", "values": [1, 7]}})
    )
    cases.append(function("wrong_past_a_length", "i8>i16", large=20_000_001))
    expected["rows"] = ("value", "shape 2 x")
    expected["ignores_its_scale"] = ("value", "element")
    expected["wrong_past_a_length"] = ("value", "element 20000000")
    run = run_python(convcheck, [*cases, function("sound")])
    assert run.outcomes() == {"sound": "pass"} | {
        name: kind for name, (kind, _) in expected.items()
    }
    for name, (_, text) in expected.items():
        assert text in message(run, name), name
    assert run["fails_when_empty"]["inputs"] == run["sound"]["inputs"]


def test_a_sweep_counts_every_combination_and_finds_the_one(convcheck):
    names = ["i8_to_i16", "i8_to_i16_but_for_a_triple"]
    cases = [function(name, "i8>i16", {"lanes": 3}) for name in names]
    cases.append(
        function(names[0], "i8>i16", {"lanes": 3, "domain": {"min": 0}}, "domain", multiple_of=7)
    )
    run = run_python(convcheck, cases, "--inputs", "exhaustive")
    assert run.outcomes() == {names[0]: "pass", names[1]: "value", "domain": "pass"}, run.text
    assert [run[name]["inputs"] for name in [*names, "domain"]] == [2**24, 2**24, 2**21]
    assert run[names[1]]["mismatches"] == 1
    assert run[names[1]]["findings"][0]["in"] == ["0x11", "0xa3", "0x3a"]


def test_a_function_that_hangs_costs_no_other_row(convcheck):
    cases = [
        function(name, "i8>i16", {"witnesses": [{"in": 1}]}) for name in ["hangs", "i8_to_i16"]
    ]
    run = run_python(convcheck, cases, "--inputs", "witnesses", "--timeout", 5)
    assert run.outcomes() == {"hangs": "timeout", "i8_to_i16": "pass"}


def test_a_missing_framework_is_unverified_and_any_other_import_fails(convcheck):
    files = {
        "no_tilus": "raise ModuleNotFoundError('no tilus', name='tilus')",
        "no_helper": "import no_such_helper",
        "syntax": "def f(x:",
        "saved_on_windows": "\ufeff" + WIDEN.replace("\n", "\r\n"),
    }
    for name, text in files.items():
        convcheck.write(f"{name}.py", text)
    run = run_python(
        convcheck,
        [function("f", "f16>f32", case_id=name, file=f"{name}.py") for name in [*files, "absent"]],
    )
    assert run.outcomes() == {
        "no_tilus": "no_framework",
        "no_helper": "build",
        "syntax": "build",
        "saved_on_windows": "pass",
        "absent": "build",
    }


def test_an_interpreter_without_the_framework_verifies_nothing(convcheck):
    bare = convcheck.write("bare", f'#!/bin/sh\nexec {sys.executable} -S -E "$@"\n')
    bare.chmod(0o755)
    for python in [bare, "no-such-python", "false"]:
        run = Run(convcheck, [function("sound")], "--python", python)
        assert (run.code, run.outcomes()) == (3, {"sound": "no_framework"})


def test_a_listed_case_loads_again_unchanged(convcheck):
    cases = [
        function("f", "f32>e2m1", {"lanes": 2}, rows=True, align=8, large=True),
        function("f", "e2m1>f32", case_id="packed", array="torch", contiguous=True),
        {
            "id": "k",
            "from": "f32",
            "to": "f16",
            "subject": {
                "kernel": "k",
                "source": "k.cu",
                "args": ["in", "out", "n/2", 0.5, ["rows", 1]],
            },
        },
    ]

    def listed(cases):
        again = json.loads(
            convcheck("list", "--json", convcheck.write("c.json", {"cases": cases})).stdout
        )
        return [{k: v for k, v in case.items() if k not in ("file", "line")} for case in again]

    first = listed(cases)
    assert [case["on"] for case in first] == [["cpu"], ["cuda"], ["cuda"]]
    assert listed(first) == first


def test_a_result_on_the_wrong_device_fails(convcheck, gpu):
    needs("torch")
    convcheck.write(
        "t.py",
        "def sound(x): return x.half()\ndef falls_back(x): return x.cpu().half()\n"
        "def faults(x): return x[(x != x).long() + 10**9].half()\n"
        "def clobbers(x): return x.half(), x.masked_fill(x == 10.227973, 0)\n",
    )
    names = {"falls_back": "result_type", "faults": "crash", "clobbers": "clobber", "sound": "pass"}
    run = run_python(
        convcheck, [function(name, "f32>f16", file="t.py", array="torch") for name in names]
    )
    assert run.outcomes() == names
    assert run["sound"]["inputs"] == 2**32


@pytest.mark.parametrize(
    ("name", "modules"),
    [
        ("numpy", ["ml_dtypes"]),
        ("torch", ["torch"]),
        ("jax", ["jax"]),
        ("cupy", ["cupy", "ml_dtypes"]),
        ("triton", ["torch", "triton"]),
    ],
)
def test_the_examples_convert_f32_to_f16(convcheck, request, name, modules):
    needs(*modules)
    if name in ("cupy", "triton"):
        request.getfixturevalue("gpu")
    run = run_python(
        convcheck,
        None,
        ROOT / "examples" / "frameworks",
        "--filter",
        f"{name}/f32-f16",
        "--inputs",
        "quick",
    )
    assert {row["status"] for row in run.rows if row.get("reason") != "no_device"} == {"pass"}, (
        run.text
    )
