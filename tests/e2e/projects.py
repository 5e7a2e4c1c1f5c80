"""Helpers for tests of which files a subject depends on."""

import json
import subprocess
import sys

from running import Run, outcome

RIGHT, WRONG = "0", "1"
STALE = "Stale ledgers, not made from the present cases"


def function(offset, name="f"):
    return f"unsigned {name}(unsigned x) {{ return x + {offset}; }}\n"


def widening(subject, case_id="a", on="cpu", **keys):
    """Right if the subject's function, or else f, leaves its argument as it is."""
    if "python" not in subject:
        subject = {"body": "dst[0] = f(src[0]);"} | subject
    return {"id": case_id, "from": "u8", "to": "u32", "on": [on], "subject": subject} | keys


def adding(subject, **keys):
    """Right if OFFSET is zero."""
    return widening({"body": "dst[0] = src[0] + OFFSET;"} | subject, **keys)


def shell(convcheck, command):
    done = subprocess.run(
        command, shell=True, cwd=convcheck.folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def change(convcheck, files):
    """A name that starts with $ runs its value in a shell, and None removes a file."""
    for name, content in files.items():
        if name.startswith("$"):
            shell(convcheck, content)
        elif content is None:
            (convcheck.folder / name).unlink()
        else:
            convcheck.write(name, content)


def run(convcheck, cases, *options, env=None):
    devices = {device for case in cases for device in case["on"]}
    options += tuple(word for device in sorted(devices) for word in ("--device", device))
    env = {"CUDA_VISIBLE_DEVICES": ""} | (env or {})
    options += ("--python", sys.executable, "--inputs", "quick")
    return Run(convcheck, cases, *options, env=env)


def verdict(convcheck, case, env=None):
    done = run(convcheck, [case], env=env)
    return outcome(done[case["id"]])


def staleness(convcheck, *ledgers, cases="cases.json"):
    """What the gate says against the ledgers' freshness; empty if they are fresh."""
    done = convcheck("gate", *(ledgers or ["ledger.json"]), "--cases", cases)
    assert done.returncode != 2, done.stderr
    return done.stdout.partition(STALE)[2].partition("\n\n")[0]


def entry(convcheck, case_id="a"):
    ledger = json.loads((convcheck.folder / "ledger.json").read_text())
    return next(case for case in ledger["cases"] if case["id"] == case_id)


def without_tracing(convcheck):
    """The environment of a machine that forbids ptrace."""
    convcheck.write("site-packages/deny.c", "long ptrace() { return -1; }")
    shell(convcheck, "cc -shared -fPIC site-packages/deny.c -o site-packages/deny.so")
    return {"LD_PRELOAD": str(convcheck.folder / "site-packages/deny.so")}
