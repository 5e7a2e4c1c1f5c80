"""Times the batch oracle beside its peers, and `convcheck convert`. Needs NumPy and ml_dtypes.

Usage: oracle.py BUILD_FOLDER, after building its targets convcheck and bench_oracle.
Rates are millions a second of CPU time, and the best of several runs.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

Rates = dict[tuple[str, str, str, str], float]

CACHED_COUNT = 1 << 15
LINE_COUNT = 1 << 22
KINDS = ("bits", "normal")
DTYPES: dict[str, Any] = {
    "f64": np.float64,
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e2m1": ml_dtypes.float4_e2m1fn,
}


def make_inputs(source: str, kind: str, count: int) -> Any:
    generator = np.random.default_rng(1)
    dtype = np.dtype(DTYPES[source])
    if kind == "normal":
        return generator.standard_normal(count).astype(dtype)
    return np.frombuffer(generator.bytes(count * dtype.itemsize), dtype)


def numpy_rate(source: str, target: str, kind: str) -> float:
    results = np.empty(CACHED_COUNT, DTYPES[target])
    cast = partial(np.copyto, results, make_inputs(source, kind, CACHED_COUNT), "unsafe")
    with np.errstate(all="ignore"):
        seconds = min(timeit.repeat(cast, timer=time.thread_time, number=10, repeat=20))
    return 10 * CACHED_COUNT / seconds / 1e6


def native_rates(build: Path) -> Rates:
    rates = {}
    for line in subprocess.check_output([build / "bench_oracle"], text=True).splitlines():
        who, source, target, kind, rate = line.split("\t")
        rates[who, source, target, kind] = float(rate)
    return rates


def print_peers(rates: Rates) -> None:
    print("| Pair | Inputs | Oracle | CUDA headers | NumPy, ml_dtypes |\n|---|---|---|---|---|")
    for (who, source, target, kind), rate in rates.items():
        if who == "oracle" and kind in KINDS:
            peers = rates.get(("cuda", source, target, kind)), numpy_rate(source, target, kind)
            cells = [f"{peer:.0f} ({rate / peer:.1f}x)" if peer else "not run" for peer in peers]
            print(f"| {source} to {target} | {kind} | {rate:.0f} | {' | '.join(cells)} |")
    print("\n| Pair, 2^26 values | Oracle | Memory's limit |\n|---|---|---|")
    for (who, source, target, kind), limit in rates.items():
        if who == "memory":
            rate = rates["oracle", source, target, kind]
            print(f"| {source} to {target} | {rate:.0f} | {limit:.0f} |")


def print_every_pair(rates: Rates) -> None:
    print("\n| Every pair | Slowest | Median | Pairs under 300 |\n|---|---|---|---|")
    for mode in ("rn", "rm"):
        pairs = {f"{key[1]} to {key[2]}": rate for key, rate in rates.items() if key[0] == mode}
        slowest = min(pairs, key=pairs.__getitem__)
        slow = sum(rate < 300 for rate in pairs.values())
        median = statistics.median(pairs.values())
        print(
            f"| {mode} | {pairs[slowest]:.0f} ({slowest}) | {median:.0f} | {slow} of {len(pairs)} |"
        )


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command_seconds(command: list[str], content: bytes) -> float:
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink:
        source.write(content)
        times = []
        for _ in range(5):
            source.seek(0)
            sink.seek(0)
            start = child_seconds()
            subprocess.run(command, stdin=source, stdout=sink, check=True)
            times.append(child_seconds() - start)
        return min(times)


def print_convert(build: Path) -> None:
    command = [str(build / "convcheck"), "convert", "--from", "f32", "--to", "f16"]
    bits = make_inputs("f32", "bits", LINE_COUNT)
    normal = make_inputs("f32", "normal", LINE_COUNT)
    patterns = "".join(f"{code:#010x}\n" for code in bits.view(np.uint32).tolist())
    decimals = "".join(f"{value:.9g}\n" for value in normal.tolist())
    print("\n| `convert`, f32 to f16 | Rate |\n|---|---|")
    for name, options, content in [
        ("Lines of bit patterns", ["--bits"], patterns.encode()),
        ("Lines of decimals", ["--bits"], decimals.encode()),
        ("A raw array", ["--input", "-", "--output", "-"], bits.tobytes()),
    ]:
        print(f"| {name} | {LINE_COUNT / command_seconds(command + options, content) / 1e6:.1f} |")
    print(f"\nOne value, start to exit: {1e3 * command_seconds([*command, '1'], b''):.1f} ms")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    rates = native_rates(build)
    print_peers(rates)
    print_every_pair(rates)
    print_convert(build)


if __name__ == "__main__":
    main()
