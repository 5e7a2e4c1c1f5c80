"""Stand-ins for GitHub and GitLab, which run the shell lines of the example pipelines."""

import http.server
import itertools
import json
import os
import re
import shutil
import subprocess
import threading
from urllib.parse import parse_qs, urlsplit

from conftest import BINARY, ROOT

EXAMPLES = ROOT / "examples" / "ci"
TOKEN = "token-of-the-job"
PROGRAMS = {
    # These runners have no GPU, and no gh.
    "convcheck": f'#!/bin/bash\nwords="$*"\nset -f\nexec "{BINARY}" ${{words/--device cuda/}}\n',
    "gh": "#!/bin/sh\necho 'gh: not found' >&2\nexit 127\n",
}


def combinations(matrix):
    return [
        dict(zip(matrix, map(str, each), strict=True))
        for each in itertools.product(*matrix.values())
    ]


class Service:
    """A repository, runners, and an API on a local port. A subclass adds the rest."""

    example = None

    def __init__(self, tool, read_yaml):
        self.pipeline = read_yaml((EXAMPLES / self.example).read_text())
        self.folder = tool.folder
        self.origin = tool.folder / "origin"
        self.numbers = itertools.count(1)
        self.log = ""
        for name, script in PROGRAMS.items():
            tool.write(f"bin/{name}", script).chmod(0o755)
        path = f"{tool.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self.env = tool.env | {"PATH": path, "no_proxy": "*"}
        self.origin.mkdir()
        self.git("init", "--initial-branch", "main")

    def __enter__(self):
        answer = self.answer

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                status, body = answer(self)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

            do_PUT = do_GET

        self.server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        self.api = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def git(self, *words, folder=None):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words]
        return subprocess.check_output(command, cwd=folder or self.origin, text=True).strip()

    def commit(self, branch, files):
        """A new branch starts from main. A file whose content is None is removed."""
        if not self.git("branch", "--list", branch):
            self.git("checkout", "-b", branch, *(["main"] if branch != "main" else []))
        else:
            self.git("checkout", branch)
        for name, content in files.items():
            path = self.origin / name
            path.parent.mkdir(exist_ok=True)
            path.unlink() if content is None else path.write_text(content)
        self.git("add", "--all")
        self.git("commit", "--message", "Change")

    def merged(self, branch):
        """A commit that is on no branch, whose first parent is main."""
        self.git("checkout", "--detach", "main")
        self.git("merge", "--no-ff", "--no-edit", branch)
        return self.git("rev-parse", "HEAD")

    def checkout(self, commit, depth):
        folder = self.folder / f"job-{next(self.numbers)}"
        self.git("init", folder)
        self.git("remote", "add", "origin", self.origin.as_uri(), folder=folder)
        self.git("fetch", "--depth", str(depth), "origin", commit, folder=folder)
        self.git("checkout", commit, folder=folder)
        return folder

    def shell(self, script, folder, env):
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=folder, env=self.env | env, capture_output=True, text=True
        )
        self.log += done.stdout + done.stderr
        return done.returncode == 0


class GitLab(Service):
    """A job's token opens the package registry, and artifacts only on a paid tier."""

    example = "gitlab.yml"
    merges_results = False

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.packages = {}

    def answer(self, request):
        is_package = re.fullmatch(r"/projects/7/packages/generic(/[\w.-]+){3}", request.path)
        if request.headers["JOB-TOKEN"] != TOKEN or not is_package:
            return 401, b""
        if request.command == "PUT":
            self.packages[request.path] = request.rfile.read(int(request.headers["Content-Length"]))
            return 201, b""
        return (200, self.packages[request.path]) if request.path in self.packages else (404, b"")

    def push(self):
        return self.run(self.git("rev-parse", "main"), {})

    def propose(self, branch):
        commit = self.merged(branch) if self.merges_results else self.git("rev-parse", branch)
        target = self.git("rev-parse", "main") if self.merges_results else ""
        env = {
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target,
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": self.git("merge-base", "main", branch),
        }
        return self.run(commit, env)

    def run(self, commit, env):
        env = env | {
            "CI_API_V4_URL": self.api,
            "CI_PROJECT_ID": "7",
            "CI_JOB_TOKEN": TOKEN,
            "CI_COMMIT_SHA": commit,
            "CI_PIPELINE_ID": str(next(self.numbers)),
        }
        run, gate = self.pipeline["run"], self.pipeline["gate"]
        gate_folder = self.checkout(commit, 1)
        results = []
        for variables in combinations(run["parallel"]["matrix"][0]):
            folder = self.checkout(commit, 1)
            results.append(self.shell("\n".join(run["script"]), folder, env | variables))
            for path in run["artifacts"]["paths"]:
                shutil.copytree(folder / path, gate_folder / path, dirs_exist_ok=True)
        return self.shell("\n".join(gate["script"]), gate_folder, env) and all(results)


class GitLabWithMergedResults(GitLab):
    merges_results = True


class GitHub(Service):
    example = "github.yml"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.runs = []  # The newest first.

    def answer(self, request):
        url = urlsplit(request.path)
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, b""
        if url.path != "/repos/a/b/actions/workflows/convcheck.yml/runs":
            return 404, b""
        wanted = parse_qs(url.query).items()
        runs = [run for run in self.runs if all([run[key]] == value for key, value in wanted)]
        return 200, json.dumps({"workflow_runs": runs}).encode()

    def push(self):
        return self.run("push", self.git("rev-parse", "main"))

    def propose(self, branch):
        return self.run("pull_request", self.merged(branch))

    def run(self, event, commit):
        run = {"id": next(self.numbers), "event": event, "head_sha": commit}
        self.runs.insert(0, run)
        jobs = self.pipeline["jobs"]
        results = [
            self.job(jobs["run"], run, {f"matrix.{key}": value for key, value in each.items()})
            for each in combinations(jobs["run"]["strategy"]["matrix"])
        ]
        result = "success" if all(results) else "failure"
        return self.job(jobs["gate"], run, {"needs.run.result": result})

    def job(self, job, run, context):
        temp = self.folder / f"temp-{next(self.numbers)}"
        temp.mkdir()
        context |= {"github.token": TOKEN, "github.run_attempt": "1", "runner.temp": str(temp)}
        context["github.event_name"] = run["event"]

        def filled(table):
            pattern = re.compile(r"\$\{\{ (\S+) }}")
            return {k: pattern.sub(lambda m: context[m[1]], str(v)) for k, v in table.items()}

        env = filled(job.get("env", {}))
        context |= {f"env.{key}": value for key, value in env.items()}
        env |= {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self.api,
            "GITHUB_REPOSITORY": "a/b",
            "GITHUB_EVENT_NAME": run["event"],
            "GITHUB_SHA": run["head_sha"],
            "GITHUB_RUN_ID": str(run["id"]),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "RUNNER_TEMP": str(temp),
        }
        succeeds, folder = True, temp
        for step in job["steps"]:
            if not self.is_due(step.get("if"), succeeds, context):
                continue
            inputs = filled(step.get("with", {}))
            if "run" in step:
                (temp / "output").write_text("")
                succeeds &= self.shell(step["run"], folder, env | filled(step.get("env", {})))
                for key, value in re.findall("(.*)=(.*)", (temp / "output").read_text()):
                    context[f"steps.{step['id']}.outputs.{key}"] = value
            elif step["uses"] == "actions/checkout@v4":
                folder = self.checkout(run["head_sha"], inputs.get("fetch-depth", 1))
            elif step["uses"] == "actions/upload-artifact@v4":
                self.upload(folder / inputs["path"], self.artifacts(run["id"]) / inputs["name"])
            else:
                assert step["uses"] == "actions/download-artifact@v4"
                succeeds &= self.download(inputs, run["id"])
        return succeeds

    @staticmethod
    def is_due(condition, succeeds, context):
        if condition in (None, "always()"):
            return succeeds or condition is not None
        name, operator, value = condition.split()
        return succeeds and (context[name] == value.strip("'")) == (operator == "==")

    def artifacts(self, run_id):
        return self.folder / f"artifacts-{run_id}"

    @staticmethod
    def upload(path, artifact):
        artifact.mkdir(parents=True)
        for file in path.iterdir() if path.is_dir() else [path]:
            shutil.copy(file, artifact)

    def download(self, inputs, own_run):
        """With no token, the action looks only in its own run."""
        run_id = inputs.get("run-id", own_run) if "github-token" in inputs else own_run
        found = list(self.artifacts(run_id).glob(inputs.get("name") or inputs["pattern"]))
        for artifact in found:
            shutil.copytree(artifact, inputs["path"], dirs_exist_ok=True)
        return bool(found)
