"""The files that a Python subject depends on."""

import pytest
from projects import change, entry, run, shell, staleness, verdict, widening, without_tracing

CASE = widening({"python": "app/m.py:f", "array": "numpy"})
CAST = "def f(x): return x.astype('u4')\n"
ADDS = "def f(x): return x.astype('u4') + OFFSET\n"
SHARED = "cc -shared -fPIC"


def test_a_file_is_recorded_by_whatever_route_it_is_read(convcheck):
    read = ["app/near.py", "far/away.py", "path/sitecustomize.py", "path/lazy.py", "by_spec.py"]
    read += ["executed.py", "data/a table", "native.bin", "read_by_a_program", "linked.py"]
    unread = ["app/unused.py", "site-packages/installed.py", "cache/kernel", "log", "output"]
    change(convcheck, dict.fromkeys(read + unread, "# text"))
    shell(convcheck, "ln -s ../linked.py site-packages/editable.py")
    source = """
import ctypes, importlib.util, json, os, sys, tempfile, near, installed, editable
sys.path.append('app/../far')
import away
spec = importlib.util.spec_from_file_location('x', 'by_spec.py')
spec.loader.exec_module(importlib.util.module_from_spec(spec))
exec(open('executed.py').read())
open('data/a table'), ctypes.CDLL(None).open(b'native.bin', 0), os.system('cat read_by*')
open('/etc/passwd'), open('/proc/self/maps'), open('cache/kernel'), open('log', 'a')
os.path.exists('output'), open('output', 'w')
open('draft', 'w'), os.replace('draft', 'made'), open('made')
with tempfile.TemporaryDirectory(dir='.') as folder:
    os.system(f'touch {folder}/built'), open(f'{folder}/built')
def f(x):
    import lazy
    return x.astype('u4')
"""
    convcheck.write("app/m.py", source)
    folder = convcheck.folder
    env = {"PYTHONPATH": f"{folder}/path:{folder}/site-packages"}
    assert verdict(convcheck, CASE, env | {"XDG_CACHE_HOME": str(folder / "cache")}) == "pass"
    expected = {*read[:-1], "site-packages/editable.py", "app/m.py"}
    assert set(entry(convcheck)["sources"]) - {"linked.py"} == expected
    assert staleness(convcheck) == ""


# The files, the change that spoils the subject, and the file that the gate must name.
ROUTES = {
    "module that hides another": (
        {"app/m.py": "import sys; sys.path.append('lib')\nfrom k import OFFSET\n" + ADDS}
        | {"lib/k.py": "OFFSET = 0"},
        {"app/k.py": "OFFSET = 1"},
        "app/k.py",
    ),
    "package that hides a module": (
        {"app/m.py": "from k import OFFSET\n" + ADDS, "app/k.py": "OFFSET = 0"},
        {"app/k/__init__.py": "OFFSET = 1"},
        "app/k",
    ),
    "module that hides the standard library's": (
        {"app/m.py": "import colorsys; OFFSET = int(colorsys.ONE_THIRD)\n" + ADDS},
        {"app/colorsys.py": "ONE_THIRD = 1"},
        "app/colorsys.py",
    ),
    "optional module": (
        {"app/m.py": "try: from fast import OFFSET\nexcept ImportError: OFFSET = 0\n" + ADDS},
        {"app/fast.py": "OFFSET = 1"},
        "app/fast.py",
    ),
    "file in a folder that is listed": (
        {"app/m.py": "import glob; OFFSET = len(glob.glob('plugins/*.py'))\n" + ADDS}
        | {"plugins/README": ""},
        {"plugins/new.py": ""},
        "plugins/",
    ),
    "link that it resolves by itself": (
        {"app/m.py": "import os; OFFSET = int(open(os.path.realpath('now/k')).read())\n" + ADDS}
        | {"v0/k": "0", "v1/k": "1", "$": "ln -s v0 now"},
        {"$": "ln -sfn v1 now"},
        "now",
    ),
    "header of code that it compiles": (
        {
            "app/m.py": f"import ctypes, os; os.system('{SHARED} k.c -o k.so')\n"
            "OFFSET = ctypes.CDLL('./k.so').offset()\n" + ADDS,
            "k.c": '#include "k.h"\nint offset() { return OFFSET; }',
            "k.h": "#define OFFSET 0",
        },
        {"k.h": "#define OFFSET 1"},
        "k.h",
    ),
    "library that a library needs": (
        {
            "app/m.py": "import ctypes; OFFSET = ctypes.CDLL('./libouter.so').outer()\n" + ADDS,
            "inner.c": "int inner() { return 0; }",
            "outer.c": "int inner(); int outer() { return inner(); }",
            "$": f"{SHARED} inner.c -o libinner.so && "
            f"{SHARED} outer.c -o libouter.so -L. -linner '-Wl,-rpath,$ORIGIN'",
        },
        {"inner.c": "int inner() { return 1; }", "$": f"{SHARED} inner.c -o libinner.so"},
        "libinner.so",
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_change_by_any_route_is_stale(convcheck, route):
    files, spoiled, named = ROUTES[route]
    change(convcheck, files)
    for _ in ("first", "over what the first left"):
        assert verdict(convcheck, CASE) == "pass"
        assert staleness(convcheck) == ""
    change(convcheck, spoiled)
    assert named in staleness(convcheck)
    assert verdict(convcheck, CASE) == "value"


def test_a_file_that_changes_after_it_is_read_is_not_fresh(convcheck):
    change(convcheck, {name: name for name in ("kept", "restored", "removed", "first", "second")})
    shell(convcheck, "ln -s first link")
    source = """import os
for name in ['kept', 'restored', 'removed', 'link']: open(name)
before = os.stat('restored')
for text in ['RESTORED', 'restored']: open('restored', 'w').write(text)
os.utime('restored', ns=(before.st_atime_ns, before.st_mtime_ns))
os.remove('removed'), os.remove('link'), os.symlink('second', 'link')
"""
    convcheck.write("app/m.py", source + CAST)
    assert verdict(convcheck, CASE) == "pass"
    assert entry(convcheck)["unsteady"] == ["link", "removed", "restored"]
    assert "changed during the run" in staleness(convcheck)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("import near; 1 / 0", "build"),
        ("def f(x): import near, os; os._exit(1)", "crash"),
        ("def f(x): import near, time; time.sleep(100)", "timeout"),
    ],
)
def test_the_files_are_recorded_after_a_fault(convcheck, source, kind):
    change(convcheck, {"app/m.py": source, "app/near.py": ""})
    assert run(convcheck, [CASE], "--timeout", "4").outcomes() == {"a": kind}
    assert set(entry(convcheck)["sources"]) == {"app/m.py", "app/near.py"}
    assert staleness(convcheck) == ""


def test_a_row_has_none_of_another_rows_files(convcheck):
    change(convcheck, {"app/m.py": CAST, "app/other.py": CAST})
    others = [widening({"python": "app/other.py:f", "array": "numpy"}, name) for name in "0z"]
    run(convcheck, [others[0], CASE, others[1]], "--jobs", "1")
    assert set(entry(convcheck)["sources"]) == {"app/m.py"}


@pytest.mark.parametrize(
    ("variable", "shared_by_rows"),
    [
        ("CUPY_CACHE_DIR", False),
        ("TILELANG_CACHE_DIR", False),
        ("NUMBA_CACHE_DIR", False),
        ("TORCH_EXTENSIONS_DIR", True),
    ],
)
def test_a_cache_that_misses_headers_starts_empty(convcheck, variable, shared_by_rows):
    source = f"""import os
entry = os.environ['{variable}'] + '/kernel'
OFFSET = int(os.path.exists(entry))
os.makedirs(os.path.dirname(entry), exist_ok=True), open(entry, 'w')
"""
    convcheck.write("app/m.py", source + ADDS)
    cases = [CASE] if shared_by_rows else [CASE, CASE | {"id": "b"}]
    for _ in range(2):
        done = run(convcheck, cases, "--jobs", "1", env={variable: str(convcheck.folder / "kept")})
        assert done.code == 0, done.text


@pytest.mark.parametrize(
    ("source", "doubt"),
    [
        ("import numpy as np, near\nfrom math import pi\n", ""),
        ("import elsewhere\n", "m.py imports elsewhere from elsewhere"),
        ("open('lib/elsewhere.py')\n", "m.py has open("),
    ],
)
def test_with_no_tracing_only_plain_imports_are_fresh(convcheck, source, doubt):
    change(convcheck, {"app/m.py": source + CAST, "app/near.py": "", "lib/elsewhere.py": ""})
    env = without_tracing(convcheck) | {"PYTHONPATH": str(convcheck.folder / "lib")}
    assert verdict(convcheck, CASE, env) == "pass"
    said = staleness(convcheck)
    assert doubt in said if doubt else said == ""
    if not doubt:
        convcheck.write("app/near.py", "# edited")
        assert "app/near.py" in staleness(convcheck)


def test_a_module_that_would_hide_the_framework_is_stale(convcheck):
    change(convcheck, {"app/m.py": CAST, "path/other.py": ""})
    assert verdict(convcheck, CASE, {"PYTHONPATH": str(convcheck.folder / "path")}) == "pass"
    assert staleness(convcheck) == ""
    convcheck.write("path/numpy.py", "")
    assert "path/numpy.py" in staleness(convcheck)
