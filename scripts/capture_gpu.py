"""Records what a GPU gives for every cvt form that it has, so that CI can hold the oracle to it.

usage: capture_gpu.py CONVCHECK OUTPUT.json.xz
Needs CuPy. Only the forms' names come from convcheck: the inputs and the kernel are made here.
"""

import json
import lzma
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import cupy

CALLS = 192
FLOATS = {
    "f64": (11, 52),
    "f32": (8, 23),
    "f16": (5, 10),
    "bf16": (8, 7),
    "e4m3": (4, 3),
    "e5m2": (5, 2),
}
# Where the targets' ranges begin and end.
EXPONENTS = [
    -150,
    -149,
    -127,
    -126,
    -25,
    -24,
    -17,
    -15,
    -14,
    -10,
    -7,
    -2,
    -1,
    0,
    1,
    6,
    7,
    8,
    14,
    15,
    16,
    30,
    31,
    32,
    62,
    63,
    64,
    127,
]
KEPT_BITS = [2, 3, 7, 10, 23, 52]


def register_bits(kind: str) -> int:
    lane, _, count = kind.partition("x")
    bits = 1 + sum(FLOATS[lane]) if lane in FLOATS else int(re.sub(r"\D", "", lane))
    return bits * int(count or 1)


def near_a_tie(bits: int, kept: int, generator: random.Random) -> int:
    """A fraction on or next to a value, or a midpoint, of a target that keeps so many bits."""
    dropped = min(max(bits - kept, 1), bits)
    head = generator.choice([generator.getrandbits(bits), (1 << bits) - 1]) >> dropped << dropped
    tail = generator.choice([0, 1 << dropped - 1, 1 << dropped - 1]) + generator.choice(
        [-1, 0, 0, 1]
    )
    return (head + tail) % (1 << bits)


def float_inputs(exponent_bits: int, bits: int, generator: random.Random) -> list[int]:
    top = (1 << exponent_bits) - 1
    ends = [
        field << bits | fraction
        for field in (0, 1, top - 1, top)
        for fraction in (0, 1, (1 << bits) - 1)
    ]
    sign = 1 << exponent_bits + bits
    codes = ends + [code | sign for code in ends]
    while len(codes) < CALLS:
        exponent = generator.choice([e for e in EXPONENTS if 0 <= e + top // 2 <= top])
        kept = generator.choice([*KEPT_BITS, exponent, exponent])
        codes.append(
            generator.choice([0, sign])
            | exponent + top // 2 << bits
            | near_a_tie(bits, kept, generator)
        )
    return codes


def integer_inputs(bits: int, generator: random.Random) -> list[int]:
    codes = [0]
    while len(codes) < CALLS:
        top = generator.randrange(1, bits)
        magnitude = 1 << top | near_a_tie(top, generator.choice([0, *KEPT_BITS]), generator)
        codes.append(generator.choice([magnitude, -magnitude]) % (1 << bits))
    return codes


def inputs_of(kind: str) -> list[int]:
    generator = random.Random(kind)
    lane, packed, _ = kind.partition("x")
    codes = (
        float_inputs(*FLOATS[lane], generator)
        if lane in FLOATS
        else integer_inputs(register_bits(lane), generator)
    )
    if packed:
        return [
            low | high << register_bits(lane)
            for low, high in zip(codes, reversed(codes), strict=True)
        ]
    return codes


def signature(form: str) -> tuple[str, list[str]]:
    """The types of the destination, and of each source operand."""
    parts = form.split(".")
    if "pack" in parts:
        return "b32", ["s32"] * (3 if parts[-1] == "b32" else 2)
    target, source = parts[-2:]
    return target, [source] * (2 if "x2" in target and "x2" not in source else 1)


def kernel(forms: list[str], kinds: list[str]) -> str:
    """Thread i gives operand k the input (i + 61 k) mod CALLS of its type."""
    lines = [
        ".version 8.1",
        ".target sm_90",
        ".address_size 64",
        ".entry capture(.param .u64 in, .param .u64 out) {",
        ".reg .b32 i; .reg .b64 p<3>, q, base;",
        "ld.param.u64 base, [out]; mov.u32 i, %tid.x; mad.wide.u32 q, i, 8, base;",
    ]
    for k in range(3):
        lines.append(f"ld.param.u64 base, [in]; mov.u32 i, %tid.x; add.u32 i, i, {61 * k};")
        lines.append(f"rem.u32 i, i, {CALLS}; mad.wide.u32 p{k}, i, 8, base;")
    for number, form in enumerate(forms):
        target, sources = signature(form)
        into, each = register_bits(target), register_bits(sources[0])
        loads = [
            f"ld.global.b{each} a{k}, [p{k}+{8 * CALLS * kinds.index(sources[0])}];"
            for k in range(len(sources))
        ]
        operands = ", ".join(f"a{k}" for k in range(len(sources)))
        store = f"st.global.b{into} [q+{8 * CALLS * number}], d;"
        lines += [f"{{ .reg .b{into} d; .reg .b{each} a<3>;", *loads]
        lines.append(f"{form} d, {operands}; {store} }}")
    return "\n".join([*lines, "}"])


def main() -> None:
    convcheck, output = sys.argv[1:]
    cases = json.loads(subprocess.check_output([convcheck, "list", "--json"]))
    forms = [
        case["subject"]["ptx"]
        for case in cases
        if case["id"].startswith("ptx/")
        and int(re.sub(r"\D", "", case.get("arch", ["0"])[0])) <= 90
    ]
    inputs = {kind: inputs_of(kind) for kind in sorted({signature(form)[1][0] for form in forms})}
    results = cupy.zeros((len(forms), CALLS), cupy.uint64)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "capture.ptx"
        path.write_text(kernel(forms, list(inputs)))
        function = cupy.RawModule(path=str(path)).get_function("capture")
    function((1,), (CALLS,), (cupy.array(list(inputs.values()), cupy.uint64), results))
    capture = {
        "gpu": cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(),
        "inputs": {kind: " ".join(f"{code:x}" for code in codes) for kind, codes in inputs.items()},
        "forms": {
            form: {"operands": signature(form)[1], "results": " ".join(f"{bits:x}" for bits in row)}
            for form, row in zip(forms, results.tolist(), strict=True)
        },
    }
    Path(output).write_bytes(lzma.compress(json.dumps(capture).encode(), preset=9))


if __name__ == "__main__":
    main()
