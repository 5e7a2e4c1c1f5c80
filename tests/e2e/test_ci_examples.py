import json
import os
import shutil
import subprocess

import pytest
from ci_services import EXAMPLES, GitHub, GitLab, GitLabWithMergedResults
from conftest import BINARY
from ledgers import HEADER, SOUND, files, on_gpu, widening

# Runs the array's tasks in turn, on the CPU alone, and silently loses the one named in LOST.
SBATCH = """#!/bin/bash
task=$(sed 's/--device cuda//')
for id in $(seq "$SHARDS"); do
  [[ $id == "$LOST" ]] || SLURM_ARRAY_TASK_ID=$id bash -c "$task" || exit
done
"""


def test_the_github_workflow_passes_actionlint(convcheck, request):
    if not shutil.which("actionlint"):
        pytest.skip(f"NOT RUN, no actionlint: {request.node.name}")
    done = subprocess.run(["actionlint", EXAMPLES / "github.yml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_example_policy_needs_both_its_gpus(convcheck, real):
    both = files(convcheck, on_gpu(real(), "NVIDIA H100 PCIe"), on_gpu(real(), "NVIDIA A100"))
    assert convcheck("gate", *both, "--policy", EXAMPLES / "policy.json").returncode == 0
    assert convcheck("gate", both[0], "--policy", EXAMPLES / "policy.json").returncode == 3


@pytest.mark.parametrize(("lost", "code"), [("", 0), ("2", 3)])
def test_the_slurm_script_is_red_when_a_task_is_lost(convcheck, lost, code):
    convcheck.write("cases/all.json", json.dumps({"cases": SOUND}))
    convcheck.write("cases/widen.h", HEADER)
    convcheck.write("ci/policy.json", {})
    convcheck.write("bin/sbatch", SBATCH).chmod(0o755)
    convcheck.write("bin/git", "#!/bin/sh\necho c0ffee\n").chmod(0o755)
    path = os.pathsep.join([str(convcheck.folder / "bin"), str(BINARY.parent), os.environ["PATH"]])
    done = subprocess.run(
        [EXAMPLES / "slurm.sh"],
        cwd=convcheck.folder,
        env=convcheck.env | {"PATH": path, "SHARDS": "2", "LOST": lost},
        capture_output=True,
        text=True,
    )
    assert done.returncode == code, done.stdout + done.stderr


def case_file(name):
    return {f"cases/{name}.json": json.dumps({"cases": [widening(name)]})}


@pytest.fixture(params=[GitHub, GitLab, GitLabWithMergedResults])
def service(convcheck, request):
    """Its main branch has one commit, whose pipeline has not run."""
    yaml = pytest.importorskip("yaml", reason="NOT RUN, no PyYAML")
    with request.param(convcheck, yaml.safe_load) as made:
        project = {"cases/all.json": json.dumps({"cases": SOUND}), "cases/widen.h": HEADER}
        made.commit("main", project | case_file("old") | {"ci/policy.json": "{}"})
        yield made


def test_a_case_added_to_main_since_branching_is_not_removed(service):
    assert service.push(), service.log
    service.commit("change", case_file("mine"))
    service.commit("main", case_file("theirs"))
    assert service.push(), service.log
    assert service.propose("change"), service.log


def test_only_the_target_branch_can_accept_a_removed_case(service):
    accept = {"cases": "old", "change": "removed", "reason": "obsolete"}
    policy = {"ci/policy.json": json.dumps({"accept": [accept]})}
    assert service.push(), service.log
    service.commit("change", {"cases/old.json": None} | policy)
    assert not service.propose("change")
    assert '"change": "removed"' in service.log
    service.commit("main", policy)
    assert service.push(), service.log
    assert service.propose("change"), service.log


def test_a_change_with_no_baseline_is_red(service):
    service.commit("change", case_file("mine"))
    assert not service.propose("change")
    assert "has no run yet" in service.log or "No ledger for" in service.log
