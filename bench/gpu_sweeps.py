"""Times sweeps on a GPU, beside the floor and the copy-back baseline, and their diagnosis.

usage: gpu_sweeps.py CONVCHECK
Needs nvcc and nvidia-ml-py. Prints Markdown.
"""

import csv
import sys
import tempfile
from pathlib import Path
from statistics import median
from subprocess import check_call, check_output

import pynvml
from timing import Command, measure, row_times

HERE = Path(__file__).resolve().parent
CASES = HERE / "gpu" / "sweeps.json"


def times_alone(run: Command, key: str, folder: Path, exit_code: int = 0) -> dict[str, float]:
    """Medians under one worker, so that no other shares the GPU with the row being timed."""
    alone = [*run, "--device", "cuda:0", "--jobs", "1"]
    measure(alone, folder, exit_code)
    runs = [row_times(alone, folder, exit_code) for _ in range(3)]
    return {name: median(each[name][key] for each in runs) for name in sorted(runs[0])}


def peak_of_gpu_memory(command: Command, folder: Path) -> int:
    gpu = pynvml.nvmlDeviceGetHandleByIndex(0)
    used: list[int] = []
    measure(command, folder, watch=lambda _: used.append(pynvml.nvmlDeviceGetMemoryInfo(gpu).used))
    return max(used)


def report_sweeps(convcheck: Path, baselines: Path, folder: Path) -> None:
    lines = csv.reader(check_output([baselines], text=True).splitlines(), delimiter="\t")
    baseline = {name: f"{1e3 * float(seconds):.2f}" for name, seconds in lines}
    print("| Sweep | convcheck, ms | Floor, ms | Copy-back, ms |\n|---|--:|--:|--:|")
    for name, seconds in times_alone([convcheck, "run", CASES], "sweep_seconds", folder).items():
        others = [baseline.get(f"{kind} {name}", "") for kind in ("floor", "copy-back")]
        print(f"| {name} | {1e3 * seconds:.2f} | {' | '.join(others)} |")


def report_one_case(convcheck: Path, baselines: Path, folder: Path) -> None:
    run: Command = [convcheck, "run", CASES, "--filter"]
    print("\n| One case, start to exit | Cold, s | Cached, s |\n|---|--:|--:|")
    for name in ("f32-f16", "f32-e4m3", "f32-f16 wrong on every input"):
        folders = [folder / f"{name} {i}" for i in range(3)]
        cold, cached = [median(measure([*run, name], f)[0] for f in folders) for _ in range(2)]
        print(f"| {name} | {cold:.2f} | {cached:.2f} |")
    pynvml.nvmlInit()
    context = peak_of_gpu_memory([baselines, "idle"], folder)
    used = peak_of_gpu_memory([*run, "f32-f16"], folder)
    print(f"\nGPU memory beyond a bare context: {(used - context) / 1e6:.0f} MB")
    pynvml.nvmlShutdown()


def report_diagnosis(convcheck: Path, folder: Path) -> None:
    run: Command = [convcheck, "run", HERE / "diagnosis" / "times.json"]
    print("\n| Failing row | Diagnosis, s |\n|---|--:|")
    for name, seconds in times_alone(run, "diagnosis_seconds", folder, exit_code=1).items():
        print(f"| {name} | {seconds:.2f} |")


def main(convcheck: Path, folder: Path) -> None:
    baselines = folder / "baselines"
    flags = ["-O3", "-std=c++20", "-arch=native"]
    check_call(["nvcc", *flags, HERE / "gpu" / "baselines.cu", "-o", baselines])
    report_sweeps(convcheck, baselines, folder)
    report_one_case(convcheck, baselines, folder)
    report_diagnosis(convcheck, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]).resolve(), Path(name))
