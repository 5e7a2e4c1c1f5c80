"""Times convcheck on a GPU, beside the floor and the copy-back baseline. Prints Markdown.

usage: sweeps.py CONVCHECK [--catalogue]
Needs nvcc, and the Python packages nvidia-ml-py and psutil.
"""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
import pynvml

HERE = Path(__file__).resolve().parent
CASES = HERE / "sweeps.json"
Command = list[str | Path]


def seconds_for(command: Command, cache: Path) -> float:
    start = time.perf_counter()
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"exit {done.returncode}:", done.stdout[-1500:], done.stderr[-500:], file=sys.stderr)
    return time.perf_counter() - start


def peak_while(command: Command, cache: Path, measure: Callable[[psutil.Process], int]) -> float:
    """The highest reading, in MB, while the command runs."""
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    process = psutil.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peak = 0
    while process.poll() is None:
        try:
            peak = max(peak, measure(process))
        except psutil.Error:  # A worker ended while it was being read.
            continue
    return peak / 1e6


def gpu_memory(_: psutil.Process) -> int:
    return int(pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0)).used)


def host_memory(process: psutil.Process) -> int:
    time.sleep(0.5)  # Reading it is slow, and must not hold the run up.
    return sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)])


def report_sweeps(run: Command, baselines: Path, scratch: Path) -> None:
    lines = subprocess.run(
        [baselines], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    baseline = {
        name: f"{1e3 * float(seconds):.2f}" for name, seconds in csv.reader(lines, delimiter="\t")
    }
    timings = scratch / "timings.tsv"
    times: dict[str, list[float]] = {}
    seconds_for([*run, CASES, "--device", "cuda:0"], scratch)
    for _ in range(5):
        # One worker, so that no other shares the GPU with the sweep being timed.
        seconds_for(
            [*run, CASES, "--device", "cuda:0", "--jobs", "1", "--timings", timings], scratch
        )
        for row in csv.DictReader(timings.read_text().splitlines(), delimiter="\t"):
            times.setdefault(row["case"], []).append(1e3 * float(row["sweep_seconds"]))
    print("| Sweep | convcheck, ms | Floor, ms | Copy-back, ms |\n|---|---|---|---|")
    for name, each in sorted(times.items()):
        others = [baseline.get(f"{kind} {name}", "") for kind in ("floor", "copy-back")]
        print(f"| {name} | {statistics.median(each):.2f} | {' | '.join(others)} |")


def report_one_case(run: Command, baselines: Path, scratch: Path) -> None:
    print("\n| One case, start to exit | Cold, s | Cached, s |\n|---|---|---|")
    for name in ("f32-f16", "f32-e4m3", "f32-f16 wrong on every input"):
        command: Command = [*run, CASES, "--filter", name]
        caches = [scratch / f"{name} {i}" for i in range(3)]
        cold, cached = [
            statistics.median(seconds_for(command, cache) for cache in caches) for _ in range(2)
        ]
        print(f"| {name} | {cold:.2f} | {cached:.2f} |")
    pynvml.nvmlInit()
    context = peak_while([baselines, "idle"], scratch, gpu_memory)
    used = peak_while([*run, CASES, "--filter", "f32-f16"], scratch, gpu_memory)
    print(f"\nGPU memory beyond a bare context: {used - context:.0f} MB")
    pynvml.nvmlShutdown()


def report_catalogue(run: Command, scratch: Path) -> None:
    start = time.perf_counter()
    memory = peak_while(run, scratch / "catalogue", host_memory)
    cold = time.perf_counter() - start
    cached = [seconds_for(run, scratch / "catalogue") for _ in range(3)]
    print(f"\nCatalogue: {cold:.1f} s cold, {statistics.median(cached):.1f} s cached")
    print(f"Host memory of all processes, cold: {memory:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        baselines = scratch / "baselines"
        subprocess.run(
            ["nvcc", "-O3", "-std=c++20", "-arch=native", HERE / "baselines.cu", "-o", baselines],
            check=True,
        )
        run: Command = [Path(sys.argv[1]).resolve(), "run", "--ledger", scratch / "ledger.json"]
        report_sweeps(run, baselines, scratch)
        report_one_case(run, baselines, scratch)
        if "--catalogue" in sys.argv:
            report_catalogue(run, scratch)


if __name__ == "__main__":
    main()
