"""What ran is the code that is there now, both for the cache and for `gate --cases`."""

import json
import shutil
import threading

import pytest
from conftest import ROOT
from projects import (
    RIGHT,
    WRONG,
    adding,
    change,
    entry,
    function,
    run,
    shell,
    staleness,
    verdict,
    widening,
    without_tracing,
)
from running import Run, compiler_that_first_runs, wait_until

ZERO, ONE = "#define OFFSET 0\n", "#define OFFSET 1\n"
DECLARED = {"preamble": "unsigned f(unsigned);"}
ARCHIVE = "c++ -fPIC -c f.cpp && ar rcs {} f.o"
PROBING = f'#if __has_include("fast.h")\n{ONE}#else\n{ZERO}#endif\n'
EMBEDDED = r"""asm(".section .rodata; offset: .incbin \"offset.bin\"; .previous");
extern "C" __attribute__((visibility("hidden"))) const char offset[];
#define OFFSET (offset[0] - '0')"""
READS_A_FILE = """#include <stdio.h>
inline int read_offset() { return fgetc(fopen(PATH, "r")) - '0'; }
static const int OFFSET = read_offset();"""
PLUGIN = """#include <stdlib.h>
int plugin_is_GPL_compatible;
int plugin_init() {{ return {}; }}"""


def plain(header, **keys):
    return adding({"include": header} | keys)


# The case, its files, the change that spoils it, and the file that the gate must name.
ROUTES = {
    "second source in flags": (
        widening(DECLARED | {"flags": ["f.cpp", "g.cpp"]}),
        {"f.cpp": '#include "o.h"\n' + function("OFFSET"), "g.cpp": "int g;", "o.h": ZERO},
        {"o.h": ONE},
        "o.h",
    ),
    "include by macro": (
        plain("a.h"),
        {"a.h": '#define NAME "b.h"\n#include NAME\n', "b.h": ZERO},
        {"b.h": ONE},
        "b.h",
    ),
    "imacros": (adding({"flags": ["-imacros", "o.h"]}), {"o.h": ZERO}, {"o.h": ONE}, "o.h"),
    "nested option files": (
        adding({"flags": ["@outer"]}),
        {"outer": "@inner", "inner": "-DOFFSET=0"},
        {"inner": "-DOFFSET=1"},
        "inner",
    ),
    "specs": (
        adding({"flags": ["-specs=my.specs"]}),
        {"my.specs": "*cpp:\n+ -DOFFSET=0\n\n"},
        {"my.specs": "*cpp:\n+ -DOFFSET=1\n\n"},
        "my.specs",
    ),
    "plugin": (
        adding({"flags": ["-DOFFSET=0", "-fplugin=./p.so"]}),
        {"p.c": PLUGIN.format(0), "$": "cc -shared -fPIC p.c -o p.so"},
        {"p.c": PLUGIN.format(1), "$": "cc -shared -fPIC p.c -o p.so"},
        "p.so",
    ),
    "incbin": (
        adding({"preamble": EMBEDDED}),
        {"offset.bin": RIGHT},
        {"offset.bin": WRONG},
        "offset.bin",
    ),
    "object": (
        widening(DECLARED | {"flags": ["f.o"]}),
        {"f.cpp": function(RIGHT), "$": "c++ -fPIC -c f.cpp"},
        {"f.cpp": function(WRONG), "$": "c++ -fPIC -c f.cpp"},
        "f.o",
    ),
    "member of a thin archive": (
        widening(DECLARED | {"flags": ["-L.", "-lf"]}),
        {"f.cpp": function(RIGHT), "$": "c++ -fPIC -c f.cpp && ar rcsT libf.a f.o"},
        {"f.cpp": function(WRONG), "$": "c++ -fPIC -c f.cpp"},
        "f.o",
    ),
    "linker script": (
        widening(DECLARED | {"flags": ["f.ld"]}),
        {"f.cpp": function(RIGHT), "$": ARCHIVE.format("one.a"), "f.ld": "INPUT(one.a)"},
        {"f.cpp": function(WRONG), "$": ARCHIVE.format("two.a"), "f.ld": "INPUT(two.a)"},
        "f.ld",
    ),
    "library earlier on the path": (
        widening(DECLARED | {"flags": ["-Lfirst", "-L.", "-lf"]}),
        {"f.cpp": function(RIGHT), "$": ARCHIVE.format("libf.a")},
        {"f.cpp": function(WRONG), "$": "mkdir first && " + ARCHIVE.format("first/libf.a")},
        "first/libf.a",
    ),
    "header that is tested for": (plain("a.h"), {"a.h": PROBING}, {"fast.h": ""}, "fast.h"),
    "header in a folder that was not there": (
        plain("o.h", include_dirs=["first", "second"]),
        {"second/o.h": ZERO},
        {"first/o.h": ONE},
        "first",
    ),
    "header that hides the system's": (
        adding({"preamble": f"#include <iso646.h>\n#ifndef OFFSET\n{ZERO}#endif"}),
        {},
        {"iso646.h": ONE},
        "iso646.h",
    ),
    "precompiled header": (
        adding({"flags": ["-include", "o.h"]}),
        {"o.h": ZERO},
        {"one.h": ONE, "$": "c++ -std=c++20 -O2 -fPIC -x c++-header one.h -o o.h.gch"},
        "o.h.gch",
    ),
    "link that is pointed elsewhere": (
        adding({"preamble": "#include <lib/o.h>", "flags": ["-isystem", "a/long/way"]}),
        {
            "x/o.h": ZERO,
            "y/o.h": ONE,
            "$": "mkdir -p a/long/way && ln -s ../../../x a/long/way/lib",
        },
        {"$": "ln -sfn ../../../y a/long/way/lib"},
        "a/long/way/lib",
    ),
    "edit that keeps the size and the time": (
        plain("o.h"),
        {"o.h": ZERO},
        {"one.h": ONE, "$": "touch -r o.h one.h && cp -p one.h o.h"},
        "o.h",
    ),
}


def check_route(convcheck, case, files, spoiled, named, passes="pass", env=None):
    change(convcheck, files)
    for _ in ("built", "cached"):
        assert verdict(convcheck, case, env) == passes
        assert staleness(convcheck) == ""
    change(convcheck, spoiled)
    assert named in staleness(convcheck)
    assert verdict(convcheck, case, env) in ("value", "build", "codegen")


@pytest.mark.parametrize("route", ROUTES)
def test_a_change_by_any_route_is_stale_and_is_built_again(convcheck, route):
    check_route(convcheck, *ROUTES[route])


@pytest.mark.parametrize("route", ["header that is tested for", "link that is pointed elsewhere"])
def test_so_it_is_under_clang(convcheck, route):
    if not shutil.which("clang++"):
        pytest.skip("NOT RUN, no clang++")
    check_route(convcheck, *ROUTES[route], env={"CXX": "clang++"})


def test_so_is_a_file_that_a_body_reads_as_it_runs(convcheck):
    case = adding({"preamble": READS_A_FILE, "flags": [f'-DPATH="{convcheck.folder}/offset"']})
    check_route(convcheck, case, {"offset": RIGHT}, {"offset": WRONG}, "offset")


def on_gpu(subject):
    """Without a GPU, `forbids` gives a verdict: the addition is there unless OFFSET is zero."""
    return adding(subject | {"forbids": ["add"]}, on="cuda")


@pytest.mark.parametrize("compiler", ["nvcc", "nvrtc"])
@pytest.mark.parametrize("route", ["include by macro", "header that is tested for"])
def test_so_it_is_for_generated_code(convcheck, toolkit, compiler, route):
    case = on_gpu({"include": "a.h", "compiler": compiler})
    check_route(convcheck, case, *ROUTES[route][1:], passes="no_device")


def test_so_is_an_options_file_of_nvcc(convcheck, toolkit):
    case = on_gpu({"flags": ["--options-file", "options"]})
    files, spoiled = {"options": "-DOFFSET=0"}, {"options": "-DOFFSET=1"}
    check_route(convcheck, case, files, spoiled, "options", passes="no_device")


KERNEL = """#include "a.h"
extern "C" __global__ void k(const unsigned* src, unsigned* dst, int n) {
  if (threadIdx.x < n) dst[threadIdx.x] = src[threadIdx.x] ^ OFFSET;
}"""


@pytest.mark.parametrize("form", ["cu", "ptx", "cubin"])
def test_so_is_a_kernel(convcheck, toolkit, form):
    subject = {"kernel": "k", "source": f"k.{form}", "args": ["src", "dst", "n"]}
    case = {"id": "a", "from": "u32", "to": "u32", "on": ["cuda"], "subject": subject}
    files, spoiled = {"k.cu": KERNEL, "a.h": PROBING}, {"fast.h": ""}
    if form == "cubin":
        spoiled = {"k.cu": KERNEL.replace("void k", "void other")}
    else:
        subject["forbids"] = ["xor"]
    build = {} if form == "cu" else {"$": f"nvcc -arch=sm_90 -{form} k.cu"}
    named = "fast.h" if form == "cu" else f"k.{form}"
    check_route(convcheck, case, files | build, spoiled | build, named, passes="no_device")


@pytest.mark.parametrize("ends_as", [ZERO, ONE])
def test_a_header_that_is_edited_during_a_build_poisons_nothing(convcheck, ends_as):
    change(convcheck, {"o.h": ONE, "once": ""})
    script = f"""#!/bin/sh
[ -f "$1" ] && grep -q OFFSET "$1" && rm once 2>/dev/null || exec c++ "$@"
printf '{ZERO}' > o.h; c++ "$@"; [ '{ends_as}' = '{ZERO}' ] || printf '{ONE}' > o.h"""
    convcheck.write("compiler", script).chmod(0o755)
    env = {"CXX": str(convcheck.folder / "compiler")}
    assert verdict(convcheck, plain("o.h"), env) == "pass"
    convcheck.write("o.h", ONE)
    assert "o.h" in entry(convcheck)["sources" if ends_as == ZERO else "unsteady"]
    assert verdict(convcheck, plain("o.h"), env) == "value"


def test_a_header_that_is_edited_during_a_run_does_not_poison_nvrtc(convcheck, toolkit):
    """The run waits at a pipe, between its start and the build that reads the header."""
    convcheck.write("o.h", ONE)
    shell(convcheck, "mkfifo wait.h")
    waits = adding({"include": "wait.h"}, case_id="0", on="cuda")
    case = on_gpu({"include": "o.h", "compiler": "nvrtc"})
    cache = convcheck.folder / "cache"

    def edit():
        with open(convcheck.folder / "wait.h", "w") as pipe:
            convcheck.write("o.h", ZERO)
            pipe.write(ZERO)

    editor = threading.Thread(target=edit, daemon=True)
    editor.start()
    env = {"XDG_CACHE_HOME": str(cache)}
    done = run(convcheck, [waits, case], "--jobs", "1", env=env)
    wait_until(lambda: not editor.is_alive())
    assert done.outcomes() == {"0": "no_device", "a": "no_device"}
    assert "changed during the run: wait.h" in staleness(convcheck)
    convcheck.write("o.h", ONE)
    assert verdict(convcheck, case, env) == "codegen"


def test_a_file_that_changes_after_its_build_is_not_fresh(convcheck):
    header = convcheck.write("o.h", ZERO)
    edits = f'#include <stdio.h>\nstatic int edited = fclose(fopen("{header}", "w"));'
    assert verdict(convcheck, plain("o.h", preamble=edits)) == "pass"
    convcheck.write("o.h", ZERO)
    assert "changed during the run: o.h" in staleness(convcheck)


def test_a_compiler_that_works_out_of_sight_is_not_cached(convcheck):
    """This test stands for a server, to which the compiler hands its work."""
    change(convcheck, ROUTES["include by macro"][1])
    shell(convcheck, "mkfifo asked answered")
    folder = convcheck.folder
    script = f"""#!/bin/sh
[ -f "$1" ] || exec c++ "$@"
echo "c++ $*" > {folder}/asked; read done < {folder}/answered"""
    convcheck.write("compiler", script).chmod(0o755)

    def serve():
        while command := (folder / "asked").read_text():
            shell(convcheck, command)
            (folder / "answered").write_text("\n")

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    env = {"CXX": str(folder / "compiler")}
    try:
        assert run(convcheck, [plain("a.h")], "--jobs", "1", env=env).code == 0
        assert "did not trace" in staleness(convcheck)
    finally:
        (folder / "asked").write_text("")


def test_a_wrapper_is_built_again_under_another_environment(convcheck):
    convcheck.write("compiler", '#!/bin/sh\nexec c++ "$@" $MORE\n').chmod(0o755)
    for offset, expected in [(0, "pass"), (1, "value")]:
        env = {"CXX": str(convcheck.folder / "compiler"), "MORE": f"-DOFFSET={offset}"}
        assert verdict(convcheck, adding({}), env) == expected


def test_only_the_users_files_are_recorded_and_they_move_with_the_checkout(convcheck):
    far = convcheck.write("library/far.h", "")
    folders = {"include_dirs": [str(far.parent), "/usr/include"], "flags": ["-I", "../inc"]}
    convcheck.write("one/cases/c.json", {"cases": [plain(["top.h", "math.h"], **folders)]})
    top = '#if 0\n#include "unread.h"\n#endif\n#include <inner.h>\n#include "far.h"\n'
    change(convcheck, {"one/cases/top.h": top, "one/cases/unread.h": "", "one/inc/inner.h": ZERO})
    Run(convcheck, None, "one/cases", "--device", "cpu", "--inputs", "quick")
    assert set(entry(convcheck)["sources"]) == {"top.h", "../inc/inner.h", str(far)}
    shell(convcheck, "mkdir deeper && mv one deeper/two && echo edit > deeper/two/cases/unread.h")
    assert staleness(convcheck, cases="deeper/two/cases") == ""
    convcheck.write("deeper/two/inc/inner.h", ONE)
    assert "../inc/inner.h" in staleness(convcheck, cases="deeper/two/cases")


def test_the_gate_runs_no_compiler(convcheck):
    convcheck.write("o.h", ZERO)
    verdict(convcheck, plain("o.h"))
    done = convcheck("gate", "ledger.json", "--cases", "cases.json", env={"PATH": "", "CXX": "no"})
    assert done.returncode == 0, done.stdout


def test_a_case_has_the_same_sources_alone_as_in_company(convcheck):
    change(convcheck, {"o.h": ZERO, "table.bin": "", "extra.h": ""})
    neighbours = [
        adding({"include": "o.h", "body": f"{more}\ndst[0] = src[0];"}, case_id=name)
        for name, more in [("b", r'asm(".incbin \"table.bin\"");'), ("c", '#include "extra.h"')]
    ]
    swept = plain("o.h") | {"id": "d", "from": "u32", "domain": {"min": 0, "max": 1 << 25}}
    verdict(convcheck, plain("o.h"))
    alone = entry(convcheck)
    Run(convcheck, [plain("o.h"), *neighbours, swept], "--device", "cpu", "--inputs", "exhaustive")
    assert entry(convcheck) == alone
    assert "table.bin" in entry(convcheck, "b")["sources"]


def test_a_known_build_failure_has_its_sources(convcheck):
    case = plain("o.h") | {"known_failure": {"reason": "to come", "kind": "build"}}
    assert verdict(convcheck, case) == "build"
    assert staleness(convcheck) == ""
    convcheck.write("o.h", ZERO)
    assert "appeared: o.h" in staleness(convcheck)


def test_a_header_of_the_users_does_not_hide_the_harness(convcheck):
    change(convcheck, {"o.h": ZERO, "harness/frame.hpp": "#error", "convcheck/round.hpp": "#error"})
    assert verdict(convcheck, plain("o.h")) == "pass"


BY_DEVICE = '#ifdef __CUDA_ARCH__\n#include "gpu.h"\n#else\n#include "cpu.h"\n#endif\n'


def test_runners_that_read_different_files_merge(convcheck, gate, toolkit):
    change(convcheck, {"a.h": BY_DEVICE, "gpu.h": ZERO, "cpu.h": ZERO})
    case = plain("a.h", compiler="nvrtc") | {"on": ["cpu", "cuda"]}
    for device in ("cpu", "cuda"):
        Run(convcheck, [case], "--device", device, "--runner", device)
        shutil.move(convcheck.folder / "ledger.json", convcheck.folder / f"{device}.out")
    convcheck("merge", "cpu.out", "cuda.out", "--ledger", "ledger.json")
    assert set(entry(convcheck)["sources"]) == {"a.h", "gpu.h", "cpu.h"}
    assert "conflicting" not in entry(convcheck)
    convcheck.write("gpu.h", ONE)
    assert "gpu.h" in staleness(convcheck)
    assert staleness(convcheck, "cpu.out") == ""


def test_runs_that_saw_two_states_of_a_file_conflict(convcheck, gate):
    cases = [plain("a.h"), plain("a.h") | {"id": "b"}]
    change(convcheck, {"a.h": '#if __has_include("b.h")\n#include "b.h"\n#endif\n' + ZERO})
    first, second = (run(convcheck, cases, "--filter", name).ledger for name in "ab")
    gate(0, first, second, options=["--cases", "cases.json"])
    convcheck.write("b.h", "")
    assert "define differently" in gate(3, first, second, run(convcheck, cases).ledger)
    convcheck.write("a.h", ZERO)
    assert "define differently" in gate(3, first, run(convcheck, cases, "--filter", "b").ledger)


def test_a_ledger_that_lacks_a_list_of_absent_files_is_refused(convcheck, gate):
    convcheck.write("o.h", ZERO)
    ledger = run(convcheck, [plain("o.h")]).ledger
    del ledger["absent"]
    assert 'is not among "absent"' in gate(2, ledger)


def test_a_case_with_other_terms_is_not_fresh(convcheck):
    convcheck.write("k.cu", KERNEL)
    subject = {"kernel": "k", "source": "k.cu", "args": ["src", "dst", "n"]}
    case = {"id": "a", "from": "u32", "to": "u32", "subject": subject}
    Run(convcheck, [case | {"subject": subject | {"large": False}}], "--device", "cpu")
    assert staleness(convcheck) == ""
    convcheck.write("cases.json", {"cases": [case]})
    assert "a: the case has changed" in staleness(convcheck)


def test_a_ledger_of_other_routines_is_not_fresh(convcheck):
    cases = [
        {"id": "a", "from": "f64", "to": "f32", "on": ["cpu"]},
        {"id": "b", "from": "f64", "to": "f32", "round": "rz", "on": ["cpu"]},
        {"id": "c", "subject": {"ptx": "cvt.rn.f32.f64"}, "on": ["cuda"]},
    ]
    ledger = run(convcheck, cases).ledger
    assert staleness(convcheck) == ""
    routines = [case["routine"] for case in ledger["cases"]]
    for case, other in zip(ledger["cases"], routines[1:] + routines[:1], strict=True):
        case["routine"] = other
    assert staleness(convcheck, convcheck.write("other.json", ledger)).count("another routine") == 3


def test_a_built_in_case_is_compared_with_the_checkouts_headers(convcheck):
    Run(convcheck, None, "--device", "cpu", "--filter", "c++/static_cast/u8-u16")
    for name in ("cases", "kernels"):
        shutil.copytree(ROOT / name, convcheck.folder / name)
    assert staleness(convcheck, cases="cases") == ""
    convcheck.write("kernels/subjects/types.cuh", "")
    assert "kernels/subjects/types.cuh" in staleness(convcheck, cases="cases")


def as_first_released(convcheck):
    """convcheck 0.1.0 scanned, as a run does that cannot trace."""
    ledger = json.loads((convcheck.folder / "ledger.json").read_text())
    ledger.pop("absent", None)
    for case in ledger["cases"]:
        for key in ("terms", "scanned", "routine", "absent"):
            case.pop(key, None)
    return convcheck.write("released.json", ledger)


def test_with_no_tracing_plain_code_is_still_fresh_and_is_built_each_time(convcheck):
    env = without_tracing(convcheck)
    guarded = '#if __has_include(<math.h>)\n#include <math.h>\n#endif\n#include "o.h"\n'
    change(convcheck, {"a.h": guarded, "inc/o.h": ZERO})
    case = plain("a.h", flags=["-I", "inc", "-O3", "-DPATH=a/b", "-ffp-contract=off", "-lm"])
    run(convcheck, [case, {"id": "stock", "from": "f64", "to": "f32", "on": ["cpu"]}], env=env)
    assert entry(convcheck)["scanned"]
    ledgers = ["ledger.json", as_first_released(convcheck)]
    assert [staleness(convcheck, ledger) for ledger in ledgers] == ["", ""]
    convcheck.write("o.h", ONE)
    assert all("have changed: o.h" in staleness(convcheck, ledger) for ledger in ledgers)
    assert verdict(convcheck, case, env) == "value"


def test_with_no_tracing_built_in_code_is_still_cached(convcheck):
    count = convcheck.folder / "count"
    env = compiler_that_first_runs(convcheck, f'echo >> "{count}"') | without_tracing(convcheck)
    builds = []
    for _ in range(2):
        Run(convcheck, None, "--device", "cpu", "--filter", "c++/static_cast/u8-u16", env=env)
        builds.append(count.read_text())
    assert builds[0] == builds[1] != ""


SCANNED = {"header in a folder that was not there", "header that hides the system's"}
SCANNED |= {"edit that keeps the size and the time", "link that is pointed elsewhere"}


@pytest.mark.parametrize("route", ROUTES)
def test_what_a_scan_cannot_know_is_not_fresh(convcheck, route):
    case, files, spoiled, _ = ROUTES[route]
    change(convcheck, files)
    assert verdict(convcheck, case, without_tracing(convcheck)) == "pass"
    ledgers = ["ledger.json", as_first_released(convcheck)]
    if route in SCANNED | {"precompiled header"}:
        assert [staleness(convcheck, ledger) for ledger in ledgers] == ["", ""]
        change(convcheck, spoiled)
    assert all(staleness(convcheck, ledger) for ledger in ledgers)


def test_a_released_ledger_stays_in_doubt_beside_a_new_one(convcheck):
    case, files, _, _ = ROUTES["include by macro"]
    change(convcheck, files)
    verdict(convcheck, case, without_tracing(convcheck))
    released = as_first_released(convcheck)
    run(convcheck, [case], "--shard", "1/100000")
    assert "an #include of a macro" in staleness(convcheck, "ledger.json", released)


def test_a_pattern_that_backtracks_is_a_finding(convcheck, toolkit):
    case = widening({"body": "dst[0] = src[0] * 77 + 1;", "compiler": "nvrtc"}, on="cuda")
    case["subject"]["forbids"] = [r"(.*)*(.*)*\d{5}"]
    done = run(convcheck, [case])
    assert done.outcomes() == {"a": "codegen"}
    assert "backtracks too much" in done.text


def test_hidden_folders_at_home_are_the_machines_unless_the_project_links_to_them(convcheck):
    home = convcheck.folder / "home"
    change(convcheck, {"home/.cache/out/o.h": ZERO, "home/.local/include/installed.h": ""})
    shell(convcheck, "ln -s home/.cache/out out")
    case = plain(["out/o.h", "installed.h"], include_dirs=str(home / ".local/include"))
    assert verdict(convcheck, case, {"HOME": str(home)}) == "pass"
    assert set(entry(convcheck)["sources"]) == {"out/o.h"}
