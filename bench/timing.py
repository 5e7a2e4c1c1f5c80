"""Runs one command, and says what it took."""

import os
import subprocess
import tempfile
import time
from pathlib import Path


def measure(command: list[str], folder: Path, exit_code: int = 0) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the peak of memory in GB."""
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) != exit_code:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode()[-2000:]}")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6
