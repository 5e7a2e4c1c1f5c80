"""Sees that the user's code is loaded as it is now, and notes which of their files are read.

The notes go to a journal on disk, so that they outlive a crash. src/arrays/file_journal.cpp reads
it. Each is "read STAMP PATH" or "made - PATH", and a NUL.
"""

from __future__ import annotations

import contextlib
import functools
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from importlib.machinery import SourceFileLoader
from typing import Any

INSTALLED = {"site-packages", "dist-packages", "__pycache__"}
SYSTEM_FOLDERS = ["/proc", "/sys", "/dev", "/run", "/etc", "/usr", "/bin", "/sbin", "/lib"]
SYSTEM_FOLDERS += ["/lib64", "/nix", "/var/cache", os.path.dirname(os.__file__)]
SYSTEM_FOLDERS += [f"{sys.base_prefix}/{name}" for name in ("bin", "lib", "share", "targets")]
SYSTEM_FOLDERS += [f"~/.{name}" for name in ("cache", "triton", "cupy", "nv", "tilelang")]
# Each names a cache, or the CUDA toolkit. PyTorch sets its own as it first compiles.
SYSTEM_VARIABLES = ["XDG_CACHE_HOME", "PYTHONPYCACHEPREFIX", "TORCHINDUCTOR_CACHE_DIR"]
SYSTEM_VARIABLES += ["TORCH_EXTENSIONS_DIR", "TRITON_CACHE_DIR", "JAX_COMPILATION_CACHE_DIR"]
SYSTEM_VARIABLES += ["CUPY_CACHE_DIR", "TILELANG_CACHE_DIR", "CUDA_HOME", "CUDA_PATH"]
# Containers keep projects here.
SOURCE_FOLDERS = ["/usr/src", "/usr/local/src"]


@functools.cache
def real_folder(folder: str) -> str:
    return os.path.realpath(os.path.expanduser(folder)).rstrip("/") + "/"


def absolute(path: Any) -> str:
    """Links stay in it, since they may be pointed elsewhere later."""
    name = os.fsdecode(path)
    return os.path.realpath(name) if ".." in name.split("/") else os.path.abspath(name)


def settled_stamp(status: os.stat_result) -> str:
    """What any later change to the file alters, even one that puts its mtime back."""
    # File times move in ticks, so a change within the tick of the last would not show.
    tick = 0.02 if status.st_ctime_ns % 10**9 else 1
    if 0 <= (age := time.time() - status.st_ctime) < tick:
        time.sleep(tick - age)
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


class Journal:
    def __init__(self, path: str, scratch: str) -> None:
        self.system_folders = [*SYSTEM_FOLDERS, scratch]
        self.users_folders = [*SOURCE_FOLDERS, os.getcwd()]
        self.noted: set[bytes] = set()
        self.may_have_new_libraries = True
        self.path = path
        for module in list(sys.modules.values()):
            self.note_read(getattr(module, "__file__", None) or "")
        self.shun_compiled_copies()
        self.listen()

    def is_users(self, path: str) -> bool:
        """The innermost of the folders that hold it decides."""
        if path.startswith(("/proc/", "/dev/fd/")):  # Links that may lead anywhere.
            return False
        folder, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        real = real_folder(folder) + name
        if not INSTALLED.isdisjoint(real.split("/")) or path == sys.executable:
            return False

        def depth(folders: Iterable[str]) -> int:
            return max((len(f) for f in map(real_folder, folders) if real.startswith(f)), default=0)

        named = filter(None, map(os.environ.get, SYSTEM_VARIABLES))
        return depth(self.users_folders) >= depth([*self.system_folders, *named])

    def shun_compiled_copies(self) -> None:
        """Python trusts a .pyc by its source's size and mtime, or without looking at all."""
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> Any:
            path = loader.get_filename(name)
            if self.is_users(absolute(path)):
                return loader.source_to_code(loader.get_data(path), path)
            return usual(loader, name)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def note(self, kind: str, stamp: str, path: str) -> None:
        entry = os.fsencode(f"{kind} {stamp} {path}\0")
        if entry not in self.noted:
            # Opened each time, since the subject may close descriptors that are not its own.
            with open(self.path, "ab") as file:
                file.write(entry)
            self.noted.add(entry)

    def note_read(self, name: Any, is_subject: bool = False, is_replaced: bool = False) -> None:
        try:
            path = absolute(name)
            status = os.stat(path)
        except (OSError, ValueError):
            return
        if stat.S_ISREG(status.st_mode) and (is_subject or self.is_users(path)):
            self.note("read", "-" if is_replaced else settled_stamp(status), path)

    def note_made(self, name: Any) -> None:
        try:
            path = absolute(name)
        except (OSError, ValueError):
            return
        if self.is_users(path):
            self.note("made", "-", path)

    def note_libraries(self) -> None:
        """No event tells of those that other libraries load."""
        self.may_have_new_libraries = False
        with contextlib.suppress(OSError), open("/proc/self/maps", "rb") as maps:
            lines = [line.rstrip(b"\n").split(maxsplit=5) for line in maps]
            for path in {line[5] for line in lines if len(line) == 6 and b"x" in line[1]}:
                if path.startswith(b"/"):
                    kept = path.removesuffix(b" (deleted)")
                    self.note_read(kept, is_replaced=kept != path)

    def listen(self) -> None:
        handlers: dict[str, Callable[..., None]] = {
            "open": self.on_open,
            "import": lambda _, file, *__: self.on_library(file),
            "ctypes.dlopen": self.on_library,
            "sqlite3.connect": self.note_read,
            "os.mkdir": self.on_new_folder,
            "os.rename": self.on_rename,
            "os.system": lambda command: self.on_program(None, [command], None),
            "subprocess.Popen": self.on_program,
        }

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](*arguments)

        sys.addaudithook(hook)

    def on_open(self, name: Any, _: object, flags: int) -> None:
        if isinstance(name, int):
            return
        if flags & os.O_TRUNC or (flags & os.O_CREAT and not os.path.exists(name)):
            self.note_made(name)
        elif flags & os.O_ACCMODE != os.O_WRONLY:
            self.note_read(name)

    def on_library(self, name: Any) -> None:
        if name is not None:
            self.may_have_new_libraries = True
            self.note_read(name)

    def on_new_folder(self, name: Any, *_: object) -> None:
        if not os.path.exists(name):
            self.note_made(name)

    def on_rename(self, source: Any, target: Any, *_: object) -> None:
        self.note_read(source)
        self.note_made(target)

    def on_program(self, _: object, arguments: Any, folder: Any, *__: object) -> None:
        """What another program reads cannot be seen, but the files that it is given can."""
        for argument in map(os.fsdecode, arguments):
            for word in {argument, *argument.split()}:
                self.note_read(os.path.join(os.fsdecode(folder or ""), word))
