#!/usr/bin/env python3
"""Times gate, diff and merge on large ledgers, made by repeating the rows of a real run."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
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


def measure(command: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the peak of memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed:\n{output.decode()[-2000:]}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convcheck", type=Path, default=ROOT / "build" / "convcheck")
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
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
            ):
                size = sum((folder / w).stat().st_size for w in words if w.endswith(".json"))
                runs = [measure([tool, *words], folder) for _ in range(arguments.repeats)]
                wall, cpu, memory = (min(column) for column in zip(*runs, strict=True))
                figures = f"{size / 1e6:.0f} | {wall:.2f} | {cpu:.2f} | {memory:.2f}"
                print(f"| `{words[0]}` | {rows:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
