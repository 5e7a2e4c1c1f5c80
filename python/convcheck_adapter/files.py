"""Sees that the user's code is loaded as it is now, and helps convcheck to learn what it reads.

convcheck traces this process's system calls into a journal; see src/sources/journal.hpp. This adds
what those calls do not show.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader, all_suffixes
from types import FrameType, ModuleType
from typing import Any

from .linux import PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, prctl

INSTALLED = {"site-packages", "dist-packages"}
STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + "/"
# These list a folder to find a module or a package's metadata.
IMPORT_MACHINERY = ("importlib", "_frozen_importlib", "pkg_resources", "site", "zipimport")
# Each of these caches can miss an edit to a file that the compiled code includes or calls. They are
# emptied for each row, which thus reads those files itself.
ROW_CACHES = {
    "CUPY_CACHE_DIR": "cupy",
    "NUMBA_CACHE_DIR": "numba",
    "TILELANG_CACHE_DIR": "tilelang",
}


@functools.cache
def is_installed_folder(folder: str) -> bool:
    real = os.path.realpath(folder) + "/"
    return real.startswith(STANDARD_LIBRARY) or not INSTALLED.isdisjoint(real.split("/"))


def is_installed(file: str) -> bool:
    """An editable install may be made of links."""
    return is_installed_folder(os.path.dirname(file)) and not os.path.islink(file)


def note(journal: str, kind: str, stamp: str, path: str) -> None:
    """convcheck removes a journal that has a gap."""
    with contextlib.suppress(FileNotFoundError):
        file = os.open(journal, os.O_WRONLY | os.O_APPEND)
        os.write(file, os.fsencode(f"{kind} {stamp} {path}\0"))
        os.close(file)


def look_for_module(folder: str, name: str) -> None:
    """Python reads a folder's names once, which shows nothing of the module that it wanted."""
    if is_installed_folder(folder):
        return
    stem = os.path.join(folder, name.rpartition(".")[2])
    places = [stem, f"{stem}/__init__"] if os.path.isdir(stem) else [stem]
    for place in places:
        for suffix in all_suffixes():
            os.path.exists(place + suffix)


def show_module_searches() -> None:
    usual = FileFinder.find_spec

    def find_spec(finder: FileFinder, name: str, target: Any = None) -> Any:
        look_for_module(finder.path, name)
        return usual(finder, name, target)

    FileFinder.find_spec = find_spec  # type: ignore[method-assign, assignment]


def show_listings(journal: str) -> None:
    """Code that lists a folder may do something else once a file is added there."""

    def is_import_machinery(frame: FrameType) -> bool:
        return str(frame.f_globals.get("__name__")).startswith(IMPORT_MACHINERY)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        folder = os.path.abspath(os.fsdecode(arguments[0] or "."))
        if not is_import_machinery(sys._getframe(1)) and os.path.isdir(folder):
            note(journal, "seen", "folder", os.path.join(folder, ""))

    sys.addaudithook(hook)


def shun_compiled_copies() -> None:
    """Python trusts a .pyc by its source's size and mtime, or without looking at all."""
    usual = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        path = loader.get_filename(name)
        if is_installed(path):
            return usual(loader, name)
        return loader.source_to_code(loader.get_data(path), path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def mapped_libraries() -> set[str]:
    with open("/proc/self/maps", "rb") as maps:
        lines = [line.rstrip(b"\n").split(maxsplit=5) for line in maps]
    paths = {os.fsdecode(line[5]) for line in lines if len(line) == 6 and b"x" in line[1]}
    return {path.removesuffix(" (deleted)") for path in paths if path.startswith("/")}


def stop_at_path_calls(program: bytes) -> bool:
    class Filter(ctypes.Structure):
        _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))

    whole = Filter(len(program) // 8, program)
    return (
        prctl(PR_SET_NO_NEW_PRIVS, 1) == 0
        and prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(whole)) == 0
    )


def start_noting(folder: str) -> None:
    """Starts the trace, and shows it the user's files that have been loaded so far."""
    journal = f"{folder}/journal"
    if not os.path.exists(journal):  # convcheck cannot trace on this machine.
        return
    modules = dict(sys.modules)
    files = {vars(m).get("__file__") for m in modules.values() if isinstance(m, ModuleType)}
    loaded = [file for file in files | mapped_libraries() if file and not is_installed(file)]
    with open(f"{folder}/filter", "rb") as program:
        is_traced = stop_at_path_calls(program.read())
    if not is_traced:
        return os.remove(os.path.realpath(journal))
    for prefix in {sys.prefix, sys.base_prefix, STANDARD_LIBRARY}:
        note(journal, "system", "-", prefix)
    for file in loaded:
        os.path.exists(file)
    for name in {"sitecustomize", *(name.partition(".")[0] for name in modules)}:
        for place in sys.path:
            look_for_module(place, name)
    show_module_searches()
    show_listings(journal)


def avoid_stale_code(folder: str) -> None:
    """`folder` is this process's own."""
    for variable, name in ROW_CACHES.items():
        os.environ[variable] = f"{folder}/row/{name}"
    # Its builds go by mtimes, so no run keeps one. They are too slow to repeat for each row.
    os.environ["TORCH_EXTENSIONS_DIR"] = f"{folder}/extensions"
    shun_compiled_copies()
