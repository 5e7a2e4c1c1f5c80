"""Finds the least fault of each kind that the statistical tests see, from f32 to bf16."""

import json
import sys
import tempfile
from pathlib import Path

from timing import measure

START = "unsigned x = src[0], e = x >> 23 & 255, f = x & 0xffff, r = rbits[0] & 0xffff;"
# What is added to the dropped bits `f`, where `r` is right. The fault's size is SIZE / 65536.
FAULTS = {
    "The chance is too low, everywhere": "r < SIZE ? 0 : r - SIZE",
    "The same, in one binade": "e != 77 ? r : r < SIZE ? 0 : r - SIZE",
    "It never rounds away below this fraction": "f < SIZE ? 0 : r",
    "The same, in one binade ": "e == 77 && f < SIZE ? 0 : r",
    "It always rounds away within this of the top": "f > 65536 - SIZE ? 0xffff : r",
}
REPEATING = """
import numpy as np
def cast(x, rbits):
    random = np.random.default_rng(rbits[:1])
    own = random.integers(1 << 16, size=x.size, dtype="u4")
    repeats = random.integers(1 << 16, size=x.size) < SIZE
    noise = np.where(repeats, np.resize(own[:4096], x.size), own)
    return ((x.copy().view("u4") + noise) >> 16).astype("u2")
"""
SIZES = [round(128 * 2 ** (step / 4)) for step in range(34)]


def is_found(binary: Path, folder: Path, subject: dict[str, str]) -> bool:
    domain = {"min": -1e38, "max": 1e38}
    case = {"id": "a", "from": "f32", "to": "bf16", "round": "rs", "rbits": "opaque", "on": "cpu"}
    known = {"reason": "planted", "kind": "statistics", "count": {"exhaustive": 1}}
    case_file = {"cases": [case | {"domain": domain, "subject": subject, "known_failure": known}]}
    (folder / "cases.json").write_text(json.dumps(case_file))
    options = ["--device", "cpu", "--inputs", "quick", "--python", sys.executable]
    measure([binary, "run", "cases.json", *options], folder)
    return bool(json.loads((folder / "ledger.json").read_text())["results"][0]["findings"])


def subject_with(fault: str, size: int, folder: Path) -> dict[str, str]:
    if fault in FAULTS:
        noise = FAULTS[fault].replace("SIZE", str(size))
        return {"body": f"{START} dst[0] = (x + ({noise})) >> 16;"}
    (folder / "casts.py").write_text(REPEATING.replace("SIZE", str(size)))
    return {"python": "casts.py:cast", "array": "numpy"}


def main(binary: Path) -> None:
    print("| Fault | Least that is found |\n|---|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for fault in [*FAULTS, "This share of elements repeats an earlier one's noise"]:
            missed, found = -1, len(SIZES) - 1
            while found - missed > 1:
                middle = (missed + found) // 2
                if is_found(binary, folder, subject_with(fault, SIZES[middle], folder)):
                    found = middle
                else:
                    missed = middle
            print(f"| {fault.strip()} | {SIZES[found] / 655.36:.1f}% |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
