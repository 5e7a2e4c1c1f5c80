"""Times one header case on the GPU, cold and cached, beside nvcc alone: latency.py BINARY

Needs CUTLASS's headers: examples/headers/fetch cutlass
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples" / "headers"


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_CACHE_HOME": folder, "CUDA_CACHE_PATH": folder}
        includes = [f"-I{EXAMPLES}", f"-I{EXAMPLES}/packages/cutlass_library/source/include"]
        flags = ["-std=c++17", "--expt-relaxed-constexpr", "-arch=compute_90", "-ptx", *includes]
        alone = [
            seconds("nvcc", *flags, HERE / "alone.cu", "-o", f"{folder}/ptx") for _ in range(2)
        ]
        print(f"nvcc alone {min(alone):.2f} s")
        run = [sys.argv[1], "run", str(EXAMPLES / "cutlass.json"), "--device", "cuda"]
        run += ["--filter", "cutlass/f32-f16/x1", "--ledger", f"{folder}/ledger.json"]
        print(f"cold       {seconds(*run):.2f} s")
        print(f"cached     {sorted(seconds(*run) for _ in range(3))[1]:.2f} s")


if __name__ == "__main__":
    main()
