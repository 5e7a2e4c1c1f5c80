import functools
import json
import os
import subprocess
from pathlib import Path

import ledgers
import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CONVCHECK", ROOT / "build" / "convcheck")).resolve()


class Tool:
    """Runs the binary in a scratch folder, as a user would."""

    def __init__(self, folder, cache):
        self.folder = folder
        outside_ci = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "CI_"))}
        self.env = outside_ci | {"XDG_CACHE_HOME": str(cache)}

    def __call__(self, *args, stdin=None, env=None):
        return subprocess.run(
            [BINARY, *map(str, args)],
            cwd=self.folder,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def jsonschema():
    """Imported late, so that a GPU machine without it can still collect its own tests."""
    return pytest.importorskip("jsonschema")


@pytest.fixture
def convcheck(tmp_path, shared_cache):
    return Tool(tmp_path, shared_cache)


@pytest.fixture(scope="session")
def real(tmp_path_factory, shared_cache):
    """A fresh copy of the ledger of some cases on the CPU. Each distinct run is made once."""
    made = {}

    def ledger(cases=ledgers.SOUND, *options):
        key = json.dumps([cases, options])
        if key not in made:
            tool = Tool(tmp_path_factory.mktemp("run"), shared_cache)
            made[key] = json.dumps(ledgers.run(tool, cases, *options))
        return json.loads(made[key])

    return ledger


@pytest.fixture
def gate(convcheck):
    """Checks the exit code, and that the merged ledger gates exactly as its parts do."""

    def check(code, *gated, policy=None, baseline=(), options=()):
        options = list(options)
        if policy is not None:
            options += ["--policy", convcheck.write("policy.json", policy).name]
        for i, ledger in enumerate(baseline):
            options += ["--baseline", convcheck.write(f"baseline{i}.json", ledger).name]
        parts = ledgers.files(convcheck, *gated)
        apart = convcheck("gate", *options, *parts)
        assert apart.returncode == code, apart.stdout + apart.stderr
        if code != ledgers.BAD_INPUT:
            assert convcheck("merge", parts[0], "--ledger", "joined.json").returncode == 0
            convcheck("merge", "joined.json", *parts[1:], "--ledger", "joined.json")
            joined = convcheck("gate", "joined.json", *options)
            assert (joined.returncode, joined.stdout) == (code, apart.stdout)
        return apart.stdout + apart.stderr

    return check


@functools.cache
def found():
    """What `convcheck devices` says of each device and tool."""
    text = subprocess.run([BINARY, "devices"], capture_output=True, text=True, check=True).stdout
    return dict(line.split(maxsplit=1) for line in text.splitlines())


def has_gpu():
    return "cuda:0" in found()


def has_toolkit():
    return not found()["NVRTC"].startswith("not found")


@pytest.fixture
def gpu(request):
    if not has_gpu():
        pytest.skip(f"NOT RUN, no GPU: {request.node.name}")
    return "cuda:0"


@pytest.fixture
def toolkit(request):
    if not has_toolkit():
        pytest.skip(f"NOT RUN, no CUDA toolkit: {request.node.name}")


@pytest.fixture(scope="session")
def stand_in_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    source = ROOT / "tests/e2e/subjects/stand_in_driver.cpp"
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", folder / "libcuda.so.1"], check=True)
    return folder


@pytest.fixture
def stand_in(stand_in_driver, toolkit):
    """The environment of a machine with a GPU of this capability, on which nothing loads."""

    def environment(sm=90, **more):
        variables = {f"STAND_IN_{name.upper()}": str(value) for name, value in more.items()}
        return variables | {"LD_LIBRARY_PATH": str(stand_in_driver), "STAND_IN_SM": str(sm)}

    return environment


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


def pytest_collection_modifyitems(items):
    """Marks the tests that need a GPU, so that `-m gpu` selects them."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "gpu" in item.fixturenames or parameters.get("device") == "cuda":
            item.add_marker(pytest.mark.gpu)
