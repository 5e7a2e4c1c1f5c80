import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import ROOT
from ledgers import SOUND, WRONG, files, on_gpu, row, unverified, widening

MIXED = [*SOUND, widening("wrong", WRONG)]
AWKWARD = "</script><img src=x onerror=alert(1)>|*b*[l](u)```\n::error::x ##[error]\x1b[2J]]>&é,%"
GITHUB = {"GITHUB_ACTIONS": "true"}


@pytest.fixture
def report(convcheck):
    def render(form, *ledgers):
        done = convcheck("report", *files(convcheck, *ledgers), "--format", form)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return render


@pytest.fixture
def browse(convcheck, request):
    """The value of a script in the page. The page's own errors fail the test."""
    if not shutil.which("chromium"):
        pytest.skip(f"NOT RUN, no chromium: {request.node.name}")

    def evaluate(page, script):
        probe = f"<script>document.title = JSON.stringify((() => {{ {script} }})())</script>"
        path = convcheck.write("page.html", page + probe)
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr"]
        flags += ["--disable-background-networking", f"--user-data-dir={path.parent / 'profile'}"]
        done = subprocess.run(
            ["chromium", *flags, "--dump-dom", path.as_uri()],
            capture_output=True,
            text=True,
            check=True,
            timeout=120,
        )
        assert ":CONSOLE" not in done.stderr
        return json.loads(html.unescape(re.search("<title>(.*?)</title>", done.stdout)[1]))

    return evaluate


def awkward(ledger):
    failed = row(ledger, "wrong")
    failed["case"] = failed["message"] = failed["findings"][0]["message"] = AWKWARD
    ledger["cases"][-1].update(id=AWKWARD, note=AWKWARD, file="a,b:c.json")
    ledger["devices"][0]["model"] = AWKWARD
    return ledger


def repeated(ledger, times):
    for key, name in (("cases", "id"), ("results", "case")):
        ledger[key] = [e | {name: f"{e[name]}/{i}"} for e in ledger[key] for i in range(times)]
    return ledger


def test_text_keeps_unverified_apart_from_passes(report, real):
    text = report("text", unverified(real(MIXED), "no_compiler", "b"))
    assert "2 pass, 1 fail, 1 known failure, 1 UNVERIFIED" in text
    assert re.search(r"UNVERIFIED 1 case on cpu.*no_compiler.*\n  - b\n", text)


def test_a_clobber_shows_the_flipped_bits(report, real):
    text = report("text", real([widening("x", "dst[0] = src[0]; src[0] ^= 0x40;")]))
    assert "flipped 0x40" in text


def test_junit_skips_what_was_not_verified(report, real):
    root = ElementTree.fromstring(report("junit", unverified(real(MIXED), "no_compiler", "b")))
    tests = {t.get("name"): [(c.tag, c.get("type")) for c in t] for t in root.iter("testcase")}
    assert tests == {
        "a": [],
        "b": [("skipped", "UNVERIFIED")],
        "c": [],
        "known": [("skipped", "known failure")],
        "wrong": [("failure", "fail")],
    }
    assert [root.get(key) for key in ("tests", "failures", "skipped")] == ["5", "1", "2"]


def test_junit_names_differ_between_runners(report, real):
    root = ElementTree.fromstring(report("junit", on_gpu(real()), on_gpu(real(), "A100")))
    assert len({(t.get("classname"), t.get("name")) for t in root.iter("testcase")}) == 8


@pytest.mark.parametrize("form", ["text", "markdown", "junit", "html"])
def test_every_format_says_that_a_ledger_is_incomplete(report, real, form):
    assert "incomplete" not in report(form, real())
    assert "incomplete" in report(form, real() | {"complete": False})


@pytest.mark.parametrize(
    ("command", "form"),
    [(command, form) for command in ("gate", "report") for form in ("text", "markdown")]
    + [("report", "html")],
)
def test_every_output_counts_the_sampled_passes(convcheck, real, command, form):
    ledger = real()
    assert (
        "; 0 passes were only"
        in convcheck(command, *files(convcheck, ledger), "--format", form).stdout
    )
    for name in ("a", "b", "known"):
        row(ledger, name)["coverage"] = "sampled"
    assert (
        "; 2 passes were only sampled"
        in convcheck(command, *files(convcheck, ledger), "--format", form).stdout
    )


def test_run_and_junit_count_the_sampled_passes(convcheck):
    wide = {"id": "wide", "from": "u32", "to": "u32", "subject": {"body": "dst[0] = src[0];"}}
    convcheck.write(
        "c.json",
        {"defaults": {"on": "cpu"}, "cases": [wide, wide | {"id": "narrow", "from": "u8"}]},
    )
    ran = convcheck("run", "c.json", "--device", "cpu", "--inputs", "quick")
    assert "2 pass, 0 fail, 0 UNVERIFIED; 1 pass was only sampled" in ran.stdout
    root = ElementTree.fromstring(convcheck("report", "ledger.json", "--format", "junit").stdout)
    assert root.find("*/properties/property").attrib == {"name": "sampled_passes", "value": "1"}
    assert [
        t.get("name") for t in root.iter("testcase") if "sampled" in t.findtext("system-out", "")
    ] == ["wide"]


@pytest.mark.parametrize("form", ["text", "html"])
def test_a_breakdowns_witness_has_its_operands(report, real, form):
    subject = {"src_type": "int8_t", "dst_type": "float", "body": "dst[0] = src[0] * scale;"}
    operands = {"to": "f32", "scale": {"op": "multiply", "values": 3}, "zero_point": -5}
    text = report(form, real([widening("x") | operands | {"subject": subject}]))
    assert re.search(r"gives .*, not .*, with scale 0x40400000 \(3\), zero_point -5", text)


@pytest.mark.parametrize(
    ("stated", "body", "lines"),
    [
        ("none", "fminf(fmaxf(x, -128), 127)", ("rz unsaturated", "rz finite")),
        ("finite", "x", ("rz finite", "rz unsaturated")),
    ],
)
def test_wrapping_and_saturating_read_differently(report, real, stated, body, lines):
    subject = {
        "include": "math.h",
        "src_type": "float",
        "body": f"float x = src[0]; dst[0] = (int){body};",
    }
    keys = {"from": "f32", "to": "i8", "round": "rz", "domain": {"min": -999, "max": 999}}
    case = widening("x", saturation=stated) | keys | {"subject": subject}
    text = report("text", real([case], "--inputs", "quick"))
    assert f"f32 -> i8 {lines[0]} at " in text and f"matches f32 -> i8 {lines[1]} on " in text


def test_markdown_fits_a_job_summary_and_says_what_it_left_out(report, real):
    text = report("markdown", repeated(real(MIXED), 4000))
    assert len(text.encode()) < 1 << 20
    assert "Failures (4,000)" in text
    assert "Known failures (4,000)" in text
    assert "left out for size" in text


def test_users_text_stays_text(report, real):
    ledger = awkward(real(MIXED))
    text = report("text", ledger)
    assert not re.search(r"\x1b|##\[|^\s*::", text, re.M)
    names = [
        t.get("name") for t in ElementTree.fromstring(report("junit", ledger)).iter("testcase")
    ]
    assert AWKWARD.replace("\x1b", "\\x1b") in names
    prose = re.sub(r"(?ms)^  (`{3,})text$.*?^  \1$", "", report("markdown", ledger))
    assert not re.search(r"<img|</script|(?<!\\)[`\[]|\*b\*", prose)
    table = [line for line in prose.splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in table} == {8}


def test_run_and_gate_annotate_the_failing_case_on_github(convcheck, real):
    convcheck.write("sub/c.json", '{"cases": [\n' + json.dumps(widening("w", WRONG)) + "]}")
    convcheck.write("sub/widen.h", "")
    env = GITHUB | {"GITHUB_WORKSPACE": str(convcheck.folder.resolve())}
    ran = convcheck("run", convcheck.folder.resolve() / "sub/c.json", "--device", "cpu", env=env)
    for done in (ran, convcheck("gate", "ledger.json", env=env)):
        assert len(re.findall(r"(?m)^::error file=sub/c.json,line=2,title=w on", done.stdout)) == 1
    assert "::error" not in convcheck("gate", "ledger.json").stdout

    text = convcheck("gate", *files(convcheck, awkward(real(MIXED))), env=GITHUB).stdout
    (command,) = re.findall(r"(?m)^\s*::.*", text)
    assert command.startswith("::error file=a%2Cb%3Ac.json,line=1,title=")
    assert "%0A%3A%3Aerror%3A%3Ax" in command


def test_a_report_does_not_overwrite_its_ledger(convcheck, real):
    (name,) = files(convcheck, real())
    assert convcheck("report", name, "--output", f"./{name}").returncode == 2
    assert convcheck("gate", name).returncode == 0


def test_the_page_marks_wrong_bits_and_keeps_text_as_text(report, browse, real):
    ledger = awkward(real(MIXED))
    ledger["cases"][-1].update({"from": "f64", "to": "f16"})
    row(ledger, AWKWARD)["findings"][0].update(
        {"in": ["0x3fa0020000000001"], "want": ["0x2801"], "got": ["0xa800"]}
    )
    page = report("html", ledger)
    assert not re.search(r"(src|href)=\"[^#]|url\(|@import", page)
    seen = browse(
        page,
        """const got = document.querySelector("details > .values:not(.classes) tr:last-child");
        return {fields: [...got.querySelectorAll("span")].map(s => [s.className, s.innerHTML]),
                images: document.images.length,
                output: document.querySelector("details pre").textContent,
                matrix: [...document.querySelectorAll(".matrix a")].map(
                    a => [a.dataset.from, a.dataset.to, a.parentNode.className, a.text])};""",
    )
    assert seen == {
        "fields": [
            ["sign", "<mark>1</mark>"],
            ["exponent", "01010"],
            ["fraction", "000000000<mark>0</mark>"],
        ],
        "images": 0,
        "output": AWKWARD.replace("\x1b", "\\x1b"),
        "matrix": [["f64", "f16", "fail", "0/1"], ["i8", "i16", "known", "3/4"]],
    }


def test_the_filters_work_on_10000_rows(report, browse, real):
    gpus = on_gpu(real(MIXED)), unverified(on_gpu(real(MIXED), "A100"), "needs_arch", "b")
    seen = browse(
        report("html", *(repeated(ledger, 1000) for ledger in gpus)),
        """const form = document.forms.filters;
        const shown = () => document.querySelectorAll("#table tbody tr:not([hidden])").length;
        const set = (name, value) => {
          form.elements[name].value = value;
          form.dispatchEvent(new Event("input"));
          return shown();
        };
        const atFirst = shown();
        document.getElementById("more").click();
        return [atFirst, shown(), set("search", "/99"), set("status", "unverified"),
                set("device", "1"), (document.querySelector(".matrix a").click(), shown())];""",
    )
    assert seen == [500, 2000, 5 * 11, 11, 0, 500]


def test_a_stored_version_1_ledger_keeps_opening(convcheck):
    stored = ROOT / "tests" / "fixtures" / "ledger-v1.json"
    assert convcheck("gate", stored).returncode == 1
    assert convcheck("diff", stored, stored).returncode == 0
    for form in ("text", "markdown", "junit", "html"):
        assert "0x2801" in convcheck("report", stored, "--format", form).stdout
    convcheck("merge", stored, "--ledger", "again.json")
    again = json.loads((convcheck.folder / "again.json").read_text())
    assert again["results"] == json.loads(stored.read_text())["results"]
