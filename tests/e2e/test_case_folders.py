"""Each file that may hold cases is read, refused or named."""

import json

import pytest

YAML = "cases:\n  - id: x\n"


def holding(name):
    return {"cases": [{"id": name, "from": "u8", "to": "u16", "on": "cpu"}]}


@pytest.fixture
def listing(convcheck):
    """Lists a folder that has the case "a" besides, and gives the ids and the messages."""
    convcheck.write("cases/a.json", holding("a"))

    def ids(*paths):
        done = convcheck("list", *(paths or ["cases"]))
        assert done.returncode == (0 if done.stdout else 2)
        return [line.split()[0] for line in done.stdout.splitlines()], done.stderr

    return ids


@pytest.mark.parametrize("name", ["b.jsonc", "b.JSON5", "b.Json", "b.schema.json", "c.json/b.json"])
def test_a_case_file_is_read_under_any_json_name(convcheck, listing, name):
    convcheck.write(f"cases/{name}", "// why\n" + json.dumps(holding("b")))
    assert listing() == (["a", "b"], "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.json5", "{cases: [{id: 'b'}]}"),
        ("b.json", '{"case": []}'),
        ("b.schema.json", '{,"cases": []}'),
    ],
)
def test_a_case_file_with_a_fault_is_refused(convcheck, listing, name, content):
    convcheck.write(f"cases/{name}", content)
    ids, said = listing()
    assert (ids, said.startswith(f"cases/{name}:1:")) == ([], True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(
            (name, holding("b"))
            for name in (".b.json", ".old/deep/b.json", "b.json.bak", "b", "b.txt")
        ),
        ("b.yaml", YAML),
        ("b.toml", "[[cases]]\n"),
        ("b.jsonc", {"case": []}),
    ],
)
def test_a_file_that_is_left_out_is_named(convcheck, listing, name, content):
    convcheck.write(f"cases/{name}", content)
    ids, said = listing()
    assert (ids, said.startswith(f"cases/{name}: note: not read")) == (["a"], True)


def test_files_that_hold_no_cases_go_unmentioned(convcheck, listing):
    others = {
        "a.h": "// cases: none\n",
        ".vscode/settings.json": {"a": 1},
        "ci.yml": "run: x cases/",
    }
    for name, content in (others | {"x.schema.json": {"type": "object"}}).items():
        convcheck.write(f"cases/{name}", content)
    (convcheck.folder / "cases/.#a.json").symlink_to("an editor's lock")
    convcheck.write("cases/.b.json", holding("b"))
    assert listing("cases", "cases/.b.json") == (["a", "b"], "")


def test_linked_folders_are_read_once(convcheck, listing):
    convcheck.write("more/b.json", holding("b"))
    for link, target in {
        "cases/x": "../more",
        "cases/y": "x",
        "more/back": "../cases",
        "cases/0": ".",
    }.items():
        (convcheck.folder / link).symlink_to(target)
    assert listing() == (["a", "b"], "")


@pytest.mark.parametrize(("name", "ids"), [("more", []), ("b.jsonc", []), ("v1.2", ["a"])])
@pytest.mark.parametrize("loops", [False, True])
def test_a_broken_link_is_refused_or_named(convcheck, listing, name, ids, loops):
    (convcheck.folder / "cases" / name).symlink_to(name if loops else "gone")
    found, said = listing()
    assert (found, said.startswith(f"cases/{name}: "), "leads nowhere" in said) == (ids, True, True)


@pytest.mark.parametrize("by_glob", [False, True])
def test_a_folder_runs_again_among_its_own_outputs(convcheck, by_glob):
    def run(*options):
        paths = [path.name for path in convcheck.folder.glob("*.json")] if by_glob else ["."]
        done = convcheck("run", *paths, "--device", "cpu", "--inputs", "quick", *options)
        assert (done.returncode, "3 pass" in done.stdout) == (0, True), done.stderr

    convcheck("init")
    run("--timings", "times.json")
    convcheck.write("policy.json", {"waivers": []})
    convcheck("merge", "ledger.json", "--ledger", "all.json")
    convcheck("diff", "ledger.json", "all.json", "--format", "json", "--output", "diff.json")
    convcheck("report", "ledger.json", "--output", "report.json")
    run("--ledger", "replay.json")
    run()
    assert len(list(convcheck.folder.glob("*.json"))) == 9


def test_paths_with_no_case_file_among_them_are_refused(convcheck, real):
    convcheck.write("out/l.json", real())
    assert convcheck("list", "out/l.json").stderr.startswith("out/l.json: error: a ledger, not a")
    assert "holds no .json file" in convcheck("list", "out").stderr
