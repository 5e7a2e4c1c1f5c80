"""Times sweeps through a whole kernel and through PyTorch, beside the subjects' own times.

usage: gpu_arrays.py CONVCHECK
Needs nvcc, and PyTorch and CuPy in the Python that runs it. Prints Markdown.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cupy
import torch
from timing import measure, row_times

HERE = Path(__file__).resolve().parent
KERNELS = HERE / "gpu" / "array_kernels.cu"
CASTS = HERE.parent / "examples" / "frameworks" / "torch_casts.py"
TARGETS = {"f16": torch.float16, "e4m3": torch.float8_e4m3fn}
CHUNK = 1 << 28
REPEATS = 7


def for_all_inputs(chunk: Callable[[], object]) -> float:
    """Milliseconds for as many chunks as hold 2^32 elements."""
    times = []
    for _ in range(REPEATS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(2**32 // CHUNK):
            chunk()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def checked(convcheck: str, keys: dict[str, object]) -> tuple[float, float, float]:
    """Milliseconds for the sweep and for the row, and seconds for a cached run of one case."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = [{"id": str(n), "from": "f32"} | keys for n in range(REPEATS)]
        (folder / "cases.json").write_text(json.dumps({"cases": cases}))
        run = [convcheck, "run", "cases.json", "--device", "cuda:0", "--python", sys.executable]

        rows = row_times([*run, "--jobs", "1"], folder).values()
        sweep, row = (
            1e3 * statistics.median(row[key] for row in rows)
            for key in ("sweep_seconds", "seconds")
        )
        return sweep, row, min(measure([*run, "--filter", "0"], folder)[0] for _ in range(2))


def main(convcheck: str) -> None:
    source = torch.randn(CHUNK, device="cuda")
    copy = torch.empty_like(source)
    bytes_a_ms = 8 * 2**32 / for_all_inputs(lambda: copy.copy_(source))
    kernels = cupy.RawModule(code=KERNELS.read_text())
    print(f"{torch.cuda.get_device_name()}; a copy moves {bytes_a_ms / 1e9:.2f} TB/s\n")
    print("| Subject | Its own time | Target | Sweep | Row | Run of one case |")
    print("|---|---|---|---|---|---|")

    def report(name: str, own: float, target: float, keys: dict[str, object]) -> None:
        sweep, row, whole = checked(convcheck, keys)
        print(
            f"| {name} | {own:.1f} ms | {target:.1f} ms | {sweep:.1f} ms | {row:.0f} ms "
            f"| {whole:.2f} s |"
        )

    for to, dtype in TARGETS.items():
        launch = partial(kernels.get_function(f"to_{to}"), (CHUNK // 256,), (256,))
        own = for_all_inputs(partial(launch, (source.data_ptr(), copy.data_ptr(), CHUNK)))
        # Each array is written once beforehand, and read once afterwards.
        traffic = 2 * (4 + dtype.itemsize) * 2**32 / bytes_a_ms
        subject = {"kernel": f"to_{to}", "source": str(KERNELS)}
        saturation = "finite" if to == "e4m3" else "none"
        report(
            f"Kernel, f32 to {to}",
            own,
            1.5 * own + traffic,
            {"to": to, "saturation": saturation, "subject": subject},
        )
    for to, dtype in TARGETS.items():
        own = for_all_inputs(partial(source.to, dtype))
        subject = {"python": f"{CASTS}:to_{to}", "array": "torch"}
        report(f"PyTorch, f32 to {to}", own, own + 20, {"to": to, "subject": subject})


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
