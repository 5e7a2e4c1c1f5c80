"""Scores convcheck's diagnoses of generated faulty subjects.

usage: accuracy.py CONVCHECK [--device cpu|cuda] [--seed N] [--singles N] [--pairs N]
"""

import argparse
import collections
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from subjects import Subject, draw

Row = dict[str, Any]


def run(convcheck: Path, subjects: list[Subject], device: str) -> dict[str, Row]:
    with tempfile.TemporaryDirectory() as folder:
        cases, ledger = Path(folder, "cases.json"), Path(folder, "ledger.json")
        cases.write_text(json.dumps({"cases": [each.as_case(device) for each in subjects]}))
        options = ["--device", device, "--inputs", "quick", "--ledger", str(ledger)]
        subprocess.run([convcheck, "run", cases, *options], stdout=subprocess.DEVNULL, check=False)
        return {row["case"]: row for row in json.loads(ledger.read_text())["results"]}


def shows_every_fault(subject: Subject, rows: dict[str, Row]) -> bool:
    """Whether each fault fails alone, and changes the outputs beside the other."""

    def behaviour(row: Row) -> tuple[object, ...]:
        return row["mismatches"], row["digest"], row.get("clobbers")

    own = rows[subject.name]
    if len(subject.faults) == 1:
        return bool(own["status"] == "fail")
    halves = [rows[Subject(subject.case, (fault,)).name] for fault in subject.faults]
    return all(half["status"] == "fail" and behaviour(half) != behaviour(own) for half in halves)


def score(subject: Subject, row: Row) -> str:
    planted = {kind for fault in subject.faults for kind in fault.kinds}
    text = " ".join(entry["text"] for entry in row["diagnosis"])
    named = {entry["kind"] for entry in row["diagnosis"]}
    if named == planted:
        return "right" if all(fault.says in text for fault in subject.faults) else "wrong detail"
    if any(entry["kind"] not in planted and "matched" in entry for entry in row["diagnosis"]):
        return "wrong kind as a full match"
    return "incomplete" if named <= planted | {"unknown"} else "wrong kind"


def score_all(subjects: list[Subject], rows: dict[str, Row]) -> collections.Counter[str]:
    totals: collections.Counter[str] = collections.Counter()
    for subject in subjects:
        row = rows[subject.name]
        if not subject.faults:
            if row["status"] != "pass":
                sys.exit(f"{subject.name} should pass: {row}")
        elif shows_every_fault(subject, rows):
            outcome = score(subject, row)
            totals[outcome] += 1
            if outcome != "right":
                print(f"{outcome}: {subject.name}:", *(entry["text"] for entry in row["diagnosis"]))
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("convcheck", type=Path)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--singles", type=int, default=8, help="for each conversion")
    parser.add_argument("--pairs", type=int, default=8, help="for each conversion")
    arguments = parser.parse_args()
    subjects = draw(arguments.seed, arguments.singles, arguments.pairs)
    totals = score_all(subjects, run(arguments.convcheck, subjects, arguments.device))
    for outcome, count in totals.most_common():
        print(f"{count:5} {count / totals.total():6.1%}  {outcome}")
    print(f"{totals.total():5} faulty subjects")


if __name__ == "__main__":
    main()
