"""Acts on a module if and when it is imported, so that rows which never import it pay nothing."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# It is given the module, and a function that runs the module's code, which it must call.
Hook = Callable[[ModuleType, Callable[[], None]], None]


class Finder:
    def __init__(self) -> None:
        self.hooks: dict[str, list[Hook]] = {}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self.hooks:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                if hasattr(spec.loader, "exec_module"):
                    for hook in self.hooks[name]:
                        wrap_loader(spec.loader, name, hook)
                return spec
        return None


def wrap_loader(loader: Any, name: str, hook: Hook) -> None:
    execute = loader.exec_module

    def exec_module(module: ModuleType) -> None:
        if module.__name__ == name:
            hook(module, lambda: execute(module))
        else:  # One loader may serve many modules.
            execute(module)

    loader.exec_module = exec_module


FINDER = Finder()


def around_import(name: str, hook: Hook) -> None:
    if FINDER not in sys.meta_path:
        sys.meta_path.insert(0, FINDER)
    FINDER.hooks.setdefault(name, []).append(hook)
    if name in sys.modules:
        hook(sys.modules[name], lambda: None)
