#!/usr/bin/env python3
"""Times gate, diff, merge and report on large ledgers, made by repeating the rows of a real run."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from timing import measure

ROOT = Path(__file__).resolve().parents[1]
REPORTS = ("text", "markdown", "junit", "html")
Json = dict[str, Any]


def enlarged(ledger: Json, rows: int, runner: str) -> str:
    """The ledger with one row for each of `rows` cases, which is the most bytes for a row."""
    cases = {case["id"]: case for case in ledger["cases"]}
    case_lines, row_lines = [], []
    for i in range(rows):
        row = ledger["results"][i % len(ledger["results"])]
        name = f"{i:07}/{row['case']}"
        case_lines.append(json.dumps(cases[row["case"]] | {"id": name, "on": ["cpu"]}))
        row_lines.append(json.dumps(row | {"case": name}))
    head = {key: value for key, value in ledger.items() if key not in ("cases", "results")}
    lists = ',\n"cases": [\n{}],\n"results": [\n{}]}}\n'
    text = json.dumps(head | {"runner": runner})[:-1]
    return text + lists.format(",\n".join(case_lines), ",\n".join(row_lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convcheck", type=Path, default=ROOT / "build" / "convcheck")
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    tool = str(arguments.convcheck.resolve())
    stored = json.loads((ROOT / "tests" / "fixtures" / "ledger-v1.json").read_text())
    stored["devices"] = [device for device in stored["devices"] if device["id"] == "cpu"]
    stored["results"] = [row for row in stored["results"] if row["status"] == "pass"]

    print("| Command | Rows | MB read | Seconds | CPU seconds | GB of memory |")
    print("|---|--:|--:|--:|--:|--:|")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "all.json").write_text(enlarged(stored, rows, "a"))
            for runner in "ab":
                (folder / f"{runner}.json").write_text(enlarged(stored, rows // 2, runner))
            for words in (
                ["gate", "all.json"],
                ["diff", "all.json", "all.json"],
                ["merge", "a.json", "b.json", "--ledger", "merged"],
                *(["report", f"--format={name}", "all.json"] for name in REPORTS if rows < 10**6),
            ):
                size = sum((folder / w).stat().st_size for w in words if w.endswith(".json"))
                runs = [measure([tool, *words], folder) for _ in range(arguments.repeats)]
                wall, cpu, memory = (min(column) for column in zip(*runs, strict=True))
                figures = f"{size / 1e6:.0f} | {wall:.2f} | {cpu:.2f} | {memory:.2f}"
                label = " ".join(words[: 1 + (words[0] == "report")])
                print(f"| `{label}` | {rows:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
