"""Helpers for tests that run cases."""

import json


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
    """One `convcheck run`. Indexing by a case's id gives its only row."""

    def __init__(self, convcheck, cases, *args, env=None):
        paths = [convcheck.write("cases.json", {"cases": cases})] if cases else []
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
