"""A Python function that reads outside its inputs fails."""

from python_cases import function, needs, run_python


def test_on_the_cpu(convcheck):
    stochastic = {"round": "rs", "rbits": {"bits": 16}, "domain": "finite"}
    sound = [
        function("sound"),
        function("reads_whole_vectors", case_id="aligned", align=16, contiguous=True),
        function("stochastic_bf16", "f32>bf16", stochastic),
    ]
    faulty = [
        function("reads_past_its_input"),
        function("reads_before_its_input"),
        function("reads_whole_vectors"),
        function("stochastic_bf16_reads_past_its_rbits", "f32>bf16", stochastic),
    ]
    run = run_python(convcheck, faulty + sound, "--inputs", "quick")
    assert run.outcomes() == {case["id"]: "pass" for case in sound} | {
        case["id"]: "overread" for case in faulty
    }


def test_torch(convcheck, device):
    needs("torch", *([] if device == "cpu" else ["triton"]))
    on_the_cpu = "import ctypes\ndef read(x, at): ctypes.string_at(x.data_ptr() + at, 1)\n"
    on_a_gpu = (
        "import triton, triton.language as tl\n"
        "@triton.jit\ndef kernel(src, dst, at): tl.store(dst, tl.load(src + at))\n"
        "def read(x, at): kernel[(1,)](x, x.new_empty(1), at)\n"
    )
    convcheck.write(
        "m.py",
        (on_the_cpu if device == "cpu" else on_a_gpu) + "def reading(x, at):\n"
        "    if len(x): read(x, at)\n    return x.float()\n"
        "def past(x): return reading(x, len(x))\ndef before(x): return reading(x, -1)\n"
        "def sound(x): return reading(x, len(x) - 1)\n",
    )
    expected = {"past": "overread", "before": "overread", "sound": "pass"}
    cases = [
        function(name, "i8>f32", {"on": device[:4]}, file="m.py", array="torch")
        for name in expected
    ]
    assert run_python(convcheck, cases, "--device", device).outcomes() == expected


def test_cupy(convcheck, gpu):
    needs("cupy")
    convcheck.write(
        "m.py",
        "import cupy\nread = cupy.RawKernel(\n"
        """    'extern "C" __global__ void k(char* x, int at, char* y) { *y = x[at]; }', 'k')\n"""
        "def reading(x, at):\n"
        "    if len(x): read((1,), (1,), (x, cupy.int32(at), cupy.empty(1)))\n"
        "    return x.astype('f4')\n"
        "def past(x): return reading(x, len(x))\ndef sound(x): return reading(x, len(x) - 1)\n",
    )
    expected = {"past": "overread", "sound": "pass"}
    cases = [function(name, "i8>f32", file="m.py", array="cupy") for name in expected]
    assert run_python(convcheck, cases, "--device", gpu).outcomes() == expected
