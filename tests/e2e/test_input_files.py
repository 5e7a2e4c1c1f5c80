"""Case files, policies and ledgers as editors, shells and other tools hand them over."""

import json
import os
import subprocess

import pytest
from conftest import BINARY, ROOT

LEDGER = (ROOT / "tests" / "fixtures" / "ledger-v1.json").read_bytes()
CASES = """{"cases": [
  {"id": "é", "from": "f32", "to": "f16", "round": "rz", "witnesses": [{"in": 1.5}]}
]}
"""
POLICY = """{"devices": [{"kind": "cpu", "architecture": "x86_64"}],
  "waivers": [{"cases": "*", "when": "no_device", "reason": "pas de GPU, déjà"}]}
"""


def saved(convcheck, content, name="f.json"):
    (convcheck.folder / name).write_bytes(content)
    return name


def in_upper_case(text):
    for word in ("f32", "f16", "rz", "cpu", "x86_64", "no_device"):
        text = text.replace(word, word.upper())
    return text


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "/* ü */" + text.replace("\n", " // why\n"),
        in_upper_case,
    ],
    ids=["bom", "crlf", "comments", "upper case"],
)
def test_the_way_a_file_is_saved_changes_nothing(convcheck, edit):
    cases = saved(convcheck, edit(CASES).encode(), "mes cas é.json")
    assert convcheck("list", cases).stdout.split() == ["é", "cpu,cuda", "f32", "->", "f16", "rz"]
    ledger = json.loads(LEDGER)
    for key, name in (("cases", "id"), ("results", "case")):
        ledger[key] = [each for each in ledger[key] if each[name].endswith("/correct")]
    policy = saved(convcheck, edit(POLICY).encode(), "ma règle.json")
    done = convcheck("gate", convcheck.write("l.json", ledger), "--policy", policy)
    assert (done.returncode, "pas de GPU, déjà" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    "content, advice",
    [
        (CASES.encode("latin-1"), "save the file as UTF-8"),
        (CASES.encode("utf-16"), "save the file as UTF-8"),
        (CASES.replace('"rz"', "“rz”").encode(), "straight quotes"),
        (b" \r\n", "the file is empty"),
        *[
            (CASES.replace("1.5", word).encode(), 'write "nan", "inf" or "-inf"')
            for word in ("NaN", "nan", "-Infinity", "inf")
        ],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_json_is_told_why(convcheck, content, advice):
    done = convcheck("list", saved(convcheck, content))
    assert (done.returncode, advice in done.stderr) == (2, True)


def test_a_path_that_is_not_utf8_gives_json_that_is(convcheck):
    name = saved(convcheck, CASES.encode(), os.fsdecode(b"\xe9.json"))
    assert json.loads(convcheck("list", "--json", name).stdout)[0]["file"] == "\ufffd.json"


def test_a_pipe_is_read_no_further_than_the_limit(convcheck):
    assert convcheck("list", "/dev/stdin", stdin=CASES).returncode == 0
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([BINARY, "list", "/dev/stdin"], **pipes) as reader:
        with pytest.raises(BrokenPipeError):
            for _ in range(66):
                reader.stdin.write(b" " * (1 << 20))
        assert b"larger than 64 MiB" in reader.stderr.read()
    assert reader.returncode == 2


def test_an_oversized_ledger_is_refused(convcheck):
    with (convcheck.folder / "big.json").open("wb") as file:
        file.truncate(1 << 36)
    assert "larger than 4096 MiB" in convcheck("report", "big.json").stderr
    assert "a device, not a file" in convcheck("report", "/dev/zero").stderr


@pytest.mark.parametrize("place", [b"AMD EPYC", b"half.cuh"], ids=["value", "key"])
@pytest.mark.parametrize("text", [b"\xe9", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf0\x9f", rb"\udc00"])
def test_a_ledger_that_is_not_utf8_is_refused(convcheck, place, text):
    done = convcheck("report", saved(convcheck, LEDGER.replace(place, text)), "--format", "junit")
    assert (done.returncode, done.stdout) == (2, "")
    line = LEDGER[: LEDGER.index(place)].count(b"\n") + 1
    assert done.stderr.startswith(f"f.json:{line}:") and "not UTF-8" in done.stderr


def test_a_ledger_takes_any_character_but_only_as_utf8(convcheck):
    ledger = LEDGER.replace(b"AMD EPYC", "é😀".encode() + rb"\ud83d\ude00")
    assert "é😀😀" in convcheck("report", saved(convcheck, ledger)).stdout
    assert (
        "UTF-16" in convcheck("report", saved(convcheck, ledger.decode().encode("utf-16"))).stderr
    )


@pytest.mark.parametrize(
    "number, shown",
    [
        (b"1.2841e4", "12,841 of"),
        (b"12841.0", "12,841 of"),
        (b"18446744073709551615", "18,446,744,073,709,551,615 tries of"),
        (b"18446744073709551616", "whole number"),
        (b"0.5", "whole number"),
        (b"1e-400", "whole number"),
        (b"0.00000000001e-2147483639", "whole number"),
    ],
)
def test_a_ledgers_counts_are_read_exactly(convcheck, number, shown):
    done = convcheck("report", saved(convcheck, LEDGER.replace(b"12841", number)))
    assert shown in done.stdout + done.stderr
