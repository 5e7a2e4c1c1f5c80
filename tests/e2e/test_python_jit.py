"""What runs in place of compiled code never passes in its name."""

import pytest
from python_cases import function, needs, run_python

# Eagerly, `wrong` is right. The backend "eager" runs dynamo's graphs as they are, which is quick.
DYNAMO = """import torch
from torch.utils._python_dispatch import TorchDispatchMode
def compiled(f, **keys): return torch.compile(f, **{'backend': 'eager'} | keys)
def widen(x): return x.float()
def doubles(x): return x.float() * (2 if torch.compiler.is_compiling() else 1)
def broken(graph, inputs): raise RuntimeError('no such instruction')
def in_a_loop(x):
    for _ in range(1):
        torch._dynamo.graph_break()
    return doubles(x)
class Mode(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None): return op(*args, **kwargs or {})
wrong = compiled(doubles)
"""


def outcomes_and_messages(convcheck, files, array, device="cpu", env=None, **keys):
    """Each file's `f` widens i8 to f32."""
    cases = []
    for name, text in files.items():
        convcheck.write(f"{name}.py", text)
        cases.append(
            function("f", "i8>f32", {"on": device[:4]}, name, f"{name}.py", array=array, **keys)
        )
    run = run_python(convcheck, cases, "--device", device, env=env)
    return {
        name: f"{outcome}: {run[name].get('message', '')}"
        for name, outcome in run.outcomes().items()
    }


def check(convcheck, preamble, table, array, **keys):
    """The table gives each row's code, and its outcome or else words of why it is unverified."""
    files = {name: preamble + code for name, (code, _) in table.items()}
    found = outcomes_and_messages(convcheck, files, array, **keys)
    for name, (_, expected) in table.items():
        if expected in ("pass", "value", "crash"):
            assert found[name] == f"{expected}: ", name
        else:
            assert found[name].startswith("no_framework") and expected in found[name], name


def test_dynamo_compiles_or_the_row_is_unverified(convcheck):
    needs("torch")
    table = {
        "right": ("f = compiled(widen)", "pass"),
        "wrong": ("f = wrong", "value"),
        "graph_break": ("@compiled\ndef f(x): y = widen(x); print(end=''); return y", "pass"),
        "module": (
            "class M(torch.nn.Module): forward = staticmethod(widen)\nf = compiled(M())",
            "pass",
        ),
        "warmed_up": ("f = compiled(widen)\nf(torch.ones(3))\ntorch.compiler.reset()", "pass"),
        "backend_fails": ("f = compiled(doubles, backend=broken)", "crash"),
        "suppressed": (
            "torch._dynamo.config.suppress_errors = True\nf = compiled(doubles, backend=broken)",
            "no such instruction",
        ),
        "caught": (
            "def f(x):\n    try: return compiled(doubles, backend=broken, fullgraph=True)(x)\n"
            "    except Exception: return widen(x)",
            "no such instruction",
        ),
        "disabled": ("f = compiled(doubles, disable=True)", "`disable`"),
        "stance": ("f = torch.compiler.set_stance('force_eager')(wrong)", "set_stance"),
        "other_backend": (
            "torch.compiler.set_stance(force_backend='eager')\nf = compiled(widen, backend=broken)",
            "set_stance",
        ),
        "frame_skipped": ("f = compiled(in_a_loop)", "gave up on in_a_loop"),
        "inner_frame_skipped": ("f = compiled(lambda x: in_a_loop(x + 0))", "gave up on in_a_loop"),
        "dispatch_mode": ("def f(x):\n    with Mode(): return wrong(x)", "no compiled graph"),
        # After a call with nothing to compile, dynamo skips the function for good.
        "skipped_later": (
            "empty = torch.empty(0)\nf = compiled(lambda x: widen(x) if len(x) else empty)",
            "min_length",
        ),
        "early_return": ("f = compiled(lambda x: widen(x) if len(x) else torch.empty(0))", "pass"),
    }
    check(convcheck, DYNAMO, table, "torch")


def test_dynamo_compiles_past_its_limit(convcheck):
    needs("torch")
    # Each length up to 20 is a compilation of its own.
    code = (
        "torch._dynamo.config.recompile_limit = 2\n"
        "g = compiled(lambda x, n: doubles(x) if n == '{}' else widen(x))\n"
        "def f(x): return g(x, str(min(len(x), 20)))"
    )
    table = {"right": (code.format(99), "pass"), "wrong": (code.format(19), "value")}
    check(convcheck, DYNAMO, table, "torch", contiguous=True)


@pytest.mark.parametrize("switch", ["TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE"])
def test_a_switch_in_the_environment_costs_only_rows_that_compile(convcheck, switch):
    needs("torch")
    table = {
        "compiles": (DYNAMO + "f = wrong", switch),
        "eager": (
            "import sys\ndef f(x): assert 'torch._dynamo' not in sys.modules; return x.float()",
            "pass",
        ),
    }
    check(convcheck, "", table, "torch", env={switch: "1"})


def test_inductor_gives_one_verdict_in_any_company(convcheck, device):
    needs("torch")
    convcheck.write(
        "m.py",
        "import torch\ntrip = torch.compile(lambda x, mid: x.to(mid).to(x.dtype))\n"
        "def f16(x): return trip(x, torch.float16)\ndef bf16(x): return trip(x, torch.bfloat16)\n"
        "widen = torch.compile(lambda x: x.float())\n",
    )
    on = {"on": device[:4]}
    # Together they would use up dynamo's recompilations before the last.
    cases = [
        function(mid, f"{ends}>{ends}", on | {"via": mid}, f"{ends}-{mid}", "m.py", array="torch")
        for ends in ["f64", "f32"]
        for mid in ["bf16", "f16"]
    ]
    cases.append(function("widen", "i8>f32", on, file="m.py", array="torch"))
    options = ["--device", device, "--inputs", "quick", "--jobs", 1]
    whole = run_python(convcheck, cases, *options)
    alone = run_python(convcheck, cases, *options, "--filter", "f32-f16")
    assert whole["f32-f16"] == alone["f32-f16"]
    assert whole.outcomes()["f32-f16"] in ("pass", "value")
    assert whole.outcomes()["widen"] == "pass"


@pytest.mark.parametrize(("value", "expected"), [("1", "pass"), ("0", "PYTORCH_JIT")])
def test_torchscript(convcheck, value, expected):
    needs("torch")
    if not hasattr(__import__("torch").jit, "script"):
        pytest.skip("NOT RUN, this PyTorch has no TorchScript")
    table = {
        "script": ("@torch.jit.script\ndef f(x): return x.float()", expected),
        "eager": ("def f(x): return x.float()", "pass"),
    }
    check(convcheck, "import torch\n", table, "torch", env={"PYTORCH_JIT": value})


TRITON = """import torch, triton, triton.language as tl
@triton.jit
def kernel(src, dst, n):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(dst + at, tl.load(src + at, mask=at < n).to(tl.float32), mask=at < n)
def f(x):
    y = x.new_empty(len(x), dtype=torch.float32)
    kernel[(triton.cdiv(len(x), 1024),)](x.contiguous(), y, len(x))
    return y
"""


def test_tritons_interpreter_verifies_nothing(convcheck, device):
    needs("torch", "triton")
    switch = "import os\nos.environ['TRITON_INTERPRET'] = '1'\n"
    table = {"interpreted": (switch + TRITON, "TRITON_INTERPRET")}
    if device != "cpu":
        table["compiled"] = (TRITON, "pass")
    check(convcheck, "", table, "torch", device=device)


def test_jax_compiles_or_the_row_is_unverified(convcheck):
    needs("jax")
    preamble = "import jax\ng = jax.jit(lambda x: x.astype('float32'))\n"
    table = {
        "right": ("f = g", "pass"),
        "setting": ("jax.config.update('jax_disable_jit', True)\nf = g", "switched off"),
        "context": ("def f(x):\n    with jax.disable_jit(): return g(x)", "switched off"),
        "context_off": ("def f(x):\n    with jax.disable_jit(False): return g(x)", "pass"),
        "pallas": (
            "from jax.experimental import pallas\n"
            "def kernel(x, y): y[...] = x[...].astype('float32')\n"
            "def f(x): return pallas.pallas_call(\n"
            "    kernel, jax.ShapeDtypeStruct(x.shape, 'float32'), interpret=True)(x)",
            "Pallas",
        ),
    }
    check(convcheck, preamble, table, "jax")
    table = {"environment": ("f = g", "JAX_DISABLE_JIT")}
    check(convcheck, preamble, table, "jax", env={"JAX_DISABLE_JIT": "1"})


@pytest.mark.parametrize("switch", [None, "NUMBA_DISABLE_JIT", "NUMBA_ENABLE_CUDASIM"])
def test_numba_compiles_or_the_row_is_unverified(convcheck, switch):
    needs("numba")
    table = {
        "jitted": (
            "import numba\nf = numba.njit(lambda x: x.astype(np.float32))",
            switch or "pass",
        ),
        "plain": ("def f(x): return x.astype(np.float32)", "pass"),
    }
    check(convcheck, "import numpy as np\n", table, "numpy", env=switch and {switch: "1"})
