"""A Python row depends on its own code, as that is now, and on no other row."""

import os
import py_compile
import signal
import subprocess
import sys

import pytest
from conftest import BINARY
from python_cases import WIDEN, function, message, needs, run_python
from running import processes_working_in, wait_until

# How one row leaves a mark, and how another would see it.
MARKS = {
    "global": ("globals()['mark'] = 1", "'mark' in globals()"),
    "module": ("sys.modules['marked'] = sys", "'marked' in sys.modules"),
    "path": ("sys.path.append('marked')", "'marked' in sys.path"),
    "patch": ("np.mark = 1", "hasattr(np, 'mark')"),
    "environment": ("os.environ['MARK'] = '1'", "'MARK' in os.environ"),
    "folder": ("os.chdir('/')", "os.getcwd() == '/'"),
    "setting": ("np.seterr(under='warn')", "np.geterr()['under'] == 'warn'"),
    "random": ("np.random.seed(7)", "np.random.get_state()[1][0] == 7"),
}


def widening(name, file="m.py", **keys):
    return function(name, "i8>f32", file=file, **keys)


@pytest.mark.parametrize("jobs", [1, 2])
def test_no_row_sees_what_another_left(convcheck, jobs):
    text = "import os, sys, numpy as np\n"
    expected = {}
    for name, (leave, see) in MARKS.items():
        text += f"def leaves_{name}(x): {leave}; return needs_{name}(x)\n"
        text += f"def needs_{name}(x): return x.astype('f4') * ({see})\n"
        text += f"def shuns_{name}(x): return x.astype('f4') * (not ({see}))\n"
        expected |= {f"leaves_{name}": "pass", f"needs_{name}": "value", f"shuns_{name}": "pass"}
    convcheck.write("m.py", text)
    run = run_python(convcheck, [widening(name) for name in expected], "--jobs", jobs)
    assert run.outcomes() == expected


@pytest.mark.parametrize("search", ["", "sys.path.insert(0, os.path.dirname(__file__) + '/lib')"])
def test_each_row_has_its_own_modules_of_one_name(convcheck, search):
    for folder, factor in [("right", 1), ("wrong", 2)]:
        # The adapter has a module of this name too.
        convcheck.write(f"{folder}/{'lib/' if search else ''}memory.py", f"FACTOR = {factor}\n")
        convcheck.write(
            f"{folder}/cast.py",
            f"import os, sys\n{search}\nimport memory\n"
            "def f(x): return x.astype('f4') * memory.FACTOR\n",
        )
    expected = {"right1": "pass", "wrong1": "value", "right2": "pass", "wrong2": "value"}
    cases = [widening("f", f"{name[:-1]}/cast.py", case_id=name) for name in expected]
    assert run_python(convcheck, cases).outcomes() == expected
    assert not list(convcheck.folder.rglob("__pycache__"))


def importing_numpy_also(convcheck, code):
    """The environment in which `import numpy` runs this code too."""
    convcheck.write(
        "shim/numpy.py",
        f"import ctypes, os, sys, threading, time\n{code}\n"
        "sys.path.remove(os.path.dirname(__file__))\ndel sys.modules['numpy']\nimport numpy\n",
    )
    return {"PYTHONPATH": str(convcheck.folder / "shim")}


def shared_library(convcheck, name, source):
    path = convcheck.folder / name
    source = convcheck.write(f"{name}.cpp", f'extern "C" {{ {source} }}')
    subprocess.run(
        ["c++", "-shared", "-fPIC", f"-Wl,-soname,{name}", "-o", path, source], check=True
    )
    return path


# As with the real one, a process cannot use it if its parent has started it.
DRIVER = """int getpid(); static int starter;
int cuInit(int) { if (starter == 0) starter = getpid(); return starter == getpid() ? 0 : 3; }
int cuDeviceGetCount(int*) { return starter == getpid() ? 0 : 3; }"""


@pytest.mark.parametrize(
    ("start", "works", "can_fork"),
    [
        ("pass", "True", True),
        ("sys.it = ctypes.CDLL('./libcuda.so.1')", "sys.it.cuInit(0) == 0", True),
        (
            "sys.it = ctypes.CDLL('./libcuda.so.1'); sys.it.cuInit(0)",
            "sys.it.cuInit(0) == 0",
            False,
        ),
        (
            "sys.it = threading.Thread(target=time.sleep, args=[600]); sys.it.start()",
            "sys.it.is_alive()",
            False,
        ),
        (
            "sys.it = os.spawnlp(os.P_NOWAIT, 'sleep', 'sleep', '600')",
            "os.waitpid(sys.it, os.WNOHANG)[0] == 0",
            False,
        ),
    ],
)
def test_a_framework_is_imported_once_unless_a_fork_would_break_it(
    convcheck, start, works, can_fork
):
    shared_library(convcheck, "libcuda.so.1", DRIVER)
    env = importing_numpy_also(convcheck, f"{start}\nopen('imports', 'a').write('i')")
    convcheck.write("m.py", f"import os, sys\ndef f(x): return x.astype('f4') * ({works})\n")
    run = run_python(
        convcheck, [widening("f", case_id=name) for name in "abc"], "--jobs", 1, env=env
    )
    assert run.outcomes() == dict.fromkeys("abc", "pass"), run.text
    assert len((convcheck.folder / "imports").read_text()) == (1 if can_fork else 4)


@pytest.mark.parametrize(
    ("array", "device"),
    [("torch", "cpu"), ("jax", "cpu"), ("torch", "cuda"), ("jax", "cuda"), ("cupy", "cuda")],
    indirect=["device"],
)
def test_the_real_frameworks_are_imported_before_the_fork(convcheck, array, device):
    needs(array)
    convcheck.write(
        "m.py",
        f"import os\nassert 'packages/{array}' in open(f'/proc/{{os.getppid()}}/maps').read()\n"
        "def f(x): return x.float() if hasattr(x, 'float') else x.astype('float32')\n",
    )
    cases = [widening("f", case_id=name, array=array, keys={"on": device[:4]}) for name in "ab"]
    run = run_python(convcheck, cases, "--device", device)
    assert run.outcomes() == {"a": "pass", "b": "pass"}, run.text


def test_a_death_says_how_it_came_and_what_was_printed(convcheck):
    convcheck.write(
        "m.py",
        "import multiprocessing, os, signal, time\n"
        "def talks(x): print('earlier'); return x.astype('f4')\n"
        "def exits(x): print('last words'); os._exit(7)\n"
        "def leaves_a_child(x):\n"
        "    multiprocessing.get_context('fork').Process(target=time.sleep, args=[600]).start()\n"
        "    os.abort()\n"
        "def kills_its_parent(x): os.kill(os.getppid(), signal.SIGKILL); time.sleep(600)\n"
        "def sound(x): return x.astype('f4')\n",
    )
    deaths = {
        "exits": "last words\nPython exited with status 7",
        "leaves_a_child": "Python died of signal 6",
        "kills_its_parent": "Python died of signal 9",
    }
    run = run_python(convcheck, [widening(name) for name in ["talks", *deaths, "sound"]])
    assert run.outcomes() == dict.fromkeys(deaths, "crash") | {"talks": "pass", "sound": "pass"}
    for name, text in deaths.items():
        assert text in message(run, name)
    assert "earlier" not in message(run, "exits")


def test_a_rows_processes_end_with_it(convcheck):
    convcheck.write(
        "starts.py",
        "import os, subprocess\n"
        "helper = subprocess.Popen(['sleep', '600'], start_new_session=True)\n"
        f"open('pids', 'w').write(f'{{os.getpid()}} {{helper.pid}}')\n{WIDEN}",
    )
    convcheck.write(
        "looks.py",
        "import os\n"
        "assert not set(os.listdir('/proc')) & set(open('pids').read().split())\n" + WIDEN,
    )
    cases = [widening("f", f"{name}.py", case_id=name) for name in ["starts", "looks"]]
    assert run_python(convcheck, cases, "--jobs", 1).outcomes() == {
        "starts": "pass",
        "looks": "pass",
    }


@pytest.mark.parametrize("number", [None, signal.SIGINT, signal.SIGKILL])
def test_no_interpreter_outlives_a_timeout_or_a_signal(convcheck, number):
    convcheck.write(
        "m.py", "import os\ndef f(x):\n    os.setsid(); open('hung', 'w')\n    while 1: 0\n"
    )
    path = convcheck.write("a.json", {"cases": [widening("f")]})
    scratch = convcheck.write("scratch/keep", "").parent
    with subprocess.Popen(
        [BINARY, "run", path, "--python", sys.executable, "--timeout", "60" if number else "5"],
        cwd=convcheck.folder,
        env=convcheck.env | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until((convcheck.folder / "hung").exists)
        assert len(processes_working_in(scratch)) == 2
        if number:
            process.send_signal(number)
        assert process.wait() == (-number if number else 1)
    wait_until(lambda: not processes_working_in(scratch))


FP_STATE = """import ctypes, os, platform
libm = ctypes.CDLL('libm.so.6')
is_x86 = platform.machine() == 'x86_64'
def truncate(): libm.fesetround(0xC00 if is_x86 else 0xC00000)
def set_bits(on_x86, on_arm):
    state = (ctypes.c_uint32 * 8)()
    libm.fegetenv(state)
    state[7 if is_x86 else 0] |= on_x86 if is_x86 else on_arm
    libm.fesetenv(state)
"""
CHANGES = {
    "rounding": "truncate()",
    "vector_rounding": "set_bits(0x4000, 0x400000)",
    "flush_to_zero": "set_bits(0x8000, 1 << 24)",
    "denormals_are_zero": "set_bits(0x40, 1 << 24)",
}


def test_a_changed_fp_state_is_reset_before_the_next_call_and_row(convcheck):
    convcheck.write(
        "m.py",
        FP_STATE + "def plain(x): return x.astype('f4')\n"
        "def truncates(x): truncate(); return plain(x)\n"
        "def truncates_later(x): y = plain(x); truncate(); return y\n"
        "def restores(x): y = truncates(x); libm.fesetround(0); return y\n",
    )
    modes = {"truncates": "rz", "plain": "rz", "restores": "rz", "truncates_later": "rn"}
    cases = [
        function(name, "f64>f32", {"round": mode}, file="m.py") for name, mode in modes.items()
    ]
    run = run_python(convcheck, cases, "--inputs", "quick", "--jobs", 1)
    assert [name for name in modes if run[name]["mismatches"] != 0] == ["plain"]
    assert run.outcomes()["restores"] == "pass"


def test_a_changed_fp_state_is_a_finding_beside_any_other(convcheck):
    text = FP_STATE + "def wrong_too(x): truncate(); return x.astype('f4') * 2\n"
    for name, change in CHANGES.items():
        text += f"def {name}(x): {change}; return x.astype('f4')\n"
    convcheck.write("m.py", text + WIDEN)
    convcheck.write("early.py", f"{FP_STATE}truncate()\n{WIDEN}")
    cases = [widening(name) for name in [*CHANGES, "wrong_too", "f"]]
    run = run_python(convcheck, [*cases, widening("f", "early.py", case_id="on_import")])
    assert run.outcomes() == dict.fromkeys([*CHANGES, "on_import"], "fp_state") | {
        "wrong_too": "fp_state value",
        "f": "pass",
    }


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_changed_fp_state_is_a_finding_in_any_part_of_a_sweep(convcheck, jobs):
    convcheck.write(
        "m.py",
        FP_STATE + "def f(x):\n"
        "    if len(x) > 1 << 20 and x[-3:].tolist() == [-1, -1, -1]: truncate()\n"
        "    return x.astype('i2')\n",
    )
    cases = [function("f", "i8>i16", {"lanes": 3}, file="m.py")]
    run = run_python(convcheck, cases, "--inputs", "exhaustive", "--jobs", jobs)
    assert run.outcomes() == {"f": "fp_state"}


def test_torchs_flushing_is_a_finding(convcheck):
    needs("torch")
    convcheck.write(
        "m.py",
        "import torch\ndef sound(x): return x.float()\n"
        "def flushes(x): torch.set_flush_denormal(True); return x.float()\n",
    )
    expected = {"flushes": "fp_state", "sound": "pass"}
    cases = [widening(name, array="torch", keys={"on": "cpu"}) for name in expected]
    assert run_python(convcheck, cases).outcomes() == expected


def test_what_a_frameworks_import_does_to_the_fp_state_is_undone(convcheck):
    flushes = FP_STATE + CHANGES["flush_to_zero"]
    env = importing_numpy_also(convcheck, flushes)
    convcheck.write("shim/tilus.py", flushes)
    convcheck.write(
        "m.py",
        "import sys\nsys.path.append('shim')\nimport tilus\n"
        "least = 5e-324\nassert least + least != 0\ndef f(x): return x.astype('f4')\n",
    )
    run = run_python(
        convcheck, [function("f", "f64>f32", file="m.py")], "--inputs", "quick", env=env
    )
    assert run.outcomes() == {"f": "pass"}


@pytest.mark.parametrize("mode", ["TIMESTAMP", "UNCHECKED_HASH"])
@pytest.mark.parametrize("stale", ["m.py", "near.py", "far/away.py", "far/sitecustomize.py"])
def test_a_stale_compiled_copy_is_never_used(convcheck, stale, mode):
    for name in ["near.py", "far/away.py", "far/sitecustomize.py"]:
        convcheck.write(name, "FACTOR = 1\n")
    convcheck.write(
        "m.py",
        "import near, sitecustomize\nFACTOR = 1\ndef f(x):\n    import away\n"
        "    return x.astype('f4') * (FACTOR * near.FACTOR * away.FACTOR * sitecustomize.FACTOR)\n",
    )
    env = {"PYTHONPATH": str(convcheck.folder / "far")}
    path = convcheck.folder / stale
    py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode[mode])
    assert run_python(convcheck, [widening("f")], env=env).outcomes() == {"f": "pass"}
    before = path.stat()
    path.write_text(path.read_text().replace("FACTOR = 1", "FACTOR = 2"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_python(convcheck, [widening("f")], env=env).outcomes() == {"f": "value"}


def test_an_installed_package_keeps_its_compiled_copy(convcheck):
    path = convcheck.write("site-packages/installed.py", WIDEN)
    py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    path.write_text("raise ValueError('compiled again')")
    convcheck.write("m.py", "from installed import f")
    run = run_python(convcheck, [widening("f")], env={"PYTHONPATH": str(path.parent)})
    assert run.outcomes() == {"f": "pass"}


def test_numbas_stale_cache_is_never_used(convcheck):
    needs("numba")
    convcheck.write(
        "m.py",
        "import numba, numpy as np\nfrom near import FACTOR\n@numba.njit(cache=True)\n"
        "def f(x): return x.astype(np.float32) * np.float32(FACTOR)\n",
    )
    for factor, outcome in [(1, "pass"), (2, "value")]:
        convcheck.write("near.py", f"FACTOR = {factor}\n")
        assert run_python(convcheck, [widening("f")]).outcomes() == {"f": outcome}
