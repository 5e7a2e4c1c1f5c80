"""Cuts the repository's own files into small first inputs, and a dictionary, for each target.

usage: seeds.py FOLDER
"""

import json
import re
import sys
from pathlib import Path

from commented_json import without_comments

ROOT = Path(__file__).resolve().parents[2]


def texts(*globs):
    return [path.read_text() for glob in globs for path in sorted(ROOT.glob(glob))]


def found(pattern, *globs):
    return sorted({match for text in texts(*globs) for match in re.findall(pattern, text)})


def documents(key):
    """The files, and the manual's examples, that have this key at the top."""
    files = texts(
        "cases/**/*.json", "examples/**/*.json", "tests/fixtures/*.json", "tests/fuzz/*.json"
    )
    examples = found(r"(?s)```json\n(\{.*?)```", "docs/*.md")
    return [each for each in map(without_comments, files + examples) if key in each]


def with_short_matrix(entry):
    matrix = {name: values[-1:] for name, values in entry.get("matrix", {}).items()}
    return entry | {"matrix": matrix} if matrix else entry


def case_files():
    for file in documents("cases"):
        defaults = with_short_matrix(file.get("defaults", {}))
        for entry in [] if "results" in file else file["cases"]:
            yield json.dumps({"defaults": defaults, "cases": [with_short_matrix(entry)]})
    yield from found(r"(?s)```json\n(\{.*?)```", "docs/cases.md")


def ledgers():
    for ledger in documents("results"):
        for case in ledger["cases"]:
            rows = [row for row in ledger["results"] if row["case"] == case["id"]]
            yield json.dumps(ledger | {"cases": [case], "results": rows})


def values():
    rows = found(r'\{"(\w+)", "([^"]*)"', "tests/unit/text/values_test.cpp")
    return [*map(" ".join, rows), "f64 0x1.8p-1074", "ue5m3_bias15_ieee_nozero 1e-3"]


def npy_files():
    header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }\n"
    size = chr(len(header))
    return [f"\x93NUMPY{lead}{header}" for lead in (f"\1\0{size}\0", f"\2\0{size}\0\0\0")]


SEEDS = {
    "cases": case_files(),
    "ledger": ledgers(),
    "policy": map(json.dumps, documents("waivers")),
    "value": values(),
    "ptx": found(r"cvt\.[\w.]+", "docs/*.md", "tests/unit/cases/*.cpp"),
    "npy": npy_files(),
}
WORD_SOURCES = {
    "cases": ["cases/case.schema.json", "src/text/*names.cpp"],
    "ledger": ["src/ledger/schema.hpp", "src/ledger/vocabulary.hpp"],
    "policy": ["src/gate/policy.*", "src/ledger/vocabulary.hpp"],
    "value": ["src/text/names.cpp", "tests/unit/text/values_test.cpp"],
    "ptx": ["src/cvt/syntax.cpp"],
    "npy": ["src/convert/npy.cpp"],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir()
    for index, seed in enumerate(seeds):
        (folder / str(index)).write_text(seed, "latin-1" if target == "npy" else "utf-8")
    assert any(folder.iterdir()), f"no seeds for {target}"
    words = found(r'"[\w.+-]{1,30}"', *WORD_SOURCES[target])
    folder.with_suffix(".dict").write_text("\n".join(words) + "\n")
