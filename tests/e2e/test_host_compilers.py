"""Host code means the same under the compilers of other machines."""

import platform
import shutil
from pathlib import Path

import pytest
from running import Run, case

# x * x is inexact, and only a fused subtraction sees by how much.
FUSES = "volatile float x = 1 + 0x1p-12f, square = x * x; int fused = x * x - square != 0;"
TYPES = {"src_type": "signed char", "dst_type": "short"}
IN_BODY = TYPES | {"body": FUSES + " dst[0] = src[0] + fused;"}
IN_SOURCE = TYPES | {"body": "dst[0] = src[0] + fuses();", "include": ["fuses.h"]}
IS_X86 = platform.machine() == "x86_64"


def compiler_script(convcheck, command):
    path = convcheck.write("compiler", f"#!/bin/sh\n{command}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def fusing(convcheck, request):
    """The environment of compilers that fuse unless told not to, as AArch64's do."""
    if not IS_X86:
        return {}
    if "fma" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"NOT RUN, no FMA: {request.node.name}")
    compiler = compiler_script(convcheck, 'exec c++ -mfma "$@"')
    return {"CXX": compiler, "NVCC_APPEND_FLAGS": "-Xcompiler -mfma"}


@pytest.mark.parametrize("by_nvcc", [False, True])
@pytest.mark.parametrize("source", [None, "fuses.c", "fuses.cpp"])
def test_host_arithmetic_is_fused_only_on_request(convcheck, fusing, request, by_nvcc, source):
    subject = dict(IN_BODY)
    if source:
        linkage = 'extern "C" ' if source.endswith(".c") else ""
        convcheck.write("fuses.h", linkage + "int fuses();\n")
        convcheck.write(source, f"int fuses() {{ {FUSES} return fused; }}\n")
        subject = IN_SOURCE | {"sources": [source]}
    flags = ["-ffp-contract=fast"]
    if by_nvcc:
        request.getfixturevalue("toolkit")
        subject["compiler"] = "nvcc"
        flags.insert(0, "-Xcompiler")
    cases = [
        case("plain", "i8>i16", "", subject, on=["cpu"]),
        case("asks", "i8>i16", "", subject | {"flags": flags}, on=["cpu"]),
    ]
    run = Run(convcheck, cases, "--device", "cpu", env=fusing)
    assert run.outcomes() == {"plain": "pass", "asks": "value"}


@pytest.mark.usefixtures("fusing")
def test_flags_that_choose_the_processor_keep_its_fusing(convcheck):
    flag = "-mfma" if IS_X86 else "-march=armv8-a"
    cases = [case("chooses", "i8>i16", "", IN_BODY | {"flags": [flag]}, on=["cpu"])]
    assert Run(convcheck, cases, "--device", "cpu").outcomes() == {"chooses": "value"}


def test_the_stock_f16_casts_build_for_aarch64(convcheck, request):
    """Only scripts/check-arm runs them. Here the machine's own compiler makes what is loaded."""
    cross = shutil.which("aarch64-linux-gnu-g++")
    if not cross:
        pytest.skip(f"NOT RUN, no compiler for AArch64: {request.node.name}")
    both = f'{cross} "$@" -UCONVCHECK_HAS_AVX2 && exec c++ "$@"'
    env = {"CXX": compiler_script(convcheck, both)}
    options = ["--device", "cpu", "--filter", "stock/f32-f16/rz", "--filter", "stock/f16-f64"]
    run = Run(convcheck, [], *options, env=env)
    assert run.outcomes() == {"stock/f32-f16/rz": "pass", "stock/f16-f64": "pass"}
