import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CONVCHECK", ROOT / "build" / "convcheck")).resolve()


class Tool:
    """Runs the binary in a scratch folder, as a user would."""

    def __init__(self, folder, cache):
        self.folder = folder
        outside_ci = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "CI_"))}
        self.env = outside_ci | {"XDG_CACHE_HOME": str(cache)}

    def __call__(self, *args, stdin=None, env=None):
        return subprocess.run(
            [BINARY, *map(str, args)],
            cwd=self.folder,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def convcheck(tmp_path, shared_cache):
    return Tool(tmp_path, shared_cache)
