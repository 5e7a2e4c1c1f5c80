"""Imports one framework, which is slow, and then forks an interpreter for each row."""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import importlib
import os
import signal
import time
import traceback
from types import SimpleNamespace
from typing import NoReturn

from . import files, fp_state, jit
from .link import Link
from .linux import PR_SET_CHILD_SUBREAPER, PR_SET_PDEATHSIG, prctl
from .memory import has_cuda_started
from .row import Row


def children() -> list[int]:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return []
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
            # The parent follows the state, which follows the program's name in brackets.
            if file.read().rpartition(b")")[2].split()[1:2] == [b"%d" % os.getpid()]:
                found.append(int(name))
    return found


def end_process(pid: int) -> int:
    """Returns its wait status, which is its own if it had died already."""
    os.kill(pid, signal.SIGKILL)
    return os.waitpid(pid, 0)[1]


def has_threads_that_a_fork_loses() -> bool:
    # NumPy's OpenBLAS stops its threads at a fork, and starts them again when it needs them.
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    for _ in range(50):  # A thread stays listed for a moment after it has ended.
        if len(os.listdir("/proc/self/task")) == 1:
            return False
        time.sleep(0.002)
    return True


class Server:
    def __init__(self, link: Link, on_gpu: bool, folder: str) -> None:
        self.folder = folder
        self.link = link
        self.on_gpu = on_gpu
        self.interpreters: set[int] = set()

    def preload(self, request: SimpleNamespace) -> None:
        """If that leaves this process unfit to fork, convcheck starts another that does without."""
        try:
            importlib.import_module(request.framework)
        except Exception:  # Each row will meet it again, and report it.
            return self.link.reply(can_fork=False)
        gc.freeze()  # Or each child would copy the framework's pages as it collects garbage.
        self.link.reply(
            can_fork=not (has_cuda_started() or has_threads_that_a_fork_loses() or children())
        )

    def start_noting(self, _: SimpleNamespace) -> None:
        files.start_noting(self.folder)
        self.link.reply()

    def fork(self, request: SimpleNamespace) -> None:
        if (pid := os.fork()) == 0:
            self.become_interpreter(request)
        os.close(request.descriptors[0])
        self.interpreters.add(pid)
        self.link.reply(pid=pid)

    def become_interpreter(self, request: SimpleNamespace) -> NoReturn:
        try:
            prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            self.link.close()
            link = Link(request.descriptors[0])
            # convcheck learns of a death when the socket closes, so no descendant may hold it.
            os.register_at_fork(after_in_child=link.close)
            row = Row(self.on_gpu)
            for asked in link.requests():
                link.reply(**row.answer(asked))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def end(self, request: SimpleNamespace) -> None:
        status = end_process(request.pid)
        self.interpreters.remove(request.pid)
        # What the row started has passed to this process, and so will what those started.
        while not self.interpreters and (orphans := children()):
            for pid in orphans:
                end_process(pid)
        self.link.reply(status=status)


def choose_device(gpu: int) -> None:
    """Makes convcheck's device the default of every framework, before any starts."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    own = "" if gpu < 0 else visible.split(",")[gpu] if visible else str(gpu)
    os.environ["CUDA_VISIBLE_DEVICES"] = own
    if gpu < 0:
        os.environ["JAX_PLATFORMS"] = "cpu"
    # JAX would narrow 64-bit inputs, and take most of the GPU's memory.
    os.environ["JAX_ENABLE_X64"] = "1"
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def serve(socket: int, gpu: int, folder: str) -> None:
    faulthandler.enable()
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    choose_device(gpu)
    fp_state.excuse_frameworks()
    jit.watch_imports()
    link = Link(socket)
    files.avoid_stale_code(folder)
    server = Server(link, gpu >= 0, folder)
    link.reply()
    for request in link.requests():
        getattr(server, request.verb)(request)
