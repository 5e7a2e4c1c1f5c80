"""A fault of some toolchains is known by what it does, wherever it shows."""

import json

import pytest
from running import Run, case

# No directed input lies here, so only a sweep meets it.
RARE = 0x5A17C3E9


def widening(fault, known=None):
    keys = {"known_failure": known} if known else {}
    body = f"unsigned x = src[0]; dst[0] = x; {fault}"
    return [case("a", "u32>i32", body, saturation="none", **keys)]


def run(convcheck, device, fault, known=None, inputs="exhaustive"):
    return Run(convcheck, widening(fault, known), "--device", device, "--inputs", inputs)


def fault(at_one=7, at_rare=7):
    return f"if (x == 1) dst[0] = {at_one}; if (x == {RARE}) dst[0] = {at_rare};"


def pinned(row, **keys):
    return {
        "reason": "the compiler's",
        "count": {"quick": row["directed"]["mismatches"], "exhaustive": row["mismatches"]},
        "wrong_results": {part: row[part]["wrong_results"] for part in ("directed", "swept")},
    } | keys


def test_only_the_pinned_results_are_known(convcheck, device):
    known = pinned(run(convcheck, device, fault())["a"], optional=True)
    assert run(convcheck, device, fault(), known).code == 0
    for other, part in [(fault(at_one=8), "directed"), (fault(at_rare=8), "swept")]:
        changed = run(convcheck, device, other, known)
        assert changed.code == 1
        assert f"other wrong results among the {part} inputs" in changed.text


def test_unjudged_outputs_are_not_part_of_the_pin(convcheck):
    def digest(nan):
        body = f"dst[0] = (src[0] & 0x7fff) > 0x7f80 ? {nan} : (src[0] << 16) + (src[0] == 5);"
        row = Run(convcheck, [case("a", "bf16>f32", body)], "--device", "cpu")["a"]
        return row["digest"], row["directed"]["wrong_results"]

    one, other = digest("0x7fc00000"), digest("0x7fffffff")
    assert one[0] != other[0] and one[1] == other[1]


@pytest.mark.parametrize(("optional", "code"), [(True, 0), (False, 1)])
def test_a_pass_is_green_only_where_the_case_asks(convcheck, optional, code):
    done = run(convcheck, "cpu", "", {"reason": "the compiler's", "optional": optional}, "quick")
    assert done.code == code
    assert ("this toolchain does not have the known fault" in done.text) == optional


def test_another_kind_of_failure_is_not_excused(convcheck):
    known = {"reason": "the compiler's", "optional": True}
    assert run(convcheck, "cpu", "src[0] ^= x == 1;", known, "quick").code == 1


def test_each_of_several_optional_faults_is_known_and_no_mixture(convcheck):
    known = [{"reason": f"{n}", "optional": True, "count": {"quick": n}} for n in (1, 3)]
    codes = [
        Run(
            convcheck,
            [case("a", "u8>u16", f"dst[0] = src[0] + (src[0] < {n});", known_failure=known)],
            "--device",
            "cpu",
        ).code
        for n in (0, 1, 2, 3, 4)
    ]
    assert codes == [0, 0, 1, 0, 1]


def test_diff_and_the_baseline_show_it_coming_and_going(convcheck, gate):
    known = {"reason": "the compiler's", "optional": True}
    cases = widening("if (x == 1) dst[0] += FAULT;", known)
    cases[0]["on"] = "cpu"
    ledgers = []
    for amount in (0, 1):
        compiler = convcheck.write(f"c++{amount}", f'#!/bin/sh\nexec c++ -DFAULT={amount} "$@"\n')
        compiler.chmod(0o755)
        ledgers.append(Run(convcheck, cases, "--device", "cpu", env={"CXX": str(compiler)}).ledger)
        convcheck.write(f"{amount}.json", json.dumps(ledgers[-1]))
    right, wrong = ledgers
    assert "it passed in the baseline" in gate(1, wrong, baseline=[right])
    assert "Known failures of the baseline that now pass (1)" in gate(0, right, baseline=[wrong])
    assert "Fixed (1)" in convcheck("diff", "1.json", "0.json").stdout
    assert convcheck("diff", "0.json", "1.json").returncode == 1


def test_the_catalogues_toolchain_faults_are_pinned_and_its_twins_are_strict(convcheck):
    for one in json.loads(convcheck("list", "--json").stdout):
        is_planted = one["id"].startswith(("founding/", "stochastic/", "blocks/", "codegen/"))
        for known in one.get("known_failure", []):
            assert known.get("optional", False) != is_planted, one["id"]
            is_pinned = "wrong_results" in known and "count" in known
            assert is_planted or is_pinned or known["kind"] == "build", one["id"]
            assert not {"arch", "driver", "toolkit"} & set(known), one["id"]
