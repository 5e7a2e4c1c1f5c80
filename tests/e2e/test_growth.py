"""A known failure excuses only itself, and an accepted change only that change."""

import copy

import pytest
from ledgers import (
    FAILED,
    GREEN,
    MARK,
    SOUND,
    WRONG,
    as_first_released,
    files,
    offered_entries,
    on_gpu,
    row,
    widening,
)

GROWN = "Known failures that have grown"
ANYTHING = {
    "accept": [
        {
            "cases": "*",
            "change": ["unverified", "removed", "weakened", "known_failure"],
            "reason": "r",
        }
    ]
}


def wrong_at(condition, mark=MARK, **keys):
    return [
        widening(
            "k", f"int x = src[0]; dst[0] = {condition} ? 999 : x;", known_failure=mark, **keys
        )
    ]


def wide(condition, mark=MARK, **keys):
    """Of its 2^20 inputs, `quick` runs 0 and 1, and neither 0x4a5a3 nor 0x4a5a5."""
    body = f"unsigned x = src[0]; dst[0] = x ^ ({condition});"
    source = {"exponent_bits": 8, "fraction_bits": 11}
    formats = {"from": source, "to": source, "subject": {"body": body}}
    return [widening("k", known_failure=mark, **keys) | formats]


@pytest.fixture
def by_parts(real):
    """A ledger whose row counts its parts, as separate runs of them do."""

    def ledger(cases, level):
        made = real(cases, "--inputs", level)
        parts = {"witnessed": "witnesses", "directed": "quick"}
        for part, its_level in (parts | ({"swept": level} if level != "quick" else {})).items():
            alone = row(real(cases, "--inputs", its_level), "k")
            row(made, "k")[part] = {key: alone[key] for key in ("inputs", "mismatches")}
        return made

    return ledger


@pytest.mark.parametrize(
    "other_change",
    [
        {},
        {"witnesses": [{"in": 5}]},
        {"domain": {"min": -100}},
        {"constants": [1]},
        {"mark": {"reason": "reworded"}},
    ],
    ids=str,
)
@pytest.mark.parametrize("edit", [copy.copy, as_first_released])
def test_growth_is_red_whatever_else_changed(gate, real, other_change, edit):
    before = [edit(real(wrong_at("x == -7")))]
    grown = real(wrong_at("x == -7 || x == 5", **other_change))
    assert GROWN in gate(FAILED, grown, baseline=before, policy=ANYTHING)
    if edit is copy.copy or "domain" not in other_change:
        gate(GREEN, real(wrong_at("x == -7", **other_change)), baseline=before, policy=ANYTHING)


def test_a_known_failure_may_shrink(gate, real):
    gate(GREEN, real(wrong_at("x == -7")), baseline=[real(wrong_at("x < 0"))])


def test_a_narrower_domain_hides_no_growth(gate, real):
    before, few = [real(wrong_at("x < 0"))], {"domain": {"min": -9, "max": 3}}
    gate(GREEN, real(wrong_at("x < 0", **few)), baseline=before, policy=ANYTHING)
    text = gate(FAILED, real(wrong_at("true", **few)), baseline=before, policy=ANYTHING)
    assert "were 128 of 256 " in text and "are 13 of 13" in text


def test_every_regression_of_a_row_is_reported(gate, real):
    now = real(wrong_at("x < 0"))
    row(now, "k")["coverage"] = "sampled"
    text = gate(FAILED, now, baseline=[real(wrong_at("x == -7"))])
    assert [entry["change"] for entry in offered_entries(text)] == ["weakened", "grown"]


def test_a_failure_that_is_marked_may_not_grow_at_once(gate, real):
    before = [real([widening("k", WRONG)])]
    gate(GREEN, real(wrong_at("x == -7")), baseline=before)
    assert GROWN in gate(FAILED, real(wrong_at("x < 0")), baseline=before)


@pytest.mark.parametrize("kind", ["crash", "fp_state", "codegen"])
def test_another_kind_or_number_of_findings_is_growth(gate, real, kind):
    once, twice = real(), real()
    row(once, "known")["findings"] += [{"kind": kind}]
    row(twice, "known")["findings"] += [{"kind": kind}] * 2
    assert f"had no {kind} finding" in gate(FAILED, once, baseline=[real()], policy=ANYTHING)
    assert "were 1, and are 2" in gate(FAILED, twice, baseline=[once], policy=ANYTHING)
    gate(GREEN, once, baseline=[twice])


def test_spreading_to_another_gpu_is_growth(gate, real):
    marked = wrong_at("x == -7")
    passed = on_gpu(real(marked), "A100")
    row(passed, "k").update(status="pass", known=False, mismatches=0, findings=[])
    before = [on_gpu(real(marked)), passed]
    gate(GREEN, *before, baseline=before)
    now = before[0], on_gpu(real(marked), "A100")
    assert GROWN in gate(FAILED, *now, baseline=before, policy=ANYTHING)


def test_a_new_mark_is_red_on_a_new_gpu_or_on_none(gate, real):
    before = on_gpu(real([widening("k", WRONG)]))
    row(before, "k").update(status="pass", mismatches=0, findings=[])
    marked = on_gpu(real([widening("k", WRONG, known_failure=MARK)]), "A100")
    still = copy.deepcopy(before) | {"cases": marked["cases"]}
    assert "Newly marked" in gate(FAILED, still, baseline=[before])
    assert "Newly marked" in gate(FAILED, still, marked, baseline=[before])


def test_a_like_gpu_hides_no_growth(gate, real):
    def pair(second):
        ledgers = [on_gpu(real(), device=f"cuda:{index}") for index in (0, 1)]
        row(ledgers[1], "known")["mismatches"] = second
        return ledgers

    gate(GREEN, *pair(2), baseline=pair(2))
    assert GROWN in gate(FAILED, *pair(3), baseline=pair(2))


@pytest.mark.parametrize("edit", [copy.copy, as_first_released])
def test_witnesses_add_at_most_their_own_faults(gate, by_parts, edit):
    before = [edit(by_parts(wide("x == 0 || x == 0x4a5a3"), "quick"))]
    found = by_parts(wide("x == 0 || x == 0x4a5a3", witnesses=[{"in": "0x4a5a3"}]), "quick")
    assert row(found, "k")["mismatches"] == row(before[0], "k")["mismatches"] + 1
    gate(GREEN, found, baseline=before)
    for witness in ("0x4a5a3", "0x4a5a5"):
        grown = wide("x <= 1 || x == 0x4a5a3", witnesses=[{"in": witness}])
        assert GROWN in gate(FAILED, by_parts(grown, "quick"), baseline=before)


@pytest.mark.parametrize("edit", [copy.copy, as_first_released])
def test_a_first_sweep_is_compared_by_its_directed_inputs(gate, by_parts, edit):
    before = [edit(by_parts(wide("x == 0 || x == 0x4a5a3"), "quick"))]
    before[0]["asked"]["inputs"] = "auto"
    gate(GREEN, by_parts(wide("x == 0 || x == 0x4a5a3"), "exhaustive"), baseline=before)
    assert GROWN in gate(FAILED, by_parts(wide("x <= 1"), "exhaustive"), baseline=before)


def test_neither_part_hides_the_others_growth(gate, by_parts):
    before = [by_parts(wide("x == 0 || x == 0x4a5a3"), "exhaustive")]
    more_swept = by_parts(wide("x == 0 || x == 0x4a5a3 || x == 0x4a5a5"), "exhaustive")
    assert "swept inputs" in gate(FAILED, more_swept, baseline=before)
    for level in ("exhaustive", "quick"):
        text = gate(FAILED, by_parts(wide("x <= 1"), level), baseline=before, policy=ANYTHING)
        assert "directed inputs" in text
    gate(GREEN, by_parts(wide("x == 0 || x == 0x4a5a3"), "quick"), baseline=before, policy=ANYTHING)


def test_a_first_sweep_may_find_what_was_declared_for_it(gate, real, by_parts):
    mark = MARK | {"count": {"exhaustive": 1}}
    before = real(wide("x == 0x4a5a3", mark), "--inputs", "quick")
    before["asked"]["inputs"] = "auto"
    now = by_parts(wide("x == 0x4a5a3", mark), "exhaustive")
    gate(GREEN, now, baseline=[before])
    gate(FAILED, by_parts(wide("x == 0", mark), "exhaustive"), baseline=[before])
    gate(FAILED, by_parts(wide("x == 0x4a5a3"), "exhaustive"), baseline=[before])
    row(before, "k")["inputs"] = row(now, "k")["inputs"]  # As if it had passed a sweep.
    gate(FAILED, now, baseline=[before])


def test_an_exact_entry_accepts_one_change_and_expires(gate, real):
    states = [real([widening("k")]), *(real(wrong_at(f"x < {end}")) for end in (-99, -9, 0))]
    for before, after in zip(states[:2], states[1:3], strict=True):
        policy = {"accept": offered_entries(gate(FAILED, after, baseline=[before]))}
        gate(GREEN, after, baseline=[before], policy=policy)
        gate(FAILED, states[3], baseline=[before], policy=policy)
        gate(FAILED, states[3], baseline=[after], policy=policy)
        assert "match nothing" in gate(GREEN, after, baseline=[after], policy=policy)


def test_an_exact_entry_holds_to_its_counts_and_its_gpu(gate, real):
    def failing(count, model="H100"):
        ledger = on_gpu(real(), model)
        row(ledger, "known")["mismatches"] = count
        return ledger

    policy = {"accept": offered_entries(gate(FAILED, failing(2), baseline=[failing(1)]))}
    gate(GREEN, failing(2) | {"runner": "renamed"}, baseline=[failing(1)], policy=policy)
    gate(FAILED, failing(3), baseline=[failing(1)], policy=policy)
    gate(FAILED, failing(2, "A100"), baseline=[failing(1, "A100")], policy=policy)


def test_a_removal_has_an_entry_too(gate, real):
    policy = {"accept": offered_entries(gate(FAILED, real(SOUND[1:]), baseline=[real()]))}
    gate(GREEN, real(SOUND[1:]), baseline=[real()], policy=policy)


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_gate_names_known_failures(convcheck, real, form):
    text = convcheck("gate", *files(convcheck, real()), "--format", form).stdout
    for part in ("Known failures (1)", "known on cpu", "1 of 256 inputs", MARK["reason"]):
        assert part in text
