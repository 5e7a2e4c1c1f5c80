"""`gate --commit` and the files that a run read."""

import pytest
from projects import adding, change, run, shell, widening

GIT = "git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always"
HEADER = '#if __has_include("optional.h")\n#endif\n#include "inc/o.h"\n'
CASES = [
    adding({"include": "a.h"}),
    widening({"python": "m.py:f", "array": "numpy"}, "python"),
]
FILES = {
    "cases.json": {"cases": CASES},
    "a.h": HEADER,
    "optional.h": "",
    "v1/o.h": "#define OFFSET 0\n",
    "v2/o.h": "#define OFFSET 0\n",
    "unread.h": "",
    "m.py": "import k\ndef f(x): return x.astype('u4')\n",
    "k.py": "",
    ".gitignore": "built/\n",
    "$": "ln -s v1 inc",
}
UNCOMMITTED = "Cases whose files differed from the commit"
TRUSTED = "could not compare their files"


def commit(convcheck, files, folder="."):
    change(convcheck, files)
    shell(convcheck, f"cd {folder} && git init -q && git add -A && {GIT} commit -qm change")
    return shell(convcheck, f"git -C {folder} rev-parse HEAD")


def gate_text(convcheck, sha, *options, cases=CASES, env=None):
    run(convcheck, cases, *options, env=env)
    done = convcheck("gate", "ledger.json", "--commit", sha)
    assert done.returncode == (3 if UNCOMMITTED in done.stdout else 0), done.stdout
    return done.stdout


@pytest.mark.parametrize(
    ("dirt", "named"),
    [
        ({"v1/o.h": "#define OFFSET (0)\n"}, "a: inc/o.h"),
        ({"k.py": "# edited"}, "python: k.py"),
        ({"optional.h": None}, "a: optional.h"),
        ({"stddef.h": "#include_next <stddef.h>\n"}, "a: stddef.h"),
        ({"$": "ln -sfn v2 inc"}, "a: inc/o.h"),
        ({"k.py": "# staged", "$": "git add k.py"}, "python: k.py"),
        ({"$": "git update-index --assume-unchanged k.py", "k.py": "# hidden"}, "python: k.py"),
    ],
)
def test_a_file_that_differs_from_the_commit_is_red(convcheck, gate, dirt, named):
    sha = commit(convcheck, FILES)
    clean = run(convcheck, CASES).ledger
    change(convcheck, dirt)
    dirty = run(convcheck, CASES, "--runner", "other").ledger
    assert TRUSTED not in gate(0, clean, options=["--commit", sha])
    gate(0, dirty)
    text = gate(3, dirty, options=["--commit", sha])
    assert f"{UNCOMMITTED} (1)\n  {named}" in text


def test_an_edited_or_untracked_case_file_is_red(convcheck):
    sha = commit(convcheck, FILES)
    assert "a: cases.json" in gate_text(convcheck, sha, cases=CASES[:1])
    sha = commit(convcheck, {"cases.json": None})
    assert "a: cases.json" in gate_text(convcheck, sha)


def test_a_case_file_that_is_put_back_during_the_run_is_red(convcheck):
    restores = "import os; os.system('git checkout -q cases.json')"
    sha = commit(convcheck, FILES | {"k.py": restores})
    assert "python: cases.json\n" in gate_text(convcheck, sha, cases=CASES[1:])


def test_what_no_case_reads_or_git_ignores_or_lies_outside_does_not_count(
    convcheck, tmp_path_factory
):
    outside = tmp_path_factory.mktemp("outside") / "far.h"
    outside.write_text("")
    header = f'#include "built/config.h"\n#include "{outside}"\n{HEADER}'
    sha = commit(convcheck, FILES | {"a.h": header})
    change(convcheck, {"unread.h": "edited", "new.h": "", "built/config.h": ""})
    text = gate_text(convcheck, sha, env={"GIT_TRACE": "1"})
    assert UNCOMMITTED not in text and TRUSTED not in text


def test_line_ends_that_git_converts_do_not_count(convcheck):
    sha = commit(convcheck, FILES | {".gitattributes": "*.h text eol=crlf\n"})
    shell(convcheck, "rm a.h && git checkout -q a.h")
    assert b"\r\n" in (convcheck.folder / "a.h").read_bytes()
    assert UNCOMMITTED not in gate_text(convcheck, sha)


def test_a_submodule_is_compared_with_the_commit_that_is_pinned(convcheck):
    commit(convcheck, {"v1/o.h": FILES["v1/o.h"]}, "v1")
    sha = commit(convcheck, FILES)
    assert UNCOMMITTED not in gate_text(convcheck, sha)
    commit(convcheck, {"v1/unread.h": ""}, "v1")
    assert UNCOMMITTED not in gate_text(convcheck, sha)
    commit(convcheck, {"v1/o.h": "#define OFFSET (0)\n"}, "v1")
    assert "a: inc/o.h" in gate_text(convcheck, sha)


def test_a_commit_that_is_named_is_the_one_compared(convcheck):
    first = commit(convcheck, FILES)
    commit(convcheck, {"k.py": "# later"})
    assert "python: k.py" in gate_text(convcheck, first, "--commit", first)
    assert UNCOMMITTED not in gate_text(convcheck, "label", "--commit", "label")
    convcheck.write("k.py", "# edited")
    assert "python: k.py" in gate_text(convcheck, "label", "--commit", "label")


def test_with_no_checkout_or_no_git_the_commit_is_taken_on_trust_and_the_gate_says_so(convcheck):
    change(convcheck, FILES)
    assert TRUSTED in gate_text(convcheck, "c0ffee", "--commit", "c0ffee")
    sha = commit(convcheck, {})
    convcheck.write("bin/git", "#!/bin/sh\nexit 128\n").chmod(0o755)
    env = {"PATH": f"{convcheck.folder}/bin:{convcheck.env['PATH']}", "GITHUB_SHA": sha}
    assert TRUSTED in gate_text(convcheck, sha, env=env)
