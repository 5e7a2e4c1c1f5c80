"""Times the whole catalogue on a machine with a GPU, and then each of its sweeps alone.

usage: gpu_catalogue.py CONVCHECK
Needs psutil. Prints Markdown.
"""

import json
import re
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from timing import measure, row_times

TARGET_MS = {"f32 to 16 bits or fewer": 2, "another 32-bit source or a wider target": 12}
NARROW, WIDE = TARGET_MS


def report_runs(convcheck: Path, folder: Path) -> None:
    sizes = []

    def note_memory(pid: int) -> None:
        time.sleep(0.5)  # Reading it is slow, and must not hold the run up.
        with suppress(psutil.Error):  # A worker ended while it was being read.
            run = psutil.Process(pid)
            sizes.append(sum(p.memory_full_info().pss for p in [run, *run.children(True)]))

    cold = measure([convcheck, "run"], folder, watch=note_memory)
    cached = sorted(measure([convcheck, "run"], folder) for _ in range(3))[1]
    print("| The catalogue | Seconds | Seconds of CPU |\n|---|--:|--:|")
    for name, (seconds, cpu_seconds, _) in {"Empty cache": cold, "Cached": cached}.items():
        print(f"| {name} | {seconds:.1f} | {cpu_seconds:.0f} |")
    print(f"\nHost memory of all processes, with an empty cache: {max(sizes) / 1e9:.1f} GB")


def report_forms(convcheck: Path, folder: Path) -> None:
    times = row_times([convcheck, "run", "--device", "cuda:0", "--jobs", "1"], folder)
    sweeps = {name: 1e3 * row["sweep_seconds"] for name, row in times.items()}
    print(f"Sweeps, one at a time: {sum(sweeps.values()) / 1e3:.1f} s\n")
    kinds = defaultdict(list)
    for case in json.loads((folder / "ledger.json").read_text())["cases"]:
        name = case["id"]
        if name.startswith("ptx/") and case["from"] in ("f32", "i32", "u32") and sweeps[name]:
            lanes = re.search(r"\bx(\d+)", case["modes"])
            is_narrow = case["from"] == "f32" and not case["to"].endswith(("32", "64"))
            in_a_lane = sweeps[name] / (int(lanes[1]) if lanes else 1)
            kinds[NARROW if is_narrow else WIDE].append((in_a_lane, name))
    print("| `cvt` forms | Count | Median, ms a lane | Slowest | Target | Over it |")
    print("|---|--:|--:|---|--:|--:|")
    for kind, target in TARGET_MS.items():
        each = [ms for ms, _ in kinds[kind]]
        slowest = "{:.2f} ({})".format(*max(kinds[kind]))
        over = sum(ms > target for ms in each)
        print(f"| {kind} | {len(each)} | {median(each):.2f} | {slowest} | {target} | {over} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        report_runs(Path(sys.argv[1]).resolve(), Path(name))
        report_forms(Path(sys.argv[1]).resolve(), Path(name))
