"""Times one header case on the GPU, cold and cached, beside nvcc alone.

usage: header_latency.py CONVCHECK
Needs CUTLASS's headers: examples/headers/fetch cutlass
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from timing import Command, measure

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples" / "headers"


def main(convcheck: Path, folder: Path) -> None:
    includes = [f"-I{EXAMPLES}", f"-I{EXAMPLES}/packages/cutlass_library/source/include"]
    flags = ["-std=c++17", "--expt-relaxed-constexpr", "-arch=compute_90", "-ptx", *includes]
    nvcc: Command = ["nvcc", *flags, HERE / "headers" / "alone.cu"]
    case = ["--device", "cuda", "--filter", "cutlass/f32-f16/x1"]
    run: Command = [convcheck, "run", EXAMPLES / "cutlass.json", *case]
    print("| One CUTLASS case | Seconds |\n|---|--:|")
    for name, command in {"nvcc alone": nvcc, "Empty cache": run, "Cached": run}.items():
        print(f"| {name} | {median(measure(command, folder / str(i))[0] for i in range(3)):.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]).resolve(), Path(name))
