"""A known failure excuses only itself, and a count that 0.1.0 gave still holds."""

import pytest
from python_cases import function, run_python
from running import Run, case
from test_surroundings import FILE

NARROW = {"round": "rz", "domain": {"min": 1, "max": 1.125}}
ONLY_SWEPT = "src[0] == 0x3f834dd7"
TRUNCATE = "dst[0] = src[0] >> 16;"
STOPS = {
    "crash": "abort();",
    "timeout": "for (volatile int spin = 1; spin;) {}",
    "fp_state": "fesetround(FE_UPWARD);",
}


def known(each, **entry):
    return each | {"known_failure": {"reason": "known"} | entry}


def excused(run):
    return {row["case"]: row["known"] for row in run.rows}


def on_cpu(convcheck, cases, level, *more):
    return Run(convcheck, cases, "--device", "cpu", "--inputs", level, *more)


@pytest.mark.parametrize("kind", STOPS)
def test_a_stop_erases_no_finding_of_an_earlier_phase(convcheck, kind):
    def stopping(case_id, body, where):
        headers = {"include": ["stdlib.h", "fenv.h"]}
        stop = f"{body} if ({where}) {STOPS[kind]}"
        return known(case(case_id, "f32>bf16", stop, headers, **NARROW), kind=kind)

    cases = [
        stopping("right", TRUNCATE, ONLY_SWEPT),
        stopping("wrong, then in the sweep", "dst[0] = 42;", ONLY_SWEPT),
        stopping("wrong, then among the directed", "dst[0] = 42;", "src[0] == 0x3f800000"),
        stopping(
            "wrong early in the sweep", TRUNCATE + "dst[0] ^= src[0] == 0x3f7349d7;", ONLY_SWEPT
        )
        | {"domain": {"min": 0.75, "max": 1.125}},
    ]
    run = on_cpu(convcheck, cases, "exhaustive", "--timeout", 2)
    assert excused(run) == {each["id"]: each["id"] == "right" for each in cases}
    assert {run.outcomes()[each["id"]] for each in cases[1:]} == {f"{kind} value"}
    assert run["right"]["inputs"] > 0


def test_a_lasting_change_of_rounding_mode_hides_no_wrong_value(convcheck):
    body = "fesetround(FE_UPWARD); dst[0] = src[0] >> 16 ^ (src[0] == 0x3f800000);"
    changes = case("a", "f32>bf16", body, {"include": "fenv.h"}, **NARROW)
    run = on_cpu(convcheck, [known(changes, kind="fp_state")], "quick")
    assert (run.outcomes(), run.code) == ({"a": "fp_state value"}, 1)


def pair(case_id, extra="", domain=NARROW):
    """Two lanes, each wrong at one boundary."""
    body = (
        "auto f = [](unsigned x) { return x >> 16 ^ (x == 0x3f810000); };"
        f"dst[0] = f(src[0]) | f(src[1]) << 16; {extra}"
    )
    return case(case_id, "f32>bf16", body, lanes=2, **domain)


def test_a_sweeps_count_hides_no_directed_fault(convcheck):
    equal_lanes = "dst[0] ^= src[0] == src[1] && src[0] % 2 == 1;"
    clobbers = "src[0] ^= src[0] == 0x3f810000 || (src[0] == src[1] && src[0] % 2 == 1);"
    cases = [
        known(pair("alone"), count={"exhaustive": 2}),
        known(pair("equal lanes", equal_lanes), count={"exhaustive": 2}),
        pair("clobber", clobbers)
        | {
            "known_failure": [
                {"reason": "known"},
                {"reason": "known", "kind": "clobber", "count": {"exhaustive": 1}},
            ]
        },
    ]
    run = on_cpu(convcheck, cases, "exhaustive")
    assert excused(run) == {"alone": True, "equal lanes": False, "clobber": False}
    row = run["equal lanes"]
    assert row["swept"]["mismatches"] == 2 < row["directed"]["mismatches"]


def test_a_pin_is_checked_at_every_level_that_includes_it(convcheck):
    body = TRUNCATE + f"dst[0] ^= src[0] == 0x3f810000 || src[0] == 0x3f820000 || {ONLY_SWEPT};"
    wrong = case("", "f32>bf16", body, witnesses=[{"in": "0x3f810000"}], **NARROW)
    pins = {
        "right": {"witnesses": 1, "quick": 2, "exhaustive": 3},
        "witnesses": {"witnesses": 0, "quick": 2, "exhaustive": 3},
        "quick": {"quick": 1, "exhaustive": 3},
        "quick alone": {"quick": 1},
        "sweep alone": {"exhaustive": 3},
        "wrong sweep alone": {"exhaustive": 1000},
    }
    cases = [known(wrong | {"id": name}, count=count) for name, count in pins.items()]
    for level in ("quick", "exhaustive"):
        run = on_cpu(convcheck, cases, level)
        assert excused(run) == {name: name in ("right", "sweep alone") for name in pins}
    assert "2 value failures under --inputs quick, where it has 1" in run["quick"]["message"]


def test_witnesses_cannot_fail_more_often_than_all_inputs_do(convcheck):
    witnesses = [{"in": 1}, {"in": 1.0625}]
    gross = case("a", "f32>bf16", "dst[0] = 0;", witnesses=witnesses, **NARROW)
    assert on_cpu(convcheck, [known(gross, count={"quick": 1})], "witnesses").code == 1
    assert on_cpu(convcheck, [known(gross, count={"quick": 2})], "witnesses").code == 0


def test_faults_that_need_certain_random_bits_are_all_counted(convcheck):
    """A sweep gives each input one random word, and the directed inputs get the extreme ones."""
    body = (
        "unsigned r = rbits[0] & 0xffff; dst[0] = (src[0] + r) >> 16;"
        f"dst[0] ^= {ONLY_SWEPT} || (r == 0 && src[0] % 0x8000 == 0);"
    )
    keys = {"round": "rs", "rbits": {"bits": 16}, "domain": NARROW["domain"]}
    (row,) = on_cpu(convcheck, [case("a", "f32>bf16", body, **keys)], "exhaustive").rows
    assert row["mismatches"] >= sum(each["count"] for each in row["breakdown"]["classes"]) > 0


def test_counts_that_the_first_release_gave_still_hold(convcheck):
    """Each count is what convcheck 0.1.0 reported for the subject."""
    both = "dst[0] ^= src[0] & src[1] & 1;"
    equal = "dst[0] ^= src[0] == src[1];"
    carry = "dst[0] += (src[0] & 0xff) == 0xff ? 1 << 16 : 0;"
    cases = [
        known(pair("alone"), count={"quick": 17, "exhaustive": 2}),
        known(pair("both odd", both), count={"quick": 9301, "exhaustive": 2}),
        known(pair("equal", equal), count={"quick": 849, "exhaustive": 4}),
        known(pair("carry", carry), count={"quick": 279, "exhaustive": 4098}),
        known(function("zero_tail", "f32>f16", file=FILE), count={"quick": 309}),
        known(function("one_value", "f32>f16", file=FILE), count={"quick": 1}),
    ]
    assert set(excused(run_python(convcheck, cases, "--device", "cpu")).values()) == {True}
    assert set(excused(on_cpu(convcheck, cases[:4], "exhaustive")).values()) == {True}


def test_a_pin_hides_no_fault_of_surroundings(convcheck):
    both = function("one_value_and_finite_arrays", "f32>f16", file=FILE)
    zeros = pair(
        "zeros", "dst[0] ^= src[0] == 1u << 31 && src[1] == 0;", {"round": "rz", "nan": "ignore"}
    )
    plain = pair("plain", "", {"round": "rz", "nan": "ignore"})
    count = on_cpu(convcheck, [plain], "quick")["plain"]["mismatches"]
    cases = [known(both, count={"quick": 1}), known(zeros, count={"quick": count})]
    assert set(excused(run_python(convcheck, cases, "--device", "cpu")).values()) == {False}
