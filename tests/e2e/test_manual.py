"""The manual's examples work as it says, and its links lead somewhere."""

import fnmatch
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT
from running import Run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = [text for page in pages for text in pattern.findall(page.read_text())]
    assert found
    return found


def test_the_readmes_case_fails_and_is_explained(convcheck):
    (text,) = blocks("json", PAGES[:1])
    (shown,) = blocks("text", PAGES[:1])
    done = convcheck("run", convcheck.write("cast.json", text).name, "--device", "cpu")
    assert done.returncode == 1
    assert shown.partition("\n")[2] in done.stdout  # The first line names the processor.


def test_every_case_file_builds_and_its_cpu_rows_pass(convcheck, toolkit):
    shutil.copytree(ROOT / "tests" / "fixtures" / "manual", convcheck.folder, dirs_exist_ok=True)
    convcheck.write("casts.py", blocks("python")[0])
    files = []
    for number, text in enumerate(blocks("json", PAGES[1:])):
        content = json.loads(text)
        files.append(
            convcheck.write(f"{number}.json", text if "cases" in content else {"cases": [content]})
        )
    run = Run(convcheck, [], *files, env=NO_GPU)
    assert {(row["device"], row["status"]) for row in run.rows} == {
        ("cpu", "pass"),
        ("cuda", "UNVERIFIED"),
    }, run.text


@pytest.mark.parametrize("session", blocks("console"), ids=lambda text: text[2:40])
def test_each_transcript_is_what_the_tool_prints(convcheck, session):
    path = {"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, _, printed = step.partition("\n")
        assert subprocess.check_output(command, shell=True, env=path, text=True) == printed


def test_the_policy_loads(convcheck, real):
    policy = convcheck.write("policy.json", blocks("jsonc")[0])
    done = convcheck("gate", convcheck.write("ledger.json", real()), "--policy", policy)
    assert done.returncode == 3
    assert "*H100*" in done.stdout


def test_the_library_example_compiles(convcheck):
    source = convcheck.write("example.cpp", blocks("cpp")[0])
    subprocess.run(["c++", "-std=c++20", "-fsyntax-only", f"-I{ROOT}/oracle", source], check=True)


def test_each_command_has_its_options_and_its_filter_selects_a_case(convcheck):
    ids = [case["id"] for case in json.loads(convcheck("list", "--json").stdout)]
    lines = re.findall(
        r"(?:^ *|`)convcheck ([a-z]+[^`\n]*)", "".join(map(Path.read_text, PAGES)), re.M
    )
    commands = [shlex.split(line, comments=True) for line in lines if "--" in line]
    assert len(commands) > 10
    for name, *words in commands:
        offered = set(re.findall(r"--[a-z-]+", convcheck(name, "--help").stdout))
        assert {word for word in words if word.startswith("--")} <= offered, (name, words)
        if words[0] == "--filter" and "FORM" not in words[1]:
            assert fnmatch.filter(ids, words[1]), words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, (path, anchor)
