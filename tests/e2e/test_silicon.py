"""The oracle against a real GPU's own outputs, and the stored ledgers against the catalogue."""

import json
import lzma

from conftest import ROOT

CAPTURE = ROOT / "tests" / "fixtures" / "sm_90-outputs.json.xz"
# A lane's bits, and the largest magnitude that is not a NaN.
FLOATS = {
    "f64": (64, 0x7FF << 52),
    "f32": (32, 0xFF << 23),
    "tf32": (32, 0xFF << 23),
    "f16": (16, 0x7C00),
    "bf16": (16, 0x7F80),
    "e4m3": (8, 0x7E),
    "e5m2": (8, 0x7C),
}
# Forms where the GPU departs from the manual at one of the captured inputs.
DEPARTURES = {
    "cvt.rm.ftz.f16.f32",
    "cvt.rp.ftz.f16.f32",
    "cvt.rp.ftz.sat.f16.f32",
    "cvt.rn.ftz.f32.f64",
    "cvt.rna.tf32.f32",
    "cvt.rna.satfinite.tf32.f32",
}


def lanes(form, text):
    """The register's lanes, with every NaN made equal."""
    register = int(text, 16)
    kind, _, count = form.split(".")[-2].partition("x")
    if kind not in FLOATS:
        return register
    bits, largest = FLOATS[kind]
    codes = [register >> bits * lane & (1 << bits) - 1 for lane in range(int(count or 1))]
    return ["nan" if code % (1 << bits - 1) > largest else code for code in codes]


def test_the_oracle_agrees_with_a_real_gpu_on_every_form_it_has(convcheck):
    capture = json.loads(lzma.decompress(CAPTURE.read_bytes()))
    assert len(capture["forms"]) == 864
    departing = set()
    for form, captured in capture["forms"].items():
        codes = capture["inputs"][captured["operands"][0]].split()
        operands = range(len(captured["operands"]))
        calls = [
            " ".join("0x" + codes[(i + 61 * k) % len(codes)] for k in operands)
            for i in range(len(codes))
        ]
        answers = convcheck(
            "convert", "--ptx", form, "--bits", stdin="\n".join(calls)
        ).stdout.split()
        pairs = zip(answers, captured["results"].split(), strict=True)
        if any(lanes(form, ours) != lanes(form, theirs) for ours, theirs in pairs):
            departing.add(form)
    assert departing == DEPARTURES


def test_the_stored_reports_gate_green(convcheck):
    policy = ROOT / "reports" / "policy.json"
    stored = sorted(set(policy.parent.glob("*.json")) - {policy})
    done = convcheck("gate", *stored, "--policy", policy, "--cases", ROOT / "cases")
    assert done.returncode == 0, done.stdout + done.stderr
