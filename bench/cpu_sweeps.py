"""Times exhaustive sweeps on the CPU beside each subject's own loop: cpu_sweeps.py BINARY [JOBS]"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Command, row_times

SUBJECTS = Path(__file__).resolve().parent / "cpu"


def own_loop(name: str, jobs: str, scratch: Path) -> float:
    program = scratch / name
    flags = ["-O2", "-std=c++20", "-pthread", f"-DSUBJECT={name}"]
    subprocess.run(["c++", *flags, SUBJECTS / "own_loop.cpp", "-o", program], check=True)
    return float(subprocess.check_output([program, jobs]))


def sweep(binary: str, name: str, jobs: str, scratch: Path) -> float:
    options = ["--filter", name, "--inputs", "exhaustive", "--device", "cpu", "--jobs", jobs]
    times = row_times([Path(binary).resolve(), "run", SUBJECTS / "sweeps.json", *options], scratch)
    return times[name]["sweep_seconds"] * int(jobs) * 1e9 / 2**32


def main() -> None:
    jobs = sys.argv[2] if len(sys.argv) > 2 else str(len(os.sched_getaffinity(0)))
    print(f"ns a value for each of {jobs} cores\nsubject        own loop  sweep  target")
    with tempfile.TemporaryDirectory() as folder:
        for case in json.loads((SUBJECTS / "sweeps.json").read_text())["cases"]:
            own = own_loop(case["id"], jobs, Path(folder))
            swept = sweep(sys.argv[1], case["id"], jobs, Path(folder))
            print(f"{case['id']:15}{own:8.2f}{swept:7.2f}{max(1.3 * own, 0.5):8.2f}", flush=True)
        run: Command = [
            Path(sys.argv[1]).resolve(),
            "run",
            SUBJECTS / "failing.json",
            "--jobs",
            jobs,
        ]
        print("\nseconds\nfailing subject         sweep  diagnosis")
        for name, times in row_times(run, Path(folder), exit_code=1).items():
            print(f"{name:22}{times['sweep_seconds']:7.1f}{times['diagnosis_seconds']:11.1f}")


if __name__ == "__main__":
    main()
