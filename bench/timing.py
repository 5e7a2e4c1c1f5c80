"""Runs one command in a folder that also holds its cache, and says what it took."""

import csv
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

Command = Sequence[str | Path]


def measure(
    command: Command, folder: Path, exit_code: int = 0, watch: Callable[[int], None] | None = None
) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the peak of memory in GB.

    `watch` is called with the process's id, again and again while it runs.
    """
    folder.mkdir(exist_ok=True)
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        while watch and not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            watch(process.pid)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) != exit_code:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode()[-2000:]}")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def row_times(run: Command, folder: Path, exit_code: int = 0) -> dict[str, dict[str, float]]:
    """What --timings says of each case of a run on one device."""
    measure([*run, "--timings", "times.tsv"], folder, exit_code)
    rows = csv.DictReader((folder / "times.tsv").read_text().splitlines(), delimiter="\t")
    return {row["case"]: {key: float(row[key]) for key in row if "seconds" in key} for row in rows}
