"""Helpers for tests that run cases."""

import json
import shutil
import time
from pathlib import Path

from conftest import has_gpu


def case(case_id, pair, body, subject=None, **keys):
    source, target = pair.split(">")
    return {
        "id": case_id,
        "from": source,
        "to": target,
        "on": ["cpu", "cuda"],
        "subject": {"body": body} | (subject or {}),
    } | keys


class Run:
    """One `convcheck run`. Indexing by a case's id gives its only row.

    To save time, it does not sweep on the CPU unless `--inputs` is given.
    """

    def __init__(self, convcheck, cases, *args, env=None):
        paths = [convcheck.write("cases.json", {"cases": cases})] if cases else []
        only_on_cpu = (
            "cpu" in args or not has_gpu() or (env or {}).get("CUDA_VISIBLE_DEVICES") == ""
        )
        if cases and only_on_cpu and "--inputs" not in args:
            args += ("--inputs", "quick")
        result = convcheck("run", *paths, "--ledger", "ledger.json", *args, env=env)
        assert result.returncode != 2, result.stderr
        self.code = result.returncode
        self.text = result.stdout
        self.ledger = json.loads((convcheck.folder / "ledger.json").read_text())
        self.rows = self.ledger["results"]

    def __getitem__(self, case_id):
        (row,) = [row for row in self.rows if row["case"] == case_id]
        return row

    def outcomes(self):
        """For each case: "pass", the reason it is unverified, or its kinds of finding."""
        return {row["case"]: outcome(row) for row in self.rows}


def outcome(row):
    if row["status"] == "fail":
        return " ".join(sorted({finding["kind"] for finding in row["findings"]}))
    return row.get("reason", row["status"])


def processes_working_in(folder):
    def belongs(process):
        try:
            return str(folder).encode() in (process / "cmdline").read_bytes()
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if belongs(process)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def compiler_that_first_runs(convcheck, command):
    """The environment for a compiler that runs a shell command on the source file, $1."""
    script = f'#!/bin/sh\n[ -f "$1" ] && {command}\nexec {shutil.which("c++")} "$@"\n'
    path = convcheck.write("compiler", script)
    path.chmod(0o755)
    return {"CXX": str(path)}
