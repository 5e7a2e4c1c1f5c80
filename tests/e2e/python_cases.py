"""Helpers for tests of Python subjects."""

import importlib.util
import sys
from pathlib import Path

import pytest
from running import Run

FUNCTIONS = Path(__file__).parent / "subjects" / "functions.py"
WIDEN = "import numpy\ndef f(x): return x.astype(numpy.float32)\n"


def function(name, pair="f32>f64", keys=None, case_id=None, file=FUNCTIONS, **subject):
    source, target = pair.split(">")
    subject = {"python": f"{file}:{name}", "array": "numpy"} | subject
    return {"id": case_id or name, "from": source, "to": target, "subject": subject} | (keys or {})


def run_python(convcheck, cases, *args, env=None):
    return Run(convcheck, cases, "--python", sys.executable, *args, env=env)


def message(run, case_id):
    return run[case_id]["findings"][0]["message"]


def needs(*modules):
    for module in modules:
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"NOT RUN, no {module}")
