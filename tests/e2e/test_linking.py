"""The subject keys `sources` and `link`."""

import json

import pytest
from conftest import ROOT
from projects import RIGHT, WRONG, change, function, run, shell, staleness, verdict, widening
from running import Run

IN_C = {"preamble": 'extern "C" unsigned f(unsigned);'}
ONLY_C = "unsigned f(unsigned new) { return _Generic(new, unsigned: new) + OFFSET; }\n"
SHARED = "cc -shared -fPIC"


@pytest.fixture(params=["auto", "nvcc"])
def compiler(request):
    if request.param == "nvcc":
        request.getfixturevalue("toolkit")
    return {"compiler": request.param}


def test_each_source_is_compiled_in_its_own_language(convcheck, compiler):
    cpp = (
        'extern "C" unsigned f(unsigned);\ntemplate <int> unsigned t(unsigned x) { return f(x); }\n'
    )
    files = {"my src/f.c": '#include "o.h"\n' + ONLY_C, "inc/o.h": "#define OFFSET ZERO\n"}
    files |= {"g.cpp": cpp + "unsigned g(unsigned x) { return t<0>(x); }"}
    files |= {"h.cu": "unsigned g(unsigned);\n__host__ unsigned h(unsigned x) { return g(x); }"}
    change(convcheck, files)
    subject = {"sources": ["my src/f.c", "g.cpp", "h.cu"], "include_dirs": "inc"} | compiler
    subject |= {"preamble": "unsigned h(unsigned);", "body": "dst[0] = h(src[0]);"}
    case = widening(subject | {"flags": ["-DZERO=0", "-std=c11", "-std=c++17"]})
    assert verdict(convcheck, case) == "pass"
    assert staleness(convcheck) == ""
    convcheck.write("inc/o.h", "#define OFFSET 1\n")
    assert "inc/o.h" in staleness(convcheck)
    assert verdict(convcheck, case) == "value"


def test_a_cuda_file_needs_no_toolkit_on_the_cpu(convcheck):
    convcheck.write("f.cu", "__host__ __device__ " + function(RIGHT))
    case = widening({"preamble": "unsigned f(unsigned);", "sources": "f.cu"})
    assert run(convcheck, [case], "--toolkit", "none").code == 0


def test_cases_with_other_sources_share_no_module(convcheck):
    change(convcheck, {"right.c": function(RIGHT), "wrong.c": function(WRONG)})
    shell(convcheck, "cc -fPIC -c right.c wrong.c")
    cases = [
        widening(IN_C | {key: name + suffix}, name + suffix)
        for key, suffix in [("sources", ".c"), ("link", ".o")]
        for name in ("right", "wrong")
    ]
    expected = {"right.c": "pass", "wrong.c": "value", "right.o": "pass", "wrong.o": "value"}
    assert run(convcheck, cases).outcomes() == expected


# The entry of `link`, the command that builds the library, and the file that it makes.
LIBRARIES = {
    "static by path": ("a, $b/libf.a", "cc -c f.c && ar rcs 'a, $b/libf.a' f.o", "libf.a"),
    "static by name": ("f", "cc -c f.c && ar rcs libf.a f.o", "libf.a"),
    "shared by path": ("a, $b/libf.so", f"{SHARED} f.c -o 'a, $b/libf.so'", "libf.so"),
    "shared by name": ("f", f"{SHARED} f.c -o libf.so", "libf.so"),
    "soname of no file": ("libf.so.2", f"{SHARED} f.c -Wl,-soname,libf.so.1 -o libf.so.2", "so.2"),
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_rebuilt_library_is_the_one_that_runs(convcheck, compiler, library):
    stated, build, made = LIBRARIES[library]
    change(convcheck, {"a, $b/keep": "", "old/keep": "", "f.c": function(RIGHT), "$": build})
    shell(convcheck, f"for f in libf.so libf.so.1; do {SHARED} f.c -o old/$f; done")
    case = widening(IN_C | compiler | {"link": stated})
    assert verdict(convcheck, case) == "pass"
    assert staleness(convcheck) == ""
    change(convcheck, {"f.c": function(WRONG), "$": build})
    assert made in staleness(convcheck)
    assert verdict(convcheck, case, {"LD_LIBRARY_PATH": str(convcheck.folder / "old")}) == "value"


def test_a_library_that_appears_earlier_is_stale_and_is_linked(convcheck):
    change(convcheck, {"f.c": function(RIGHT), "$": "cc -c f.c && ar rcs libf.a f.o"})
    case = widening(IN_C | {"link": ["f", "m"], "flags": ["-Lfirst"]})
    assert verdict(convcheck, case) == "pass"
    change(convcheck, {"f.c": function(WRONG), "$": f"mkdir first; {SHARED} f.c -o first/libf.so"})
    assert "first/libf.so" in staleness(convcheck)
    assert verdict(convcheck, case) == "value"


def build_pair(convcheck, offset, folder):
    """libf needs libg, and has no run path."""
    files = {"f.c": "unsigned g(unsigned); unsigned f(unsigned x) { return g(x); }"}
    change(convcheck, files | {"g.c": function(offset, "g"), f"{folder}/keep": ""})
    shell(convcheck, f"{SHARED} g.c -Wl,-soname,libg.so -o {folder}/libg.so")
    shell(convcheck, f"{SHARED} f.c -o {folder}/libf.so -L{folder} -lg")


def test_what_a_library_needs_is_found_beside_it_and_recorded(convcheck):
    build_pair(convcheck, RIGHT, "lib")
    assert verdict(convcheck, widening(IN_C | {"link": "lib/libf.so"})) == "pass"
    convcheck.write("lib/libg.so", "")
    assert "lib/libg.so" in staleness(convcheck)


def test_an_older_copy_never_runs_in_place_of_a_listed_library(convcheck):
    build_pair(convcheck, RIGHT, "old")
    build_pair(convcheck, WRONG, "lib")
    env = {"LD_LIBRARY_PATH": str(convcheck.folder / "old")}
    link = ["lib/libf.so", "lib/libg.so"]
    cases = [widening(IN_C | {"link": link}), widening(IN_C | {"link": link[::-1]}, "reversed")]
    done = run(convcheck, cases, env=env)
    assert done.outcomes() == {"a": "value", "reversed": "build"}
    assert "another file called libg.so" in done.text


def test_the_systems_function_never_runs_in_place_of_the_users(convcheck):
    convcheck.write("r.c", "long lrintf(float x) { return (long)x + 1; }")
    shell(convcheck, f"cc -fPIC -c r.c && ar rcs libr.a r.o && {SHARED} r.c -o libr.so")
    subject = {"preamble": 'extern "C" long lrintf(float);', "flags": ["-fno-builtin"]}
    subject |= {"body": "dst[0] = lrintf(src[0]);"}
    ways = [("sources", "r.c"), ("link", "libr.a"), ("link", "libr.so")]
    done = run(convcheck, [widening(subject | {key: name}, name) for key, name in ways])
    assert done.outcomes() == {"r.c": "value", "libr.a": "value", "libr.so": "build"}
    assert "libr.so defines lrintf" in done.text


def test_a_missing_file_is_named(convcheck):
    ways = [("sources", "gone.c"), ("link", "libgone.a"), ("link", "gone")]
    done = run(convcheck, [widening(IN_C | {key: name}, name) for key, name in ways])
    assert set(done.outcomes().values()) == {"build"}
    assert all(name in done[name]["findings"][0]["message"] for _, name in ways)


@pytest.mark.parametrize("by", ["nvcc", "nvrtc"])
def test_device_code_comes_from_the_cuda_file(convcheck, toolkit, by):
    def source(offset):
        return {"f.cu": f"#ifdef STRAY\n#error\n#endif\n__host__ __device__ {function(offset)}"}

    header = "#define STRAY\n__host__ __device__ unsigned f(unsigned);"
    change(convcheck, source(RIGHT) | {"f.h": header, "host.c": "int only_on_the_host;"})
    subject = {"include": "f.h", "sources": ["f.cu", "host.c"], "link": "m", "forbids": ["add"]}
    case = widening(subject | {"compiler": by}) | {"on": ["cpu", "cuda"]}
    assert [row["status"] for row in run(convcheck, [case]).rows] == ["pass", "UNVERIFIED"]
    change(convcheck, source(WRONG))
    kinds = [row["findings"][0]["kind"] for row in run(convcheck, [case]).rows]
    assert kinds == ["value", "codegen"]


@pytest.mark.parametrize(
    ("subject", "on", "complaint"),
    [
        ({"sources": "f.h"}, "cpu", "not a C, C++ or CUDA file"),
        ({"link": "-lm"}, "cpu", "is not a library"),
        ({"sources": "f.c"}, "cuda", "host code"),
        ({"link": "m"}, "cuda", "host code"),
        ({"sources": ["f.cu", "g.cu"]}, "cuda", "one .cu file at most"),
        ({"python": "m.py:f", "array": "numpy", "link": "m"}, "cpu", 'unknown key "link"'),
    ],
)
def test_what_would_be_ignored_is_refused(convcheck, subject, on, complaint):
    done = convcheck("list", convcheck.write("c.json", {"cases": [widening(subject, on=on)]}))
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_the_keys_are_listed_and_saved_witnesses_find_the_files(convcheck, jsonschema):
    subject = IN_C | {"sources": ["f.c"], "link": ["lib/libg.a", "h"]}
    cases = {"cases": [widening(subject)]}
    jsonschema.validate(cases, json.loads((ROOT / "cases/case.schema.json").read_text()))
    calls = "unsigned g(unsigned), h(unsigned); unsigned f(unsigned x) { return g(h(x)); }"
    files = {
        "c.json": cases,
        "f.c": calls,
        "g.c": function(RIGHT, "g"),
        "h.c": function(WRONG, "h"),
    }
    change(convcheck, {f"my/{name}": text for name, text in files.items()})
    shell(convcheck, "cd my; mkdir lib; cc -c g.c h.c; ar rcs lib/libg.a g.o; ar rcs libh.a h.o")
    (listed,) = json.loads(convcheck("list", "--json", "my/c.json").stdout)
    assert listed["subject"] == cases["cases"][0]["subject"]
    options = ("--device", "cpu", "--inputs", "quick")
    Run(convcheck, None, "my/c.json", *options, "--save-witnesses", "far/away/w.json")
    assert Run(convcheck, None, "far/away/w.json", *options).outcomes() == {"a/witnesses": "value"}
