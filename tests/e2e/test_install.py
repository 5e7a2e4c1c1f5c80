"""The packages work outside the checkout, and other CMake projects can use them."""

import json
import shutil
import subprocess

import pytest
from conftest import BINARY, ROOT
from running import case

CONSUMER = """
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)
{obtain}
add_library(uses_oracle OBJECT uses_oracle.cpp)
target_link_libraries(uses_oracle convcheck::oracle)
enable_testing()
convcheck_add_tests(right.json wrong.json ARGS --device cpu)
"""

USES_ORACLE = """
#include <convcheck/oracle.hpp>
using namespace convcheck;
static_assert(convert<u32>(formats::f32, Step{formats::f16}, 0x3f800000) == 0x3c00);
"""

OBTAIN = {
    "find_package": "find_package(convcheck 0.1 REQUIRED)",
    "FetchContent": """include(FetchContent)
        FetchContent_Declare(convcheck GIT_REPOSITORY "file://${CMAKE_SOURCE_DIR}/git" GIT_TAG main)
        FetchContent_MakeAvailable(convcheck)""",
}


def call(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def commit_the_library(folder):
    for name in ("cmake", "oracle"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "CMakeLists.txt", folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in ("init --initial-branch main", "add .", "commit --message library"):
        call(*git, *words.split())


@pytest.fixture(scope="module")
def prefixes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    call("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    call("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder / "deb")
    (folder / "tarball").mkdir()
    archive = next(folder.glob("*.tar.gz"))
    call("tar", "-xf", archive, "--strip-components=1", "-C", folder / "tarball")
    return {"deb": folder / "deb" / "usr", "tarball": folder / "tarball"}


@pytest.mark.parametrize(("way", "package"), [("find_package", "deb"), ("FetchContent", "tarball")])
def test_another_project_uses_the_oracle_and_adds_its_cases(convcheck, prefixes, way, package):
    convcheck.write("CMakeLists.txt", CONSUMER.format(obtain=OBTAIN[way]))
    convcheck.write("uses_oracle.cpp", USES_ORACLE)
    commit_the_library(convcheck.folder / "git")
    convcheck.write("widen.h", "inline unsigned widen(unsigned x) { return x; }\n")
    for name, body in [("right", "dst[0] = widen(src[0]);"), ("wrong", "dst[0] = widen(1);")]:
        cases = [case(name, "u8>u32", body, {"include": ["widen.h"]}, on=["cpu"])]
        convcheck.write(f"{name}.json", {"cases": cases})
    build = convcheck.folder / "build"
    call("cmake", "-S", convcheck.folder, "-B", build, f"-DCMAKE_PREFIX_PATH={prefixes[package]}")
    call("cmake", "--build", build)
    for name, status, code in [("right", "pass", 0), ("wrong", "fail", 8)]:
        command = ["ctest", "--test-dir", build, "-R", name]
        assert subprocess.run(command, env=convcheck.env, check=False).returncode == code
        ledger = json.loads((build / "ledgers" / f"{name}_json.json").read_text())
        assert [row["status"] for row in ledger["results"]] == [status]


def test_an_installed_binary_carries_its_catalogue(convcheck, prefixes):
    tool = prefixes["tarball"] / "bin" / "convcheck"
    command = [tool, "run", "--device", "cpu", "--filter", "founding/pack/*"]
    subprocess.run(command, cwd=convcheck.folder, env=convcheck.env, check=True)
    rows = json.loads((convcheck.folder / "ledger.json").read_text())["results"]
    assert [row["status"] for row in rows] == ["pass", "fail"]
