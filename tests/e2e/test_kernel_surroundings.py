"""Shared memory, very long arrays, unmapped memory, and the kinds of argument that kernels take."""

import json
from pathlib import Path

import pytest
from running import Run
from test_kernels import if_it_builds, message
from test_kernels import kernel as any_kernel

SOURCE = str(Path(__file__).parent / "subjects" / "kernel_surroundings.cu")
VIEW = [{"u8": True}, "src", {"struct": {"u32": [1, 5, 1]}}, {"i64": "n"}, {"f32": 1}]


def kernel(name, *more, **keys):
    return any_kernel(name, *more, source=SOURCE, **keys)


def test_what_surrounds_a_kernels_values(convcheck, gpu):
    wanted = [
        (kernel("by_table<whole>", "u8>f16"), "pass"),
        (kernel("by_table<by_threads_in_range>", "u8>f16"), "value"),
        (kernel("by_table<never>", "u8>f16"), "value"),
        (kernel("drops_a_long_end"), "value"),
        (kernel("narrow_offset<size_t>"), "value"),
        (kernel("narrow_offset<size_t>", case_id="never large", large=False), "pass"),
        (kernel("narrow_offset<int>"), "pass"),
        (kernel("reads_a_neighbour<0>"), "pass"),
        (kernel("reads_a_neighbour<1>"), "overread"),
        (kernel("reads_a_neighbour<-1>"), "overread"),
        (kernel("loads_whole_vectors"), "overread"),
        (kernel("loads_whole_vectors", case_id="aligned", align=16), "pass"),
    ]
    run = Run(convcheck, [each for each, _ in wanted], "--inputs", "quick")
    assert run.outcomes() == {each["id"]: outcome for each, outcome in wanted}, run.text
    assert f"element {2**31}" in message(run, "narrow_offset<size_t>")
    assert "before the start" in message(run, "reads_a_neighbour<-1>")
    assert run["reads_a_neighbour<0>"]["inputs"] == run["never large"]["inputs"] < 2**20


def test_structs_pointers_and_strides_in_bytes(convcheck, toolkit):
    def with_zero_point(name, argument="zero_point", **more):
        args = ["src", "dst", argument, "n"]
        return kernel(name, "u8>f16", {"zero_point": True}, args=args, **more)

    pitches = ["src", "dst", "cols", "src_stride_bytes", "dst_stride_bytes"]
    right = [
        *(with_zero_point(f"follows_zero_point<{t}>") for t in ("int", "unsigned char", "float")),
        with_zero_point("follows_zero_point<double>", {"pointer": {"f64": "zero_point"}}),
        with_zero_point("wide_zero_point"),
        kernel("takes_a_struct", args=[{"struct": VIEW}, "dst"]),
        kernel("takes_pitches", args=pitches, grid="rows"),
    ]
    misfits = [
        kernel("takes_a_struct", case_id="short", args=[{"struct": VIEW[:-1]}, "dst"]),
        kernel("takes_a_struct", case_id="none", args=["src", "dst"]),
    ]
    run = Run(convcheck, right + misfits, "--inputs", "quick")
    wanted = {each["id"]: if_it_builds() for each in right} | {"short": "build", "none": "build"}
    assert run.outcomes() == wanted, run.text
    assert "of 48 bytes, and this struct has 40" in message(run, "short")
    assert 'a struct is written as {"struct"' in message(run, "none")

    listed = json.loads(convcheck("list", "--json", convcheck.folder / "cases.json").stdout)
    again = [{k: v for k, v in each.items() if k not in ("file", "line")} for each in listed]
    relisted = json.loads(
        convcheck("list", "--json", convcheck.write("cases.json", {"cases": again})).stdout
    )
    assert relisted == listed


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ({"struct": ["n"]}, "this member has no type"),
        ({"struct": [{"i32": "src"}]}, "only a number has a type"),
        ({"struct": []}, "it has no members"),
        ({"struct": [{"int": 1}]}, '"int"'),
        ("src_stride_bytes/2", "only one of elements"),
    ],
)
def test_a_bad_argument_is_refused(convcheck, argument, complaint):
    bad = kernel("any", args=["src", "dst", "n", argument])
    result = convcheck("list", convcheck.write("c.json", {"cases": [bad]}))
    assert result.returncode == 2
    assert complaint in result.stderr
