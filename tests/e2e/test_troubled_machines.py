"""A machine in trouble passes no row wrongly, loses no row, and keeps no process."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BINARY, ROOT, Tool
from running import Run, case, compiler_that_first_runs, outcome, processes_working_in, wait_until

RIGHT_AND_WRONG = [
    case("right", "u16>u32", "dst[0] = src[0];"),
    case("wrong", "u16>u32", "dst[0] = src[0] ^ (src[0] == 77);"),
]
VERDICTS = {"right": "pass", "wrong": "value"}

FILLS_THE_GPU = """
import ctypes, sys
cuda, context, size = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_size_t
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
free, total = size(), size()
cuda.cuCtxSetCurrent(context)
cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
taken = size(free.value - (int(sys.argv[1]) << 20))
print(cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), taken), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def whole_gpu(gpu, request):
    if "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip(f"NOT RUN beside other tests, it fills the GPU: {request.node.name}")
    return gpu


@pytest.fixture
def on_small_disk(convcheck):
    """Runs a script in which the folder `disk` is a file system of so many KiB."""
    (convcheck.folder / "disk").mkdir()
    convcheck.write("cases.json", {"cases": RIGHT_AND_WRONG})

    def run(kib, script, mount="size={}k"):
        setup = f"mount -t tmpfs -o {mount.format(kib)} none disk || exit 99;"
        done = subprocess.run(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", setup + script, BINARY],
            cwd=convcheck.folder,
            env=convcheck.env,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode == 99 or done.stderr.startswith("unshare"):
            pytest.skip("NOT RUN, this machine allows no private mount")
        return done

    return run


def outcomes(path):
    return {row["case"]: outcome(row) for row in json.loads(path.read_text())["results"]}


@pytest.mark.parametrize("name", ["disk/ledger.json", "link.json"])
def test_a_ledger_that_cannot_be_written_marks_the_older_one(convcheck, on_small_disk, name):
    link = convcheck.folder / "link.json"
    link.symlink_to("disk/ledger.json")
    run = f'"$0" run cases.json --device cpu --filter right --ledger {name}'
    done = on_small_disk(
        16, f"{run}; cat /dev/zero > disk/filler; {run}; echo $?; cp {name} left.json"
    )
    left = json.loads((convcheck.folder / "left.json").read_text())
    assert (done.stdout.split()[-1], left["complete"], len(left["results"])) == ("2", False, 1)
    assert f"{name}: error" in done.stderr
    assert link.is_symlink()


@pytest.mark.parametrize("mount", ["size={}k", "ro"])
def test_a_full_or_read_only_cache_only_costs_time(convcheck, on_small_disk, mount):
    script = 'XDG_CACHE_HOME="$PWD/disk" "$0" run cases.json --device cpu'
    assert on_small_disk(4, script, mount).returncode == 1
    assert outcomes(convcheck.folder / "ledger.json") == VERDICTS


def test_a_full_temporary_folder_is_named_in_every_row(convcheck, on_small_disk):
    script = 'XDG_CACHE_HOME="$PWD/new" TMPDIR="$PWD/disk" "$0" run cases.json --device cpu'
    assert on_small_disk(16, script).returncode == 3
    rows = json.loads((convcheck.folder / "ledger.json").read_text())["results"]
    assert [row["status"] for row in rows] == ["UNVERIFIED"] * 2
    assert all("No space left on device" in row["message"] for row in rows)


def test_runs_that_share_a_new_cache_agree(tmp_path):
    def run(number):
        return Run(Tool(tmp_path / str(number), tmp_path), RIGHT_AND_WRONG, "--device", "cpu")

    with ThreadPoolExecutor(3) as pool:
        assert [each.outcomes() for each in pool.map(run, range(3))] == [VERDICTS] * 3


def test_a_builder_that_is_killed_once_costs_no_row(convcheck):
    once = f'grep -qs "== 77" "$1" && mkdir "{convcheck.folder}/killed" && kill -9 $PPID'
    env = compiler_that_first_runs(convcheck, once)
    run = Run(convcheck, RIGHT_AND_WRONG, "--device", "cpu", env=env)
    assert (convcheck.folder / "killed").exists()
    assert run.outcomes() == VERDICTS
    wait_until(lambda: not processes_working_in(convcheck.folder))


@pytest.mark.parametrize(
    ("start", "cause"), [("return 34;", "is a stub"), ("__builtin_trap();", "driver crashed")]
)
def test_a_stub_or_broken_driver_verifies_nothing(convcheck, start, cause):
    functions = {"cuInit": start, "cuGetErrorName": "return 34;", "cuGetErrorString": "return 34;"}
    source = "".join(f'extern "C" int {name}() {{ {code} }}' for name, code in functions.items())
    driver = convcheck.folder / "libcuda.so.1"
    subprocess.run(["c++", "-shared", convcheck.write("d.cpp", source), "-o", driver], check=True)
    cases = [{"id": "a", "from": "f32", "to": "f64"}]
    run = Run(convcheck, cases, env={"LD_LIBRARY_PATH": str(convcheck.folder)})
    assert [outcome(row) for row in run.rows] == ["pass", "no_device"]
    assert cause in run.rows[1]["message"]
    assert run.code == 3


def test_a_hidden_gpu_verifies_nothing(convcheck, gpu):
    run = Run(convcheck, RIGHT_AND_WRONG, "--device", gpu, env={"CUDA_VISIBLE_DEVICES": ""})
    assert (run.code, set(run.outcomes().values())) == (3, {"no_device"})
    assert "CUDA_ERROR_NO_DEVICE" in run["right"]["message"]


def test_ptx_that_is_newer_than_the_driver_is_unverified(convcheck, gpu):
    ptx = ".version 99.0\n.target sm_75\n.address_size 64\n"
    ptx += ".visible .entry k(.param .u64 src, .param .u64 dst, .param .u32 n) { ret; }\n"
    subject = {"kernel": "k", "source": convcheck.write("new.ptx", ptx).name}
    cases = [{"id": "new", "from": "f32", "to": "f16", "subject": subject}, *RIGHT_AND_WRONG]
    run = Run(convcheck, cases, "--device", gpu)
    assert run.outcomes() == VERDICTS | {"new": "device_error"}, run.text
    assert "newer than the driver" in run["new"]["message"]


@contextlib.contextmanager
def gpu_left_with(megabytes):
    command = [sys.executable, "-c", FILLS_THE_GPU, str(megabytes)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as filler:
        assert filler.stdout.readline() == b"0\n"
        yield


def test_a_gpu_short_of_memory_runs_what_fits(convcheck, whole_gpu):
    with gpu_left_with(64):
        run = Run(convcheck, RIGHT_AND_WRONG, "--device", whole_gpu)
    assert (run.code, set(run.outcomes().values())) == (3, {"device_error"})
    assert "OUT_OF_MEMORY" in run["right"]["message"]
    # Room for one context, where the run would like several.
    with gpu_left_with(1000):
        run = Run(convcheck, [], "--device", whole_gpu, "--filter", "founding/*")
    assert run.code == 0, run.text
    assert not processes_working_in(convcheck.folder)


def sanitized(convcheck, *args):
    """The run's exit code, and compute-sanitizer's reports."""
    if not shutil.which("compute-sanitizer"):
        pytest.skip("NOT RUN, no compute-sanitizer")
    options = ["--target-processes", "all", "--log-file", convcheck.folder / "log.%p"]
    done = subprocess.run(
        ["compute-sanitizer", *options, BINARY, "run", *args],
        cwd=convcheck.folder,
        env=convcheck.env,
        check=False,
    )
    log = "".join(path.read_text() for path in convcheck.folder.glob("log.*"))
    if "not supported" in log:
        pytest.skip("NOT RUN, compute-sanitizer does not support this device")
    return done.returncode, log


def test_compute_sanitizer_sees_into_the_workers(convcheck, gpu):
    wild = case("wild", "u16>u32", "dst[0] = *(volatile int*)(1ULL << 44);")
    _, log = sanitized(convcheck, convcheck.write("a.json", {"cases": [wild]}), "--device", gpu)
    assert "Invalid __global__ read" in log, log


def test_the_harness_is_clean_under_compute_sanitizer(convcheck, gpu):
    # A passing sweep, and a failing one with its error counter. The domain keeps them short.
    few = {"min": 1, "max": 1.01}
    body = "dst[0] = src[0] ^ (src[0] % 9 == 0);"
    cases = [
        {"id": "narrow", "from": "f32", "to": "f16", "domain": few},
        case("fails", "f32>f32", body, domain=few, known_failure={"reason": "planted"}),
    ]
    sweeps = [convcheck.write("a.json", {"cases": cases}), "--filter=*"]
    arrays = [ROOT / "cases" / "blocks.json", ROOT / "examples" / "kernels", "--inputs=quick"]
    for args in (sweeps, [*arrays, "--filter=*tiled*", "--filter=*/strided"]):
        code, log = sanitized(convcheck, *args, "--device", gpu)
        assert (code, "Invalid" in log, "SUMMARY" in log) == (0, False, True), log


def test_a_gpu_that_loads_nothing_passes_nothing(convcheck, stand_in):
    cases = [{"id": on, "from": "f32", "to": "f64", "on": on} for on in ("cpu", "cuda")]
    run = Run(convcheck, cases, env=stand_in())
    found = [(row["case"], row["device"], outcome(row)) for row in run.rows]
    assert found == [("cpu", "cpu", "pass"), ("cuda", "cuda:0", "device_error")]


ECC, WATCHDOG, ILLEGAL_ADDRESS, BUSY = 214, 702, 700, 46


@pytest.mark.parametrize("status", [ECC, WATCHDOG, *range(805, 811), ILLEGAL_ADDRESS])
def test_a_sick_gpu_is_not_the_subjects_fault(convcheck, stand_in, status):
    cases = [{"id": "a", "from": "u8", "to": "u16", "on": "cuda"}]
    row = Run(convcheck, cases, env=stand_in(status=status))["a"]
    assert outcome(row) == ("build" if status == ILLEGAL_ADDRESS else "device_error")


def test_a_gpu_that_takes_no_second_process_says_so(convcheck, stand_in):
    subject = {"python": "m.py:f", "array": "torch"}
    cases = [{"id": "a", "from": "u8", "to": "u16", "on": "cuda", "subject": subject}]
    row = Run(convcheck, cases, env=stand_in(context_status=BUSY))["a"]
    assert outcome(row) == "device_error" and "exclusive-process mode" in row["message"]
