"""Real ledgers from the CPU, and edits that make them the ledgers of other machines."""

import json
import re

GREEN, FAILED, BAD_INPUT, NOT_VERIFIED = range(4)

HEADER = "inline short widen(signed char x) { return x; }\n"
WRONG = "dst[0] = src[0] == -7 ? 249 : src[0];"
MARK = {"reason": "-7 is zero-extended"}


def widening(name, body="dst[0] = widen(src[0]);", **keys):
    subject = {"include": ["widen.h"], "src_type": "signed char", "dst_type": "short", "body": body}
    return {"id": name, "from": "i8", "to": "i16", "on": ["cpu"], "subject": subject} | keys


def run(tool, cases, *options, env=None):
    """Writes the cases, runs them on the CPU, and returns the ledger."""
    if not (tool.folder / "widen.h").exists():
        tool.write("widen.h", HEADER)
    tool.write("cases.json", {"cases": cases})
    done = tool("run", "cases.json", "--device", "cpu", "--commit", "c0ffee", *options, env=env)
    assert done.returncode != 2, done.stderr
    return json.loads((tool.folder / "ledger.json").read_text())


SOUND = [
    widening("a", witnesses=[{"in": -7}, {"in": 5}]),
    widening("b"),
    widening("c"),
    widening("known", WRONG, known_failure=MARK),
]


def row(ledger, case):
    return next(each for each in ledger["results"] if each["case"] == case)


def for_gpus(ledger):
    for case in ledger["cases"]:
        case["on"] = ["cpu", "cuda"]
    return ledger


def on_gpu(ledger, model="H100", device="cuda:0", driver="580.1"):
    """The same results, as if from a runner with one GPU."""
    ledger["runner"] = model
    ledger["asked"]["devices"] = []
    ledger["devices"] = [{"id": device, "model": model, "architecture": "sm_90", "driver": driver}]
    for each in ledger["results"]:
        each["device"] = device
    return for_gpus(ledger)


def unverified(ledger, reason, *cases):
    """The named cases, or all, did not run."""
    for each in ledger["results"]:
        if not cases or each["case"] in cases:
            each.update(status="UNVERIFIED", reason=reason, known=False, coverage="none")
            each.update(inputs=0, mismatches=0, findings=[], diagnosis=[])
    return ledger


def files(tool, *ledgers):
    return [tool.write(f"part{i}.json", ledger).name for i, ledger in enumerate(ledgers)]


def as_first_released(ledger):
    """Without the keys that convcheck 0.1.0 did not write."""
    for each in ledger["cases"] + ledger["results"]:
        for key in ("terms", "witnessed", "directed", "swept"):
            each.pop(key, None)
    return ledger


def offered_entries(text):
    """The entries for "accept" that the gate prints beside its regressions."""
    return [json.loads(line) for line in re.findall(r'\{"cases": .*"digest".*\}', text)]
