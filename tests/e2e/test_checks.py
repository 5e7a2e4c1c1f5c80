"""Every check of a row, each with a subject that turns it red."""

import pytest
from running import Run, case

TRUNCATE = "dst[0] = src[0] >> 16;"
TO_BF16 = {"round": "rz", "nan": "ignore"}
BYTES = {"src_type": "unsigned char", "dst_type": "unsigned char"}
INT_TO_FLOAT = {"src_type": "int", "dst_type": "float"}


def truncation(case_id, extra="", **keys):
    return case(case_id, "f32>bf16", TRUNCATE + extra, **(TO_BF16 | keys))


def test_each_fault_gets_its_own_kind_of_finding(convcheck, device):
    copy = "for (int i = 0; i < 4; ++i) dst[i] = src[{}];"
    run = Run(
        convcheck,
        [
            truncation("right"),
            truncation("value", "dst[0] ^= src[0] == 0x3f800000;"),
            truncation("clobber", "src[0] ^= 0x100;"),
            truncation("past-dst", "(&dst[0])[1] = 0;"),
            truncation("before-dst", "(&dst[0])[-1] = 0;"),
            truncation("past-src", "(&src[0])[1] = 0;"),
            truncation("guard-gets-one-poison", "(&dst[0])[1] = 0x5ac369a6;"),
            case(
                "unwritten",
                "u32>u32",
                "if (src[0] != 0x5ac369a6) dst[0] = src[0];",
                witnesses=[{"in": "0x5ac369a6"}],
            ),
            case("ors-into-dst", "u16>u32", "dst[0] |= src[0];"),
            case("lanes-right", "u8>u8", copy.format("i"), BYTES, lanes=4),
            case("lanes-swapped", "u8>u8", copy.format("i ^ 1"), BYTES, lanes=4),
            case("masks-junk", "u8>u32", "dst[0] = src[0] >> 8 & 255;", src_at=[8]),
            case("reads-junk", "u8>u32", "dst[0] = src[0] >> 8;", src_at=[8]),
        ],
        *("--device", device, "--inputs", "quick"),
    )
    assert run.outcomes() == {
        "right": "pass",
        "value": "value",
        "clobber": "clobber",
        "past-dst": "overrun",
        "before-dst": "overrun",
        "past-src": "overrun",
        "guard-gets-one-poison": "overrun",
        "unwritten": "value",
        "ors-into-dst": "value",
        "lanes-right": "pass",
        "lanes-swapped": "value",
        "masks-junk": "pass",
        "reads-junk": "value",
    }
    assert run.code == 1
    (finding,) = run["value"]["findings"]
    assert (finding["in"], finding["want"], finding["got"]) == (
        ["0x3f800000"],
        ["0x3f80"],
        ["0x3f81"],
    )
    assert run["value"]["mismatches"] == 1
    assert run["clobber"]["mismatches"] == 0
    assert "0x00000100" in run.text and "0x3f81" in run.text and "1.007" in run.text


def test_the_guards_reach_32_bytes_each_way(convcheck, device):
    copy = "for (int i = 0; i < 8; ++i) dst[i] = src[i];"
    cases = [
        case(
            f"word{at}",
            "u8>u32",
            f"{copy} (&dst[0])[{at}] = 0;",
            {"src_type": "unsigned char"},
            lanes=8,
        )
        for at in (-8, 15)
    ]
    run = Run(convcheck, cases, "--device", device, "--inputs", "quick")
    assert run.outcomes() == {"word-8": "overrun", "word15": "overrun"}


def test_nan_rules(convcheck, device):
    def giving(case_id, bits, **keys):
        body = f"dst[0] = (src[0] & 0x7fffffff) > 0x7f800000 ? {bits} : src[0] >> 16;"
        return case(case_id, "f32>bf16", body, round="rz", **keys)

    def truncating_to_integer(case_id, bits):
        body = "const unsigned word = src[0] << 16; float x; memcpy(&x, &word, 4);"
        body += f"dst[0] = x != x ? {bits} : x < 0 ? 0 : x > 255 ? 255 : x;"
        keys = {"round": "rz", "saturation": "finite", "nan": "0x80"}
        return case(case_id, "bf16>u8", body, **keys)

    run = Run(
        convcheck,
        [
            giving("one-nan", 0x7FC0),
            giving("another-nan", 0xFFFF),
            giving("infinity", 0x7F80),
            giving("ignored", 0, nan="ignore"),
            giving("pattern", 0x7FC0, nan="0x7fc0"),
            giving("other-pattern", 0x7FC1, nan="0x7fc0"),
            # Zero is what the oracle gives for a NaN where no pattern is stated.
            truncating_to_integer("zero", 0),
            truncating_to_integer("integer-pattern", 0x80),
        ],
        *("--device", device, "--inputs", "quick"),
    )
    failing = {name for name, outcome in run.outcomes().items() if outcome != "pass"}
    assert failing == {"infinity", "other-pattern", "zero"}
    assert (
        run["zero"]["mismatches"] == 2 * 127
    )  # Every NaN, and not only those among the constants.
    assert run["one-nan"]["digest"] != run["another-nan"]["digest"]
    assert {sample["out"] for sample in run["another-nan"]["samples"]} == {"0xffff"}


def test_a_sweep_counts_single_faults_exactly_in_each_of_its_loops(convcheck, device):
    window = {"domain": {"min": 2**25, "max": 2**26 - 1}}
    run = Run(
        convcheck,
        [
            truncation("steady", "dst[0] ^= src[0] == 0x12345678 || src[0] == 0xc2345001;"),
            case(
                "level",
                "i32>f32",
                "dst[0] = src[0] == 0x2345678 ? 0 : src[0];",
                INT_TO_FLOAT,
                **window,
            ),
            case("level-right", "i32>f32", "dst[0] = src[0];", INT_TO_FLOAT, **window),
            case("register", "u8>u8", "dst[0] = src[0] ^ (src[0] == 0x123456);", lanes=3),
            case(
                "register-clobber",
                "u8>u8",
                "dst[0] = src[0]; src[0] ^= src[0] == 0x654321;",
                lanes=3,
            ),
            case(
                "two-lanes",
                "tf32>f32",
                "dst[0] = src[0]; dst[1] = src[1] + (src[1] == 0x12346000);",
                lanes=2,
            ),
        ],
        *("--device", device, "--inputs", "exhaustive"),
    )
    counts = {row["case"]: (row["inputs"], row["mismatches"]) for row in run.rows}
    assert counts == {
        "steady": (2**32, 2),
        "level": (2**25, 1),
        "level-right": (2**25, 0),
        "register": (2**24, 1),
        "register-clobber": (2**24, 0),
        "two-lanes": (2**19, 1),
    }
    assert {row["coverage"] for row in run.rows} == {"exhaustive"}
    assert [f["in"] for f in run["steady"]["findings"]] == [["0x12345678"], ["0xc2345001"]]
    assert run["level"]["excluded"] == 2**32 - 2**25
    assert run["register-clobber"]["clobbers"] == 1
    assert run["level-right"]["status"] == "pass"


def test_a_sweep_judges_each_result_where_any_nan_will_do(convcheck, device):
    def overflowing(name, odd_one):
        body = f"dst[0] = src[0] == 0x44012345 ? {odd_one} : 0x7f;"
        return case(name, "f32>e4m3", body, domain={"min": 512, "max": 520})

    def nan_in_a_register(name, odd_one):
        body = "for (int i = 0; i < 3; ++i) dst[i] = src[i] << 8;"
        body += f"if (src[0] == 0x7e && src[1] == 0x12 && src[2] == 0x34) dst[0] = {odd_one};"
        types = {"src_type": "unsigned char", "dst_type": "unsigned short"}
        return case(name, "e5m2>f16", body, types, lanes=3)

    cases = [
        overflowing("span/right", 0x7F),
        overflowing("span/another-nan", 0xFF),
        overflowing("span/number", 0x7E),
        nan_in_a_register("register/right", 0x7E00),
        nan_in_a_register("register/another-nan", 0x7E01),
        nan_in_a_register("register/number", 0x7C00),
    ]
    run = Run(convcheck, cases, "--device", device, "--inputs", "exhaustive")
    assert run.outcomes() == {c["id"]: "value" if "number" in c["id"] else "pass" for c in cases}
    for kind in ("span", "register"):
        assert run[f"{kind}/number"]["mismatches"] == 1
        assert run[f"{kind}/right"]["digest"] != run[f"{kind}/another-nan"]["digest"]


def test_a_sweep_of_a_whole_register_holds_nans_to_the_stated_pattern(convcheck, device):
    body = "for (int i = 0; i < 3; ++i) dst[i] = (src[i] & 0x7f) > 0x7c ? 0x7e00 : src[i] << 8;"
    body += "if (src[0] == 0x7e && src[1] == 0x12 && src[2] == 0x34) dst[0] = 0x7e01;"
    types = {"src_type": "unsigned char", "dst_type": "unsigned short"}
    cases = [case("one", "e5m2>f16", body, types, lanes=3, nan="0x7e00")]
    run = Run(convcheck, cases, "--device", device, "--inputs", "exhaustive")
    assert (run.outcomes(), run["one"]["mismatches"]) == ({"one": "value"}, 1)


def test_a_sweep_reaches_the_edges_of_its_spans_and_of_the_domain(convcheck, device):
    # The domain holds only the last input of one span, and only the first of another.
    least, most = 0x3F8103FF, 0x3F912400
    domain = {"min": hex(least), "max": hex(most)}
    # Each in a span of its own, or one flag would have the whole span run again with care.
    edges = [0x3F852000 + 1024 * span + at for span, at in enumerate([0, 1, 15, 16, 1023])]
    wrong = "dst[0] ^= " + " || ".join(f"src[0] == {edge}" for edge in edges) + ";"
    # The same place in two spans: only one of them may have this word for its poison.
    poison = "if ((src[0] & ~1024) == 0x3f852155) (&dst[0])[1] = 0x5ac369a6;"
    cases = [truncation("edges", wrong, domain=domain), truncation("poison", poison, domain=domain)]
    run = Run(convcheck, cases, "--device", device, "--inputs", "exhaustive")
    assert run.outcomes() == {"edges": "value", "poison": "overrun"}
    assert (run["edges"]["inputs"], run["edges"]["mismatches"]) == (most - least + 1, len(edges))
    assert run["poison"]["overruns"] == 1


def test_a_sweep_watches_every_lane_and_every_source_word(convcheck, device):
    body = (
        "for (int i = 0; i < 3; ++i) {"
        "  dst[i] = src[i] + (src[i] == 0x12346000u + (i << 24));"
        "  src[i] ^= src[i] == 0x5678a000u + (i << 24);"
        "}"
    )
    cases = [case("each", "tf32>f32", body, lanes=3)]
    row = Run(convcheck, cases, "--device", device, "--inputs", "exhaustive")["each"]
    assert (row["mismatches"], row["clobbers"]) == (3, 3)


def test_a_subject_wrong_everywhere_is_counted_exactly(convcheck, gpu):
    run = Run(convcheck, [case("wrong", "u32>u32", "dst[0] = ~src[0];")], "--device", gpu)
    assert run["wrong"]["mismatches"] == 2**32


@pytest.mark.parametrize(("to", "element"), [("u8", "unsigned char"), ("u16", "unsigned short")])
def test_a_sweep_sees_a_wrong_or_unwritten_narrow_result(convcheck, to, element):
    def copying(name, last):
        body = "const bool rare = src[0] == 0xff && src[1] == 0x37 && src[2] == 0x12;"
        body += f"dst[0] = src[0]; dst[1] = src[1]; {last}"
        types = {"src_type": "unsigned char", "dst_type": element}
        return case(name, f"u8>{to}", body, types, lanes=3)

    cases = [
        copying("right", "dst[2] = src[2];"),
        copying("wrong", "dst[2] = src[2] ^ rare << (8 * sizeof dst[0] - 1);"),
        copying("unwritten", "if (!rare) dst[2] = src[2];"),
        copying("overrun", "dst[2] = src[2]; if (rare) (&dst[0])[-1] ^= 1;"),
    ]
    run = Run(convcheck, cases, "--device", "cpu", "--inputs", "exhaustive")
    assert [run[each["id"]]["mismatches"] for each in cases] == [0, 1, 1, 0]
    assert run["overrun"]["overruns"] == 1
    assert list(map(run.outcomes().get, ["wrong", "unwritten", "overrun"])) == [
        "value",
        "value",
        "overrun",
    ]


def test_both_devices_give_one_digest(convcheck, gpu):
    wrong = truncation("wrong", "dst[0] ^= src[0] % 1000 == 7;")
    run = Run(convcheck, [wrong], "--device", "cpu", "--device", gpu, "--inputs", "exhaustive")
    on_cpu, on_gpu = run.rows
    assert (on_cpu["digest"], on_cpu["mismatches"]) == (on_gpu["digest"], on_gpu["mismatches"])


def test_a_flag_that_does_not_reproduce_is_a_failure(convcheck):
    once = "static int seen; if (src[0] == 0x3f812345 && seen++ == 0) dst[0] = 0;"
    flaky = truncation("flaky", once, domain={"min": 1, "max": 2})
    run = Run(convcheck, [flaky], "--device", "cpu", "--inputs", "exhaustive")
    assert run.outcomes() == {"flaky": "checker"}


@pytest.mark.parametrize("lane", ["u8", "e5m2"], ids=["one answer", "with NaNs"])
def test_a_fault_that_shows_once_in_a_whole_register_is_a_failure(convcheck, lane):
    once = "static int seen; dst[0] = src[0]; if (src[0] == 0x123456 && seen++ == 0) dst[0] ^= 1;"
    flaky = case("flaky", f"{lane}>{lane}", once, lanes=3)
    run = Run(convcheck, [flaky], "--device", "cpu", "--inputs", "exhaustive")
    assert run.outcomes() == {"flaky": "checker"}


def test_a_fault_in_constant_folding_is_found_and_named(convcheck):
    folded = truncation(
        "folded", "if (__builtin_constant_p(src[0]) && src[0] == 0x3f800000) dst[0] = 0;"
    )
    (finding,) = Run(convcheck, [folded], "--device", "cpu")["folded"]["findings"]
    assert finding["constant"] and finding["in"] == ["0x3f800000"]


def test_quick_is_exhaustive_up_to_16_bits_and_keeps_to_the_domain(convcheck, device):
    trap = "dst[0] = src[0] > 99 ? 0 : src[0];"
    run = Run(
        convcheck,
        [
            case("all", "u16>u32", "dst[0] = src[0];", witnesses=[{"in": 7}]),
            case("some", "u16>u32", trap, domain={"min": 0, "max": 99}),
            case("wide", "u32>u32", "dst[0] = src[0];"),
        ],
        *("--device", device, "--inputs", "quick"),
    )
    assert run.code == 0
    assert (run["all"]["coverage"], run["all"]["inputs"]) == ("exhaustive", 65536)
    assert (run["some"]["inputs"], run["some"]["excluded"]) == (100, 65436)
    assert run["wide"]["coverage"] == "sampled"


def test_nothing_judged_is_not_a_pass(convcheck):
    cases = [truncation("no-witness"), truncation("only-nan", witnesses=[{"in": "nan"}])]
    run = Run(convcheck, cases, "--device", "cpu", "--inputs", "witnesses")
    assert set(run.outcomes().values()) == {"no_inputs"}
    assert run.code == 3


def test_known_failures_excuse_only_what_they_name(convcheck):
    wrong = "dst[0] ^= src[0] == 0x3f800000;"

    def known(case_id, fault, **keys):
        return truncation(case_id, fault, known_failure={"reason": "on record"} | keys)

    excused = [known("plain", wrong), known("pinned", wrong, count=1, inputs="quick")]
    run = Run(convcheck, excused, "--device", "cpu")
    assert [(row["status"], row["known"]) for row in run.rows] == [("fail", True)] * 2
    assert run.code == 0

    run = Run(
        convcheck,
        [
            known("other-count", wrong, count=2, inputs="quick"),
            known("other-kind", wrong + "src[0] = 0;"),
            known("other-device", wrong, device="cuda"),
            known("other-load", wrong, load="cubin"),
            known("fixed", ""),
        ],
        *("--device", "cpu"),
    )
    assert not any(row.get("known") for row in run.rows)
    assert run["fixed"]["unexpected_pass"]
    assert run.code == 1


def test_the_same_run_gives_the_same_ledger(convcheck, device):
    cases = [truncation("wrong", "dst[0] ^= src[0] % 3 == 0;"), truncation("broken", "nonsense")]
    assert (
        Run(convcheck, cases, "--device", device).ledger
        == Run(convcheck, cases, "--device", device).ledger
    )
