"""A subject that misbehaves fails, costs no other row, and leaves no process behind."""

import json
import signal
import subprocess

import pytest
from conftest import BINARY
from running import Run, case, processes_working_in, wait_until

HEADERS = {"include": ["stdio.h", "stdlib.h", "fenv.h", "signal.h", "unistd.h"]}


def misbehaving(case_id, deed, subject=None, **keys):
    return case(
        case_id, "u8>u32", f"dst[0] = src[0]; if (src[0] == 7) {{ {deed} }}", subject, **keys
    )


def between_good_cases(faulty, subject=None, **keys):
    cases = [misbehaving("good-first", "", subject, **keys)]
    for name, deed in faulty.items():
        cases += [
            misbehaving(name, deed, subject, **keys),
            misbehaving(f"good-after-{name}", "", subject, **keys),
        ]
    return cases


def faults(run):
    outcomes = run.outcomes()
    assert {outcome for name, outcome in outcomes.items() if name.startswith("good")} == {"pass"}
    return {name: outcome for name, outcome in outcomes.items() if not name.startswith("good")}


def test_on_the_cpu(convcheck):
    deeds = {
        "segfault": "*(volatile int*)8 = 0;",
        "trap": "__builtin_trap();",
        "abort": 'fputs("last words", stderr); abort();',
        "exit": "exit(0);",
        "killed": "raise(SIGKILL);",
        "throws": "throw 1;",
        "hangs": "for (;;) pause();",
        "prints": 'for (;;) puts("and on");',
        "forks": "if (fork() == 0) for (;;) pause(); exit(0);",
        "rounding": "fesetround(FE_UPWARD);",
        "unlinked": "void nowhere(); nowhere();",
    }
    run = Run(
        convcheck, between_good_cases(deeds, HEADERS, on=["cpu"]), "--device", "cpu", "--timeout", 2
    )
    assert faults(run) == dict.fromkeys(deeds, "crash") | {
        "hangs": "timeout",
        "prints": "timeout",
        "rounding": "fp_state",
        "unlinked": "build",
    }
    assert "last words" in run["abort"]["findings"][0]["message"]
    wait_until(lambda: not processes_working_in(convcheck.folder))


def test_a_crash_has_its_own_last_words(convcheck):
    deeds = {
        "first": 'fputs("earlier", stderr);',
        "second": 'fputs("last words", stderr); abort();',
    }
    cases = [
        case(
            name, "u16>u32", f"dst[0] = src[0]; {deed}", HEADERS, witnesses=[{"in": 1}], on=["cpu"]
        )
        for name, deed in deeds.items()
    ]
    run = Run(convcheck, cases, "--device", "cpu", "--inputs", "witnesses", "--jobs", 1)
    assert run.outcomes() == {"first": "pass", "second": "crash"}
    assert run["second"]["findings"][0]["message"].endswith("after printing:\nlast words")


def test_on_a_gpu(convcheck, gpu):
    deeds = {
        "trap": "__trap();",
        "wild-read": "dst[0] = *(volatile int*)(1ULL << 44);",
        "hangs": "for (;;) __nanosleep(1000);",
    }
    run = Run(convcheck, between_good_cases(deeds), "--device", gpu, "--timeout", 3)
    assert faults(run) == {"trap": "crash", "wild-read": "crash", "hangs": "timeout"}
    assert not processes_working_in(convcheck.folder)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_an_incomplete_ledger(convcheck, number):
    started = convcheck.folder / "started"
    deed = f'fclose(fopen("{started}", "w")); for (;;) pause();'
    path = convcheck.write("a.json", {"cases": [misbehaving("hangs", deed, HEADERS, on=["cpu"])]})
    ledger = convcheck.write("ledger.json", {"complete": True})
    scratch = convcheck.write("scratch/keep", "").parent
    with subprocess.Popen(
        [BINARY, "run", path, "--device", "cpu", "--ledger", ledger],
        env=convcheck.env | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(started.exists)
        process.send_signal(number)
        assert process.wait() == -number
    assert json.loads(ledger.read_text())["complete"] is False
    wait_until(lambda: not processes_working_in(convcheck.folder))
    assert number == signal.SIGKILL or [path.name for path in scratch.iterdir()] == ["keep"]
