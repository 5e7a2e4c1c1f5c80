"""Times each command that reads cases, and each kind of subject, from start to exit.

usage: commands.py CONVCHECK
Needs NumPy. Inputs are drawn afresh on each run. Prints Markdown.
"""

import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

from timing import measure

FORMATS = ["f64", "f32", "f16", "bf16", "e4m3", "e5m2", "e2m1", "i8", "i32", "u16"]
Case = dict[str, object]


def many_cases(count: int) -> list[Case]:
    return [
        {"id": f"case/{n}", "from": random.choice(FORMATS), "to": random.choice(FORMATS)}
        | {"round": random.choice(["rn", "rz"]), "subject": {"body": f"convert_{n}(src, dst);"}}
        for n in range(count)
    ]


def many_witnesses(count: int) -> list[Case]:
    witnesses = [{"in": random.gauss(0, 10 ** random.randrange(-9, 9))} for _ in range(count)]
    return [{"id": "witnesses", "from": "f64", "to": "f32", "witnesses": witnesses}]


def one_case(subject: dict[str, str], **keys: object) -> list[Case]:
    return [{"id": "a", "from": "f32", "to": "f64", "on": "cpu", "subject": subject} | keys]


def main(convcheck: str, folder: Path) -> None:
    def report(name: str, words: str, cases: list[Case] | None = None, exit_code: int = 0) -> None:
        command = [convcheck, *words.split()]
        if cases:
            (folder / "cases.json").write_text(json.dumps({"cases": cases}))
            command.append("cases.json")
        shutil.rmtree(folder / "cache", ignore_errors=True)
        first, *later = (measure(command, folder, exit_code)[0] for _ in range(4))
        print(f"| {name} | {first:.3f} | {min(later):.3f} |", flush=True)

    print("| Start to exit | Empty cache, s | Again, s |\n|---|--:|--:|")
    report("`--help`", "--help")
    report("`convert`, one value", "convert --from f32 --to f16 1")
    report("`list`, the catalogue", "list")
    report("`devices`", "devices")
    for count in (1_000, 10_000):
        report(f"`list`, {count:,} cases", "list", many_cases(count))
    for count in (10_000, 100_000):
        cases = many_witnesses(count)
        report(f"`list`, {count:,} witnesses", "list", cases)
        report(f"`run`, {count:,} witnesses", "run --device=cpu --inputs=witnesses", cases)

    (folder / "casts.py").write_text("def widen(x): return x.astype('float64')\n")
    body = {"src_type": "float", "dst_type": "double", "body": "dst[0] = src[0];"}
    function = {"python": "casts.py:widen", "array": "numpy"}
    run = f"run --device=cpu --python={sys.executable}"
    report("`run`, a body on `cpu`", run, one_case(body))
    wrong = body | {"body": "dst[0] = src[0] + 0.0f;"}
    report("`run`, a body that fails, with its diagnosis", run, one_case(wrong), 1)
    report("`run`, a NumPy function", run, one_case(function))
    report("`run`, a block quantiser", f"{run} --filter=blocks/bf16-mxfp4/correct")
    report("`identify`, a body", "identify --device=cpu --inputs=quick", one_case(body))
    report("`run`, the catalogue", "run --allow-unverified")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(str(Path(sys.argv[1]).resolve()), Path(name))
