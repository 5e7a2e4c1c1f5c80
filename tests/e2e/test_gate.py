"""Each way to a false green, beside its twin that is rightly green."""

import json

import pytest
from ledgers import (
    BAD_INPUT,
    FAILED,
    GREEN,
    HEADER,
    MARK,
    NOT_VERIFIED,
    SOUND,
    WRONG,
    files,
    for_gpus,
    on_gpu,
    row,
    run,
    unverified,
    widening,
)


def test_passes_and_known_failures_are_green(gate, real):
    assert "3 pass, 0 fail, 1 known failure" in gate(GREEN, real())


def test_a_new_failure_is_red_with_its_input(gate, real):
    text = gate(FAILED, real([widening("wrong", WRONG)]))
    for value in ("0xf9 (-7)", "0xfff9 (-7)", "0x00f9 (249)"):
        assert value in text


def test_an_unexpected_pass_is_red(gate, real):
    assert "remove the mark" in gate(FAILED, real([widening("a", known_failure=MARK)]))


def test_a_known_failure_that_grows_is_red(gate, real):
    pinned = MARK | {"count": {"quick": 1}}
    gate(FAILED, real([widening("k", "dst[0] = src[0] & 255;", known_failure=pinned)]))


def test_256_failures_do_not_wrap_the_exit_code(gate, real):
    ledger = real([widening("wrong", WRONG)])
    ledger["cases"] = [ledger["cases"][0] | {"id": str(i)} for i in range(256)]
    ledger["results"] = [ledger["results"][0] | {"case": str(i)} for i in range(256)]
    gate(FAILED, ledger)


@pytest.mark.parametrize("edit", [{"status": "pass"}, {"known": True}])
def test_a_row_is_judged_by_its_evidence(gate, real, edit):
    ledger = real([widening("wrong", WRONG)])
    row(ledger, "wrong").update(edit)
    gate(FAILED, ledger)


@pytest.mark.parametrize("count", ["mismatches", "clobbers", "overruns"])
def test_a_pass_that_counts_a_fault_is_red(gate, real, count):
    ledger = real()
    row(ledger, "a")[count] = 1
    gate(FAILED, ledger)


def test_a_pass_of_no_inputs_verifies_nothing(gate, real):
    ledger = real()
    row(ledger, "a")["inputs"] = 0
    gate(NOT_VERIFIED, ledger)


def test_a_missing_ledger_is_refused(convcheck, real):
    done = convcheck("gate", *files(convcheck, real()), "ledgers/*.json")
    assert done.returncode == BAD_INPUT
    assert "ledgers/*.json" in done.stderr
    assert convcheck("gate").returncode == BAD_INPUT


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: "", "empty"),
        (lambda text: "{}", '"version" is missing'),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text[:-1], "cut short"),
        (lambda text: text + text, "not JSON"),
        (lambda text: text + "\0junk", "not JSON"),
        (lambda text: "[" * 100_000, "expected an object"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace('"pass"', '"skip"'), '"skip"'),
        (lambda text: text.replace('"status"', '"status": "fail", "status"'), "duplicate key"),
        (lambda text: text.replace('"mismatches"', '"mismatch"'), "unknown key"),
        (lambda text: text.replace('"mismatches": 0', '"mismatches": -1'), "whole number"),
        (lambda text: text.replace('"id": "b"', '"id": "a"'), "duplicate case"),
        (lambda text: text.replace('"case": "b"', '"case": "a"'), "duplicate row"),
        (lambda text: text.replace('"case": "b"', '"case": "bb"'), 'not among "cases"'),
        (lambda text: text.replace('"device": "cpu"', '"device": "cuda"'), 'not among "devices"'),
    ],
)
def test_a_spoilt_ledger_is_refused_with_its_cause(gate, real, spoil, cause):
    text = gate(BAD_INPUT, spoil(json.dumps(real())))
    assert text.startswith("part0.json:")
    assert cause in text


def test_an_error_names_its_line(gate):
    text = json.dumps({"runner": "a\n\nb", "version": 7}, indent=0)
    assert gate(BAD_INPUT, text).startswith("part0.json:3:12:")


def test_a_ledger_may_have_been_through_other_tools(gate, real):
    ledger = real()
    ledger["results"].reverse()
    row(ledger, "a")["inputs"] = 1e3
    gate(GREEN, "\ufeff" + json.dumps(ledger, indent=1, sort_keys=True).replace("\n", "\r\n"))


def test_a_killed_run_leaves_no_green_ledger_behind(convcheck, gate, real):
    convcheck.write("ledger.json", real())
    compiler = convcheck.write("c++", "#!/bin/sh\nkill -9 $PPID\n")
    compiler.chmod(0o755)
    left = run(convcheck, SOUND, env={"CXX": str(compiler)})
    assert "did not finish" in gate(NOT_VERIFIED, real(), left)


def test_a_ledger_with_no_cases_or_a_dropped_row_is_red(gate, real):
    assert "empty" in gate(NOT_VERIFIED, real(), real() | {"cases": [], "results": []})
    cut = real() | {"runner": "other"}
    del cut["results"][0]
    assert "lacks 1 row" in gate(NOT_VERIFIED, real(), cut)


def test_shards_must_cover_the_plan_exactly_once(gate, real):
    one, two = real(SOUND, "--shard", "1/2"), real(SOUND, "--shard", "2/2")
    gate(GREEN, one, two)
    assert "shard 2/2" in gate(NOT_VERIFIED, one)
    assert "Doubled" in gate(NOT_VERIFIED, one, two, two)
    assert "Missing" in gate(NOT_VERIFIED, one, real() | {"runner": "covers all"})
    assert "Missing" in gate(NOT_VERIFIED, one, two | {"runner": "another"})
    assert "Missing" in gate(NOT_VERIFIED, one, two | {"ci_run": "an older run"})


@pytest.mark.parametrize(
    "asked", [{"filters": ["*"]}, {"inputs": "quick"}, {"load": "cubin"}, {"devices": []}]
)
def test_shards_with_different_options_make_no_whole(gate, real, asked):
    one, two = real(SOUND, "--shard", "1/2"), real(SOUND, "--shard", "2/2")
    two["asked"].update(asked)
    assert "Missing" in gate(NOT_VERIFIED, one, two)


def test_merged_shards_are_the_whole_run(convcheck, real):
    shards = files(convcheck, *(real(SOUND, "--shard", f"{k}/2") for k in (2, 1)))
    convcheck("merge", *shards, "--ledger", "all.json")
    merged = json.loads((convcheck.folder / "all.json").read_text())
    assert merged["results"] == real()["results"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_retry_does_not_overwrite_a_failure(convcheck, gate, real, order):
    failed = real()
    row(failed, "a").update(status="fail", mismatches=1)
    gate(FAILED, *[failed, real()][::order])
    merged = json.loads((convcheck.folder / "joined.json").read_text())
    assert [each["status"] for each in merged["results"] if each["case"] == "a"] == ["fail"]


def test_a_pass_of_more_inputs_does_not_overwrite_a_failure(gate, real):
    failed = real()
    row(failed, "a").update(status="fail", inputs=1, mismatches=1)
    gate(FAILED, failed, real())


@pytest.mark.parametrize("edit", [{"commit": "decade"}, {"commit": ""}, {"tool": "0.0.1"}])
def test_ledgers_of_different_origins_are_red(gate, real, edit):
    gate(GREEN, real(), real() | {"runner": "other"})
    assert "different" in gate(NOT_VERIFIED, real(), real() | {"runner": "other"} | edit)


def test_runners_must_agree_on_what_a_case_is(gate, real):
    other = real([widening("b", "dst[0] = src[0];")]) | {"runner": "other"}
    assert "define differently" in gate(NOT_VERIFIED, real(), other)


@pytest.mark.parametrize("order", [1, -1])
def test_a_conflict_outlasts_another_merge(convcheck, gate, real, order):
    other = real([widening("b", "dst[0] = src[0];")]) | {"runner": "other"}
    convcheck("merge", *files(convcheck, real(), other), "--ledger", "both.json")
    both = (convcheck.folder / "both.json").read_text()
    assert "define differently" in gate(
        NOT_VERIFIED, *[both, real() | {"runner": "third"}][::order]
    )


def test_a_row_of_another_definition_does_not_verify_a_case(gate, real):
    ledger = real()
    row(ledger, "b").update(row(real([widening("b", "dst[0] = src[0];")]), "b"))
    assert "define differently" in gate(NOT_VERIFIED, ledger)


def test_a_ledger_left_by_another_commit_or_ci_run_is_red(convcheck, gate):
    ledger = run(convcheck, SOUND, env={"GITHUB_RUN_ID": "41"})
    gate(GREEN, ledger, options=["--commit", "c0ffee", "--ci-run", "41"])
    gate(NOT_VERIFIED, ledger, options=["--commit", "decade"])
    gate(NOT_VERIFIED, ledger, options=["--ci-run", "42"])


@pytest.mark.parametrize("option", ["--policy", "--baseline", "--cases", "--commit", "--ci-run"])
def test_an_unset_variable_does_not_turn_a_check_off(gate, real, option):
    gate(BAD_INPUT, real(), options=[option, ""])


def test_cases_and_sources_must_be_those_that_ran(convcheck, gate):
    ledger = run(convcheck, SOUND)
    options = ["--cases", "cases.json"]
    gate(GREEN, ledger, options=options)
    for cases, cause in [
        ([*SOUND, widening("new")], "new: it is in no ledger"),
        (SOUND[1:], "a: it is in the ledgers"),
        ([widening("a"), *SOUND[1:]], "a: the case has changed"),
        ([SOUND[0] | {"on": ["cpu", "cuda"]}, *SOUND[1:]], "a: the case has changed"),
        ([*SOUND[:3], widening("known", WRONG)], "known failures have changed"),
    ]:
        convcheck.write("cases.json", {"cases": cases})
        assert cause in gate(NOT_VERIFIED, ledger, options=options)
    convcheck.write("cases.json", {"cases": SOUND})
    convcheck.write("widen.h", HEADER.replace("return x", "return x & 255"))
    assert "widen.h" in gate(NOT_VERIFIED, ledger, options=options)


def test_a_filtered_case_is_named_unless_another_runner_has_it(gate, real):
    filtered = real(SOUND, "--filter", "[abk]*")
    assert "c: not run" in gate(NOT_VERIFIED, filtered)
    gate(GREEN, filtered, real() | {"runner": "other"})


def test_the_cpu_never_stands_in_for_a_gpu(gate, real):
    assert "no GPU verified (4)\n  a" in gate(NOT_VERIFIED, for_gpus(real()))
    gate(GREEN, for_gpus(real()), on_gpu(real()))


def test_a_known_failure_to_build_for_an_absent_gpu_is_not_a_gpus_verdict(gate, real):
    gpu = on_gpu(real([widening("k", "no such code;", known_failure=MARK | {"kind": "build"})]))
    others = real() | {"runner": "other"}
    gate(GREEN, gpu, others)
    gpu["devices"][0]["unusable"] = "no CUDA driver"
    assert "k: no_device" in gate(NOT_VERIFIED, gpu, others)


def test_gpus_cover_for_each_other_and_idle_runners_are_named(gate, real):
    old = unverified(on_gpu(real(), "A100"), "needs_arch", "a")
    assert "a: needs_arch" in gate(NOT_VERIFIED, old)
    idle = unverified(on_gpu(real(), "T4"), "needs_arch")
    assert "Runners that verified nothing (1)\n  T4" in gate(GREEN, old, idle, on_gpu(real()))


def test_a_named_device_must_work_even_if_others_cover_its_cases(convcheck, gate, real):
    assert "cuda:99" in gate(NOT_VERIFIED, real(), run(convcheck, SOUND, "--device", "cuda:99"))
    broken = unverified(on_gpu(real(), "A100"), "self_test_failed")
    gate(GREEN, broken, on_gpu(real()))
    broken["asked"]["devices"] = ["cuda"]
    gate(NOT_VERIFIED, broken, on_gpu(real()), policy={"waivers": [{"cases": "*", "reason": "r"}]})


def test_a_run_of_witnesses_only_is_red(gate, real):
    assert "witnesses only" in gate(NOT_VERIFIED, real(SOUND[:1], "--inputs", "witnesses"))


def test_a_required_device_must_be_there_and_do_its_share(gate, real):
    policy = {"devices": [{"model": "H1*", "driver": "580.*"}]}
    other = on_gpu(real(), "A100")
    gate(GREEN, other, unverified(on_gpu(real()), "needs_arch", "a"), policy=policy)
    assert "model H1*" in gate(NOT_VERIFIED, other, policy=policy)
    gate(NOT_VERIFIED, other, on_gpu(real(), driver="570.1"), policy=policy)
    gate(NOT_VERIFIED, other, unverified(on_gpu(real()), "needs_arch"), policy=policy)
    gate(NOT_VERIFIED, other, on_gpu(real(SOUND, "--filter", "[abk]*")), policy=policy)


def test_a_required_runner_is_not_satisfied_by_its_cpu(gate, real):
    ledgers = for_gpus(real()) | {"runner": "b200"}, on_gpu(real())
    gate(NOT_VERIFIED, *ledgers, policy={"devices": [{"runner": "b200"}]})
    gate(GREEN, *ledgers, policy={"devices": [{"runner": "b200", "kind": "cpu"}]})


def test_a_waiver_excuses_only_what_it_names(gate, real):
    policy = {"waivers": [{"cases": "a", "when": "needs_arch", "reason": "no B200 yet"}]}
    waived = unverified(on_gpu(real()), "needs_arch", "a")
    assert "no B200 yet (1)\n  a" in gate(GREEN, waived, policy=policy)
    assert "match nothing" in gate(GREEN, on_gpu(real()), policy=policy)
    gate(NOT_VERIFIED, unverified(on_gpu(real()), "no_compiler", "a"), policy=policy)
    gate(NOT_VERIFIED, unverified(on_gpu(real()), "needs_arch", "a", "b"), policy=policy)


def test_a_waiver_for_one_reason_excuses_no_other_gap(gate, real):
    policy = {"waivers": [{"cases": "c", "when": "needs_arch", "reason": "no B200 yet"}]}
    too_old = unverified(on_gpu(real(), "A100"), "needs_arch", "c")
    gate(GREEN, too_old, policy=policy)
    gate(NOT_VERIFIED, too_old, unverified(on_gpu(real()), "no_compiler", "c"), policy=policy)
    gate(NOT_VERIFIED, on_gpu(real(SOUND, "--filter", "[abk]*")), policy=policy)


def test_no_waiver_excuses_a_failure_or_a_run_of_nothing(gate, real):
    policy = {"waivers": [{"cases": "*", "reason": "anything"}]}
    gate(FAILED, real([widening("wrong", WRONG)]), policy=policy)
    gate(NOT_VERIFIED, unverified(on_gpu(real()), "no_device"), policy=policy)


@pytest.mark.parametrize(
    "policy",
    [
        {"waiver": []},
        {"waivers": [{"cases": "a"}]},
        {"waivers": [{"cases": "a", "reason": " "}]},
        {"waivers": [{"cases": [], "reason": "r"}]},
        {"waivers": [{"cases": "a", "reason": "r", "when": "always"}]},
        {"accept": [{"cases": "a", "reason": "r"}]},
        {"accept": [{"cases": "a", "change": "grown", "reason": "r"}]},
        {"devices": ["H100"]},
    ],
)
def test_a_bad_policy_is_refused_with_its_place(gate, real, policy):
    assert gate(BAD_INPUT, real(), policy=policy).startswith("policy.json:1:")


@pytest.mark.parametrize(
    ("first", "change"),
    [
        ([], "removed"),
        ([SOUND[0] | {"id": "renamed"}], "removed"),
        ([SOUND[0] | {"witnesses": [{"in": 5}]}], "weakened"),
        ([SOUND[0] | {"witnesses": [{"in": 5}, {"in": 6}]}], "weakened"),
        ([SOUND[0] | {"domain": {"min": -7, "max": 5}}], "weakened"),
        (
            [widening("a", WRONG, witnesses=SOUND[0]["witnesses"], known_failure=MARK)],
            "known_failure",
        ),
    ],
)
def test_a_regression_from_the_baseline_is_red_unless_accepted(gate, real, first, change):
    now = real(first + SOUND[1:])
    gate(GREEN, now)
    gate(FAILED, now, baseline=[real()])
    rule = {"cases": "a", "change": change, "reason": "agreed"}
    assert "agreed" in gate(GREEN, now, baseline=[real()], policy={"accept": [rule]})
    for other in ({"cases": "b"}, {"change": "unverified"}):
        gate(FAILED, now, baseline=[real()], policy={"accept": [rule | other]})


def test_more_cases_more_witnesses_and_a_rewritten_subject_are_no_regression(gate, real):
    witnesses = [*SOUND[0]["witnesses"], {"in": 9}]
    now = real([widening("a", "dst[0] = src[0];", witnesses=witnesses), *SOUND[1:], widening("d")])
    gate(GREEN, now, baseline=[real()])


@pytest.mark.parametrize("edit", [{"inputs": 9}, {"coverage": "sampled"}])
def test_fewer_inputs_than_the_baseline_is_red(gate, real, edit):
    now = real()
    row(now, "b").update(edit)
    assert "Weakened" in gate(FAILED, now, baseline=[real()])


def test_a_known_failure_may_not_be_widened(gate, real):
    now = real([*SOUND[:3], widening("known", "dst[0] = src[0] & 255;", known_failure=MARK)])
    gate(FAILED, now, baseline=[real()])


@pytest.mark.parametrize("count", ["clobbers", "overruns"])
def test_a_known_failure_may_not_gain_side_effects(gate, real, count):
    now = real()
    row(now, "known")[count] = 1
    gate(FAILED, now, baseline=[real()])


def test_the_baseline_holds_for_each_gpu_model(gate, real):
    fleet = [on_gpu(real()), on_gpu(real(), "A100")]
    gate(GREEN, *fleet, baseline=fleet)
    gate(GREEN, fleet[0], on_gpu(real(), "B200"), baseline=fleet)
    assert "A100" in gate(FAILED, fleet[0], baseline=fleet)
    lapsed = unverified(on_gpu(real(), "A100"), "needs_arch", "a")
    waiver = {"waivers": [{"cases": "*", "reason": "r"}]}
    gate(FAILED, fleet[0], lapsed, baseline=fleet, policy=waiver)
    retired = {"cases": "*", "change": "unverified", "model": "A100", "reason": "sold"}
    gate(GREEN, fleet[0], baseline=fleet, policy={"accept": [retired]})
    gate(FAILED, fleet[1], baseline=fleet, policy={"accept": [retired]})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda real: real() | {"complete": False}, "did not finish"),
        (lambda real: real() | {"cases": [], "results": []}, "holds no case"),
        (lambda real: real() | {"results": real()["results"][1:]}, "lacks 1 row"),
        (lambda real: real(SOUND, "--filter", "[abk]*"), "--filter left out (1)\n    c"),
        (lambda real: real(SOUND, "--shard", "1/2"), "shard 2/2"),
        (lambda real: real(SOUND[:1], "--inputs", "witnesses"), "witnesses only"),
        (lambda real: unverified(on_gpu(real()), "needs_arch"), "verified nothing"),
        (lambda real: real(SOUND, "--device", "cuda:99"), "could not be used"),
    ],
)
def test_a_baseline_with_gaps_is_refused(convcheck, gate, real, spoil, cause):
    text = gate(BAD_INPUT, real(), baseline=[spoil(real)])
    assert text.startswith("baseline0.json: error: ") and cause in text
    convcheck("merge", "baseline0.json", "--ledger", "merged.json")
    assert cause in gate(BAD_INPUT, real(), options=["--baseline", "merged.json"])


def test_a_baseline_may_come_in_parts_or_hold_a_failure(gate, real):
    shards = [real(SOUND, "--shard", f"{k}/2") for k in (1, 2)]
    gate(GREEN, real(), baseline=[*shards, shards[0]])
    most = real(SOUND, "--filter", "[abk]*")
    gate(GREEN, real(), baseline=[most, real(SOUND, "--filter", "c")])
    gate(GREEN, most, baseline=[most], policy={"waivers": [{"cases": "c", "reason": "slow"}]})
    gate(GREEN, real(), baseline=[real([*SOUND[:2], widening("c", WRONG)])])


def test_the_summary_goes_to_a_file_and_the_verdict_to_the_log(convcheck, real):
    parts = files(convcheck, real([widening("wrong", WRONG)]))
    done = convcheck("gate", *parts, "--format", "markdown", "--output", "gate.md")
    assert done.returncode == FAILED
    assert "gate: RED" in done.stdout
    assert (convcheck.folder / "gate.md").read_text().startswith("## convcheck gate: RED")
