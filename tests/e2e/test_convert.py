import ast
import re
import select
import shlex
import struct
import subprocess

import pytest
from conftest import BINARY, ROOT

F32_F16 = ["convert", "--from", "f32", "--to", "f16"]


def npy(descr, shape, data, fortran=False):
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


@pytest.mark.parametrize(
    ("arguments", "patterns"),
    [
        ("--from f64 --to f16 0.031265258789971995", "0x2801"),
        ("--from f64 --to f16 --via f32 0.031265258789971995", "0x2800"),
        ("--from f32 --to i32 --round rz --via f16 2049", "0x00000800"),
        ("--from f32 --to f32 --via f16/rp,e4m3/rn/finite 1e9", "0x43e00000"),
        ("--from f32 --to f16 -0 1 -inf -1e5 -.5 2", "0x8000 0x3c00 0xfc00 0xfc00 0xb800 0x4000"),
        ("-inf --from f32 --to f16 1 -- -2", "0xfc00 0x3c00 0xc000"),
        ("--from Float32 --to float8_e4m3fn 465", "0x7f"),
        ("--from f32 --to e4m3 --saturation satfinite 465", "0x7e"),
        ("--from f32 --to e4m3_bias7_ieee 465", "0x78"),
        ("--from f32 --to tf32 --round rna 0x3f801000", "0x3f802000"),
        ("--from f32 --to i8 --round rz 300", "0x7f"),
        ("--from i32 --to i8 300", "0x2c"),
        ("--from f32 --to f16 --round rp --ftz 0x00000001", "0x0000"),
        ("--from f32 --to f16 --relu -1", "0x0000"),
        ("--from f32 --to f32 --round rm --integral 2.5", "0x40000000"),
        ("--from f32 --to e2m1 --round rs --rbits 2 4.5 2 4.5 3", "0x6 0x7"),
        ("--from f32 --to e2m1 --round rs 4.5 0xbfffffff 4.5 0xc0000000", "0x6 0x7"),
        ("--ptx cvt.rn.f16x2.f32 1 -2", "0x3c00c000"),
        ("--ptx cvt.rn.f16x2.e4m3x2 0x38c0", "0x3c00c000"),
        ("--ptx cvt.rzi.u8.f64 nan", "0x80"),
        ("--ptx cvt.pack.sat.u8.s32.b32 300 -1 0xabcd", "0xabcdff00"),
        ("--ptx cvt.rs.bf16x2.f32 {0x3f808000, 0x3f808000}, 0x80007fff", "0x3f813f80"),
    ],
)
def test_bits(convcheck, arguments, patterns):
    result = convcheck("convert", "--bits", *arguments.split())
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == patterns.split()


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        ("f32 f16 2049", "between 2048 (0x6800) and 2050 (0x6801), on the tie at 2049"),
        ("f32 f16 2049", "rn: a tie goes to the even neighbour"),
        ("f32 f16 -2049.5", "between -2050 (0xe801) and -2048 (0xe800), below the tie at -2049"),
        ("f32 f16 2049.25 --integral", "integral: first rounded to 2049"),
        ("f32 f16 1.5", "  exact"),
        ("f32 f16 65520", "and 65536 (out of range), on the tie at 65520"),
        ("f32 f16 1e9 --round rz", "saturation none gives the largest finite value"),
        ("f32 e4m3 inf", "gives NaN, as e4m3 has no infinity"),
        ("f32 e8m0 -3", "between 2 (0x80) and 4 (0x81), on the tie at 3"),
        ("f32 e8m0 0", "e8m0 has no zero"),
        ("f32 e2m1 nan", "e2m1 has no NaN"),
        ("f32 u8 -1 --round rz", "saturation finite clamps"),
        ("i32 i8 300", "saturation none keeps the low bits"),
        ("u64 f32 18446744073709551615", "above the tie at 18446743523953737728"),
        ("f32 f32 2 --saturation unit", "clamps to [+0, 1]"),
        ("f32 f16 1e-40 --ftz", "a subnormal input counts as zero"),
        ("f64 f32 1e-40 --ftz", "a subnormal result becomes zero"),
        ("f32 e2m1 4.5 3 --round rs --rbits 2", "the dropped 0.25 and the random 0.75"),
    ],
)
def test_explanation(convcheck, arguments, note):
    source, target, *rest = arguments.split()
    assert note in convcheck("convert", "--from", source, "--to", target, *rest).stdout


def test_ptx_explanation_goes_lane_by_lane(convcheck):
    text = convcheck("convert", "--ptx", "cvt.rn.f16x2.e2m1x2", "0x2f").stdout
    assert "lane 1: 1 (e2m1 0x2) -> 1 (f16 0x3c00)" in text
    assert "lane 0: -6 (e2m1 0xf) -> -6 (f16 0xc600)" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("1", "--from FORMAT"),
        ("--from f33 --to f16 1", 'unknown format "f33"'),
        ("--from f32 --to f16 --round nearest 1", 'unknown round "nearest"'),
        ("--from f32 --to i32 1", "--round has no default"),
        ("--from i32 --to i8 --saturation unit 1", 'use "finite"'),
        ("--from f32 --to f16 --rbits 8 1", "only for --round rs"),
        ("--from f32 --to f16 --round rs 1", "a value and its random bits"),
        ("--from f32 --to f16 --via f32,f32,f32,f32 1", "at most 3"),
        ("--from f32 --to f16 --via bf16/rs 1", "only the last step"),
        ("--from f32 --to f16 --bitz 1", "unknown option --bitz"),
        ("--from f32 --to f16 1 1,5", '"1,5" is not a value'),
        ("--from f16 --to f32 1e9", "overflows f16"),
        ("--ptx cvt.rn.f16x2.f32 1", "2 source operands"),
        ("--ptx cvt.rn.f16x2.e4m3x2 1", "not a bit pattern"),
        ("--ptx cvt.rn.f16.f32 --round rz 1", "excludes"),
        ("--from f32 --to f16 --input a", "--output"),
    ],
)
def test_bad_usage_prints_no_result(convcheck, arguments, cause):
    result = convcheck("convert", *arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_lines_as_people_save_them(convcheck):
    text = "\ufeff1\r\n\r\n# a note\r\n  0X40000000\t# two\r\n-INF"
    assert convcheck(*F32_F16, "--bits", stdin=text).stdout == "0x3c00\n0x4000\n0xfc00\n"


def test_lines_that_straddle_reads(convcheck):
    text = "".join(f"{code:#x}\n" for code in range(1 << 16))
    result = convcheck("convert", "--from", "u16", "--to", "u16", "--bits", stdin=text)
    assert [int(line, 16) for line in result.stdout.split()] == list(range(1 << 16))


@pytest.mark.parametrize("bad", ["one", "1 2", "1" * (2 << 20)], ids=["word", "two", "long"])
def test_a_bad_line_is_named_and_earlier_answers_are_kept(convcheck, bad):
    result = convcheck(*F32_F16, "--bits", stdin=f"1\n\n{bad}\n2\n")
    assert (result.returncode, result.stdout) == (2, "0x3c00\n")
    assert result.stderr.startswith("<stdin>:3: error: ")


def test_a_coprocess_is_answered_line_by_line():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([BINARY, *F32_F16, "--bits"], **pipes) as process:
        for line, answer in [(b"1\n", b"0x3c00\n"), (b"2\n", b"0x4000\n")]:
            process.stdin.write(line)
            assert select.select([process.stdout], [], [], 30)[0]
            assert process.stdout.readline() == answer


def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        assert subprocess.run([BINARY, *F32_F16, "1"], stdout=full, check=False).returncode == 2


def test_raw_arrays_through_pipes():
    values = [i / 7 for i in range(-2500, 2501)]
    data = struct.pack(f"<{len(values)}d", *values)
    command = [BINARY, "convert", "--from", "f64", "--to", "f16", "--input", "-", "--output", "-"]
    result = subprocess.run(command, input=data, capture_output=True, check=True)
    assert result.stdout == struct.pack(f"<{len(values)}e", *values)


@pytest.mark.parametrize(
    ("source", "target", "given", "wanted"),
    [
        ("f32", "f16", ("<f4", struct.pack("<2f", 1, -2)), ("<f2", struct.pack("<2e", 1, -2))),
        ("bf16", "e4m3", ("<V2", b"\x80\x3f\x00\xc0"), ("|u1", b"\x38\xc0")),
        ("e5m2", "e4m3", ("<f1", b"\x3c\xc0"), ("|u1", b"\x38\xc0")),
        ("e4m3", "e5m2", ("<V1", b"\x38\xc0"), ("|u1", b"\x3c\xc0")),
        ("u4", "u8", ("<V1", b"\x01\x0f"), ("|u1", b"\x01\x0f")),
        ("i4", "i16", ("|i1", b"\xfd\x0d"), ("<i2", struct.pack("<2h", -3, -3))),
        ("f16", "tf32", ("<u2", struct.pack("<2e", 1, 3)), ("<f4", struct.pack("<2f", 1, 3))),
        ("tf32", "e2m1", ("<f4", struct.pack("<2f", 1, -6)), ("|u1", b"\x02\x0f")),
    ],
)
def test_npy_keeps_its_shape_and_order(convcheck, source, target, given, wanted):
    (convcheck.folder / "a.npy").write_bytes(npy(given[0], (1, 2), given[1], fortran=True))
    files = ["--input", "a.npy", "--output", "b.npy"]
    assert convcheck("convert", "--from", source, "--to", target, *files).returncode == 0
    content = (convcheck.folder / "b.npy").read_bytes()
    data_at = 10 + struct.unpack("<H", content[8:10])[0]
    header = ast.literal_eval(content[10:data_at].decode())
    assert header == {"descr": wanted[0], "fortran_order": True, "shape": (1, 2)}
    assert (content[:8], data_at % 64, content[data_at:]) == (b"\x93NUMPY\x01\x00", 0, wanted[1])


def test_an_array_takes_its_random_bits_from_a_second_array(convcheck):
    (convcheck.folder / "a").write_bytes(struct.pack("<f", 4.5) * 4100)
    (convcheck.folder / "r").write_bytes(struct.pack("<5I", 0, 1, 2, 3, 0) * 820)
    command = shlex.split("convert --from f32 --to e2m1 --round rs --rbits 2 --input a --output b")
    assert "--random" in convcheck(*command).stderr
    assert convcheck(*command, "--random", "r").returncode == 0
    assert (convcheck.folder / "b").read_bytes() == bytes([6, 6, 6, 7, 6]) * 820
    (convcheck.folder / "r").write_bytes(bytes(4))
    assert "expected 4100 random words" in convcheck(*command, "--random", "r").stderr


@pytest.mark.parametrize(
    ("source", "name", "content", "cause"),
    [
        ("f32", "a.bin", bytes(5), "not a whole number"),
        ("e2m1", "a.bin", b"\x01\x10", "element 1 is 0x10"),
        ("tf32", "a.bin", struct.pack("<f", 0.1), "not a pattern of tf32"),
        ("f32", "a.npy", bytes(16), "not a .npy file"),
        ("f32", "a.npy", npy("<f4", (1,), bytes(4))[:30], "cut short"),
        ("f32", "a.npy", npy("<f4", (2,), bytes(4)), "does not match"),
        ("f32", "a.npy", npy("<f4", (1 << 62, 4), b""), "does not match"),
        ("f32", "a.npy", npy("<f8", (1,), bytes(8)), 'dtype is "<f8"'),
        ("f32", "a.npy", npy(">f4", (1,), bytes(4)), 'dtype is ">f4"'),
        ("bf16", "a.npy", npy("<f2", (1,), bytes(2)), 'dtype is "<f2"'),
        ("f16", "a.npy", npy("<V2", (1,), bytes(2)), "as ml_dtypes saves bf16"),
        ("i16", "a.npy", npy("|V2", (1,), bytes(2)), "as ml_dtypes saves bf16"),
        ("e4m3", "a.npy", npy("<f1", (1,), bytes(1)), "as ml_dtypes saves e5m2"),
        ("e5m2", "a.npy", npy("<V1", (1,), bytes(1)), "but not e5m2"),
        ("u8", "a.npy", npy("<V1", (1,), bytes(1)), 'dtype is "<V1"'),
        ("f32", "a.npy", npy("<V4", (1,), bytes(4)), 'dtype is "<V4"'),
        ("f32", "a.npy", npy([("x", "<f4")], (1,), bytes(4)), "plain array"),
        ("f32", "a.npy", npy("<f4", (1,), bytes(4), fortran=1), "plain array"),
    ],
)
def test_a_bad_array_leaves_the_output_alone(convcheck, source, name, content, cause):
    (convcheck.folder / name).write_bytes(content)
    output = convcheck.write("b", "kept")
    result = convcheck("convert", "--from", source, "--to", "f16", "--input", name, "--output", "b")
    assert (result.returncode, output.read_text()) == (2, "kept")
    assert result.stderr.startswith(f"{name}: error: ")
    assert cause in result.stderr


def test_the_manual_shows_what_the_tool_prints(convcheck):
    manual = (ROOT / "docs" / "oracle.md").read_text()
    examples = re.findall(r"^\$ convcheck (.*)\n((?:[^$`].*\n)+)", manual, re.MULTILINE)
    assert len(examples) >= 3
    for command, output in examples:
        assert convcheck(*shlex.split(command)).stdout == output
