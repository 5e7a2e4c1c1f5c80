import json

import pytest
from ledgers import SOUND, WRONG, files, on_gpu, row, run, unverified, widening


@pytest.fixture
def diff(convcheck):
    def compare(old, new):
        done = convcheck("diff", *files(convcheck, old, new), "--format", "json")
        found = json.loads(done.stdout)
        found["kinds"] = {each["case"]: each["change"] for each in found["rows"]}
        return done.returncode, found

    return compare


def test_two_runs_of_the_same_thing_have_an_empty_diff(convcheck, diff, real):
    assert diff(real(), run(convcheck, SOUND)) == (0, {"environment": [], "rows": [], "kinds": {}})


def test_one_input_under_two_zero_points_is_two_inputs(diff, real):
    cases = [widening("z", "dst[0] = src[0] == -7 ? zero_point : src[0] - zero_point;")]
    cases[0]["zero_point"] = [1, 2]
    old, new = real(cases), real(cases)
    assert diff(old, new)[0] == 0
    row(new, "z")["findings"][1]["got"] = ["0x0001"]
    (example,) = diff(old, new)[1]["rows"][0]["examples"]
    assert (example["old"], example["new"]) == (["0x0002"], ["0x0001"])


def test_a_frameworks_new_version_is_a_change_of_environment(diff, real):
    old, new = real(), real()
    row(old, "a")["frameworks"] = {"python": "3.12.3", "torch": "2.11.0"}
    row(new, "a")["frameworks"] = {"python": "3.12.3", "torch": "2.12.0"}
    (change,) = diff(old, new)[1]["environment"]
    assert {"torch", "2.11.0", "2.12.0"} <= set(change.values())


def test_each_kind_of_change_is_told_apart(diff, real):
    other = real([widening("a"), widening("b", WRONG), widening("d"), widening("known")])
    kinds = {"a": "redefined", "b": "newly_failing", "c": "removed", "d": "added", "known": "fixed"}
    code, found = diff(real(), other)
    assert (code, found["kinds"]) == (1, kinds)


def test_coverage_is_lost_and_gained(diff, real):
    less = unverified(real(SOUND, "--filter", "[abk]*"), "no_compiler", "a")
    row(less, "b").update(inputs=9, digest="0x1")
    assert diff(real(), less)[1]["kinds"] == dict.fromkeys("abc", "coverage_lost")
    gained = {"a": "coverage_gained", "b": "coverage_gained", "c": "added"}
    assert diff(less, real())[1]["kinds"] == gained


def test_added_rows_alone_exit_0_unless_they_fail(diff, real):
    assert diff(real(SOUND, "--filter", "[abk]*"), real())[0] == 0
    assert diff(real(), real([*SOUND, widening("wrong", WRONG)]))[0] == 1


def test_another_nan_payload_shows_between_two_passes(convcheck, diff):
    body = "dst[0] = (src[0] & 0x7fff) > 0x7f80 ? QUIET : src[0] << 16;"
    case = {"id": "nan", "from": "bf16", "to": "f32", "on": ["cpu"]}
    case["subject"] = {"include": ["nan.h"], "body": body}
    ledgers = []
    for payload in ("0x7fc00000", "0x7fffffff"):
        convcheck.write("nan.h", f"#define QUIET {payload}\n")
        ledgers.append(run(convcheck, [case]))
    code, found = diff(*ledgers)
    (change,) = found["rows"]
    assert (code, change["change"], change["new"]["status"]) == (1, "different_bits", "pass")
    example = change["examples"][0]
    assert (example["old"], example["new"]) == (["0x7fc00000"], ["0x7fffffff"])
    assert int(example["in"][0], 16) & 0x7FFF > 0x7F80
    for form in ("text", "markdown"):
        text = convcheck("diff", "part0.json", "part1.json", "--format", form).stdout
        assert "was 0x7fc00000 (nan), now 0x7fffffff (nan)" in text


def test_a_digest_alone_shows_different_bits(diff, real):
    new = real()
    row(new, "a")["digest"] = "0x1"
    assert diff(real(), new)[1]["kinds"] == {"a": "different_bits"}


def test_a_new_driver_comes_first_and_is_no_change_of_rows(convcheck, diff, real):
    code, found = diff(on_gpu(real()), on_gpu(real(), driver="590.2"))
    assert (code, found["rows"]) == (0, [])
    assert [(e["what"], e["old"], e["new"]) for e in found["environment"]] == [
        ("driver", "580.1", "590.2")
    ]
    assert convcheck("diff", "part0.json", "part1.json").stdout.startswith("Environment")


def test_devices_pair_by_model_not_by_index(diff, real):
    def machine(h100, a100):
        both = on_gpu(real(), "H100", h100)
        older = unverified(on_gpu(real(), "A100", a100), "needs_arch", "a")
        return both | {key: both[key] + older[key] for key in ("devices", "results")}

    code, found = diff(machine("cuda:0", "cuda:1"), machine("cuda:1", "cuda:0"))
    assert (code, found["environment"], found["rows"]) == (0, [], [])


def test_two_different_gpus_can_be_compared(diff, real):
    code, found = diff(on_gpu(real()), unverified(on_gpu(real(), "A100"), "needs_arch", "a"))
    assert (code, found["kinds"]) == (1, {"a": "coverage_lost"})
    assert found["environment"][0]["what"] == "model"


def test_unfinished_ledgers_are_not_called_equal(convcheck, real):
    unfinished = real() | {"complete": False, "results": []}
    assert convcheck("diff", *files(convcheck, unfinished, unfinished)).returncode == 2
