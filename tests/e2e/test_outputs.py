"""No command loses a file, and no run that stops leaves a ledger that passes for its own."""

import json
import os
import resource
import shlex
import signal
import subprocess

import pytest
from conftest import BINARY, Tool
from ledgers import HEADER, NOT_VERIFIED, SOUND, WRONG, widening
from running import compiler_that_first_runs, wait_until

RUN = "run c.json --device cpu"
CONVERT = "convert --from u8 --to u8 --input in.bin --output"
# Each ends where the output's name goes.
WRITERS = {
    "l.json": f"{RUN} --ledger",
    "t.tsv": f"{RUN} --timings",
    "w.json": f"{RUN} --save-witnesses",
    "i.json": "identify c.json --device cpu --filter right --output",
    "m.json": "merge l.json --ledger",
    "r.txt": "report l.json --output",
    "r.md": "report l.json --format markdown --output",
    "r.xml": "report l.json --format junit --output",
    "r.html": "report l.json --format html --output",
    "g.txt": "gate l.json --output",
    "g.md": "gate l.json --format markdown --output",
    "d.txt": "diff l.json m.json --output",
    "d.json": "diff l.json m.json --format json --output",
    "a.npy": CONVERT,
    "a.e4m3": CONVERT,
}
USERS_FILES = {
    "c.json": {"cases": [widening("right"), widening("wrong", WRONG)]},
    "other.json": {"cases": [widening("other")]},
    "widen.h": HEADER,
    "policy.json": {"waivers": []},
    "package.json": {"version": 1, "results": []},
    "notes.md": "gate: GREEN\nwas what it said",
    "in.bin": "8@D",
}


def kind(name):
    return {"m": "l", "g": "r", "d": "r"}.get(name[0], name if name[0] == "a" else name[0])


@pytest.fixture(scope="module")
def written(tmp_path_factory, shared_cache):
    """The bytes of the user's files, and of one output of each kind."""
    tool = Tool(tmp_path_factory.mktemp("outputs"), shared_cache)
    for name, content in USERS_FILES.items():
        tool.write(name, content)
    for name, command in WRITERS.items():
        tool(*shlex.split(command), name)
    return {name: (tool.folder / name).read_bytes() for name in USERS_FILES | WRITERS}


@pytest.fixture
def among_files(convcheck, written):
    for name, content in written.items():
        (convcheck.folder / name).write_bytes(content)
    return lambda command: convcheck(*shlex.split(command))


@pytest.mark.parametrize("own", WRITERS)
def test_an_output_replaces_only_its_own_kind(convcheck, written, among_files, own):
    others = [name for name in WRITERS if kind(name) != kind(own)]
    for name in [*others, *(name for name in USERS_FILES if name != "in.bin")]:
        target = convcheck.folder / f"target{os.path.splitext(own)[1]}"
        target.write_bytes(written[name])
        done = among_files(f"{WRITERS[own]} {target.name}")
        assert (done.returncode, done.stdout, "would replace" in done.stderr) == (2, "", True), name
        assert target.read_bytes() == written[name]
    (convcheck.folder / "l.json").write_bytes(written["l.json"])
    for content in (written[own], b""):
        target.write_bytes(content)
        assert among_files(f"{WRITERS[own]} {target.name}").returncode != 2
        assert target.read_bytes()


@pytest.mark.parametrize(
    ("command", "loss"),
    [
        (f"{RUN} --ledger link", "an input"),
        ("run w.json --save-witnesses ./w.json", "an input"),
        ("identify i.json --output i.json", "an input"),
        ("merge l.json m.json --ledger l.json", "an input"),
        (f"{CONVERT} in.bin", "an input"),
        (f"{RUN} --ledger new --timings sub/../new", "what --ledger writes"),
        (f"{RUN} --timings new --save-witnesses link-to-new", "what --timings writes"),
        (f"{RUN} --timings .", "a folder"),
    ],
)
def test_an_output_is_no_input_and_no_other_output(convcheck, written, among_files, command, loss):
    (convcheck.folder / "link").symlink_to("c.json")
    (convcheck.folder / "link-to-new").symlink_to("new")
    done = among_files(command)
    assert (done.returncode, f"would replace {loss}" in done.stderr) == (2, True)
    assert {name: (convcheck.folder / name).read_bytes() for name in written} == written


def test_init_replaces_only_its_own_schema(convcheck):
    assert convcheck("init", "a.json").returncode == convcheck("init", "b.json").returncode == 0
    mine = convcheck.write("case.schema.json", {"$schema": "https://json-schema.org/draft-07"})
    assert convcheck("init", "c.json").returncode == 2
    assert "draft-07" in mine.read_text() and not (convcheck.folder / "c.json").exists()


def test_standard_output_may_be_a_log(convcheck, among_files):
    log = convcheck.write("log", "earlier\n")
    with log.open("a") as appending:
        command = [BINARY, *shlex.split(f"{RUN} --ledger /dev/stdout --timings /dev/stdout")]
        subprocess.run(command, cwd=convcheck.folder, env=convcheck.env, stdout=appending)
    text = log.read_text()
    assert text.startswith("earlier\n{") and text.count('"complete"') == 1
    assert "sweep_seconds" in text and "1 pass" in text


@pytest.mark.parametrize(
    "mistake",
    ["missing.json", "bad.json", "--filter none", "--shard 3/2", "--inputs all", "--jobs 0",
     "--device tpu", "--unknown", "--timings cases.json", "--timings widen.h/t", "--timeout"],
)  # fmt: skip
@pytest.mark.parametrize("name", ["ledger.json", "named.json"])
def test_a_run_that_stops_marks_the_ledger_and_keeps_its_rows(convcheck, real, name, mistake):
    convcheck.write("cases.json", {"cases": SOUND})
    convcheck.write("widen.h", HEADER)
    convcheck.write("bad.json", "{")
    ledgers = {each: convcheck.write(each, real()) for each in ("ledger.json", "named.json")}
    named = [] if name == "ledger.json" else ["--ledger", name]
    assert (
        convcheck("run", "cases.json", "--device", "cpu", *named, *mistake.split()).returncode == 2
    )
    left = json.loads(ledgers.pop(name).read_text())
    assert (left["complete"], left["results"]) == (False, real()["results"])
    assert convcheck("gate", name).returncode == NOT_VERIFIED
    assert [json.loads(other.read_text()) for other in ledgers.values()] == [real()]


def test_only_a_run_marks_a_ledger(convcheck, real):
    ledger = convcheck.write("ledger.json", real())
    for command in ("run --help", "list missing.json", "identify missing.json", "gate --bad"):
        convcheck(*command.split())
    assert json.loads(ledger.read_text()) == real()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_keeps_the_earlier_rows(convcheck, real, number):
    ledger = convcheck.write("ledger.json", real())
    convcheck.write("new.json", {"cases": [{"id": "new", "from": "u8", "to": "u8"}]})
    hold, started = convcheck.write("hold", ""), convcheck.folder / "started"
    waits = f'touch "{started}" && while [ -e "{hold}" ]; do sleep 0.1; done'
    env = (
        convcheck.env
        | compiler_that_first_runs(convcheck, waits)
        | {"TMPDIR": str(convcheck.folder)}
    )
    command = [BINARY, "run", "new.json", "--device", "cpu"]
    with subprocess.Popen(command, cwd=convcheck.folder, env=env) as process:
        wait_until(started.exists)
        in_progress = json.loads(ledger.read_text())
        process.send_signal(number)
    hold.unlink()
    for left in (in_progress, json.loads(ledger.read_text())):
        assert (left["complete"], left["results"]) == (False, real()["results"])
    assert convcheck("gate", "ledger.json").returncode == NOT_VERIFIED


def test_gits_traces_stay_out_of_the_commit(convcheck):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=convcheck.folder, text=True)

    git("init", "--quiet")
    git("-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "--message=a")
    convcheck("run", "--device", "cpu", "--shard", "1/99999", env={"GIT_TRACE": "1"})
    ledger = json.loads((convcheck.folder / "ledger.json").read_text())
    assert ledger["commit"] == git("rev-parse", "HEAD").strip()


def test_running_out_of_memory_is_said_in_words(convcheck):
    with (convcheck.folder / "big").open("wb") as file:
        file.truncate(3 << 30)
    done = subprocess.run(
        [BINARY, "report", convcheck.folder / "big"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.splitlines()[0]) == (2, "error: out of memory")
