"""Toolkits as conda and pip lay them out, old ones, and GPUs that this machine does not have."""

import os
import re
from pathlib import Path

import pytest
from conftest import found
from running import Run, case, outcome

FP4_CASE = "header/__nv_cvt_double_to_fp4/E2M1/rn"
BROKEN = [case("broken", "u8>u8", "no_such_name;", {"compiler": "nvrtc"}, on="cuda")]


@pytest.fixture
def real(toolkit):
    """The folders of this machine's toolkit."""
    if found()["nvcc"].startswith("not found"):
        pytest.skip("NOT RUN, no nvcc")
    nvcc, nvrtc = (Path(found()[tool].rpartition(": ")[0]) for tool in ("nvcc", "NVRTC"))
    return {"bin": nvcc.parent, "lib": nvrtc.parent, "include": nvcc.parents[1] / "include"}


@pytest.fixture
def install(convcheck, real):
    """Makes a toolkit of links to the real one's parts, each in the given folder."""

    def make(**places):
        prefix = convcheck.folder / "prefix"
        for part, place in places.items():
            (prefix / place).mkdir(parents=True, exist_ok=True)
            for file in real[part].glob("libnvrtc*" if part == "lib" else "*"):
                if file.name == "nvcc":
                    script(prefix / place / "nvcc", f'exec {file} "$@"')
                else:
                    (prefix / place / file.name).symlink_to(file)
        return prefix

    return make


def script(path, commands):
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o755)


def claim_release(include, number):
    (include / "cuda.h").unlink()
    (include / "cuda.h").write_text(f"#define CUDA_VERSION {number}\n")


def half_case(**keys):
    subject = {"include": "cuda_fp16.h", "src_type": "__half", "dst_type": "float"}
    return case("half", "f16>f32", "dst[0] = __half2float(src[0]);", subject, **keys)


SITE = "lib/python3.12/site-packages/nvidia"
LAYOUTS = {
    "conda": {
        "bin": "bin",
        "lib": "lib",
        "include": f"targets/{os.uname().machine.replace('aarch64', 'sbsa')}-linux/include",
    },
    "pip 13": {part: f"{SITE}/cu13/{part}" for part in ("bin", "lib", "include")},
    "pip 12": {"lib": f"{SITE}/cuda_nvrtc/lib", "include": f"{SITE}/cuda_runtime/include"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_its_compiler_and_headers(convcheck, install, layout):
    prefix = install(**LAYOUTS[layout])
    run = Run(convcheck, [half_case(on="cpu"), *BROKEN], "--toolkit", prefix, "--inputs", "quick")
    assert run.outcomes() == {"half": "pass", "broken": "build"}


def test_the_nvcc_on_path_is_tested_or_the_run_says_why_not(convcheck, install):
    prefix = install(**LAYOUTS["conda"])
    path = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "CUDA_PATH": ""}
    plain = convcheck("devices", env=path | {"CUDA_HOME": ""})
    assert f"{prefix}/bin/nvcc" in plain.stdout and plain.stderr == ""
    chosen = convcheck("devices", env=path | {"CUDA_HOME": "/no/such/folder"})
    assert f"add --toolkit {prefix}" in chosen.stderr


def test_a_wrapper_on_path_leads_to_its_toolkit(convcheck, real):
    script(convcheck.folder / "wrappers/bin/nvcc", f'exec {real["bin"]}/nvcc "$@"')
    path = f"{convcheck.folder}/wrappers/bin:{os.environ['PATH']}"
    shown = convcheck("devices", env={"PATH": path, "CUDA_HOME": "", "CUDA_PATH": ""}).stdout
    assert "not found" not in shown and "wrappers" not in shown


def test_headers_that_the_host_cannot_use_fail_no_row(convcheck, install):
    prefix = install(lib="lib", include="include")
    (prefix / "include/crt").unlink()
    run = Run(convcheck, [half_case()], "--toolkit", prefix, "--device", "cpu")
    assert outcome(run["half"]) == "no_compiler" and "crt/host_defines.h" in run.text


def test_without_nvrtc_nvcc_builds_the_catalogue(convcheck, install, stand_in):
    prefix = install(bin="bin", include="include")
    options = ["--toolkit", prefix, "--filter", "ptx/cvt.rz.f16.f32", "--inputs", "witnesses"]
    assert Run(convcheck, None, *options, env=stand_in()).outcomes() == {
        "ptx/cvt.rz.f16.f32": "device_error"
    }


def test_nvrtc_alone_says_which_targets_it_knows(convcheck, install):
    unknown = [{"id": "a", "from": "f32", "to": "f16", "on": "cuda", "arch": "sm_990"}]
    run = Run(convcheck, unknown, "--toolkit", install(lib="lib", include="include"))
    assert run["a"]["status"] == "UNVERIFIED"


def test_a_ptxas_of_another_release_assembles_and_is_named(convcheck, install, real):
    prefix = install(lib="lib", include="include")
    log = convcheck.folder / "assembled"
    script(
        prefix / "bin/ptxas",
        f'''[ "$1" = --version ] && exec echo "release 12.8, V12.8.93"
        [ -f "$1" ] && grep '^.version' "$1" >> {log}; exec {real["bin"]}/ptxas "$@"''',
    )
    cases = [{"id": "a", "subject": {"ptx": "cvt.rz.f16.f32"}}]
    run = Run(convcheck, cases, "--toolkit", prefix, "--load", "cubin", "--inputs", "witnesses")
    assert run.ledger["devices"][-1]["toolkit"].endswith(" (ptxas 12.8.93)")
    assert set(log.read_text().splitlines()) == {".version 8.7"} and run.code != 1


def test_a_host_compiler_that_nvcc_refuses_fails_no_row(convcheck, install, real):
    prefix = install(bin="bin", lib="lib", include="include")
    script(
        prefix / "bin/nvcc",
        f"""case $1 in --*) exec {real["bin"]}/nvcc "$@";; esac
        echo "error: #error -- unsupported GNU version!"; exit 1""",
    )
    run = Run(convcheck, [half_case()], "--toolkit", prefix, "--device", "cpu")
    assert outcome(run["half"]) == "no_compiler" and "unsupported GNU version" in run.text


def test_what_an_old_toolkit_lacks_is_named_and_green_unless_it_was_verified(
    convcheck, install, gate
):
    prefix = install(lib="lib", include="include")
    options = [
        "--toolkit",
        prefix,
        "--device",
        "cpu",
        "--filter",
        "stock/f32-f64",
        "--filter",
        FP4_CASE,
    ]
    new = Run(convcheck, None, *options)
    claim_release(prefix / "include", 12020)
    old = Run(convcheck, None, *options)
    lacking = [row["case"] for row in old.rows if row["status"] == "UNVERIFIED"]
    assert lacking == [FP4_CASE] and FP4_CASE in old.text
    assert (new.code, old.code) == (0, 0)

    def only_these(run):
        cases = [
            each | {"on": ["cpu"]} for each in run.ledger["cases"] if each["id"] in run.outcomes()
        ]
        return run.ledger | {"cases": cases, "asked": run.ledger["asked"] | {"filters": []}}

    assert lacking[0] in gate(0, only_these(old))
    assert "CUDA 12.8 or later" in gate(1, only_these(old), baseline=[only_these(new)])


def test_a_users_case_that_the_toolkit_lacks_is_not_green(convcheck, install):
    prefix = install(lib="lib", include="include")
    claim_release(prefix / "include", 12020)
    fp4 = case("fp4", "u8>u8", "dst[0] = src[0];", {"include": "cuda_fp4.h"})
    run = Run(convcheck, [half_case(), fp4], "--toolkit", prefix, "--device", "cpu")
    assert (run.outcomes(), run.code) == ({"half": "pass", "fp4": "no_compiler"}, 3)


def test_needs_arch_comes_before_other_reasons(convcheck, stand_in):
    blackwell = {"from": "f32", "to": "f16", "on": "cuda", "arch": "sm_100a"}
    cases = [
        blackwell | {"id": "new", "min_toolkit": "99.0"},
        blackwell | {"id": "odd", "round": "ro"},
    ]
    assert set(Run(convcheck, cases, env=stand_in(80)).outcomes().values()) == {"needs_arch"}


@pytest.mark.parametrize(
    ("sm", "failing"), [(90, set()), (100, {"plain", "specific"}), (120, {"plain", "specific"})]
)
def test_blackwell_checks_both_builds(convcheck, stand_in, sm, failing):
    def broken_where(name, condition):
        body = ["#if __CUDA_ARCH__ >= 1000 && " + condition, "#error", "#endif", "dst[0] = src[0];"]
        return case(name, "u8>u8", body, {"compiler": "nvrtc"}, on="cuda")

    specific = f"defined(__CUDA_ARCH_FEAT_SM{sm}_ALL)"
    cases = [
        broken_where("plain", "!" + specific),
        broken_where("specific", specific),
        broken_where("none", "0"),
    ]
    run = Run(convcheck, cases, env=stand_in(sm))
    assert run.outcomes() == {
        each["id"]: "build" if each["id"] in failing else "device_error" for each in cases
    }
    for name in failing:
        assert re.search(f"build for sm_{sm}{'a' * (name == 'specific')};", run[name]["message"])
