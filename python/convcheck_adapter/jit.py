"""Notices a JIT that does not compile. What runs instead must not pass in the compiled code's name.

Whether a switch comes from the environment or from the subject, it is seen where it takes effect.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from .errors import Missing
from .imports import around_import

# Far more than the shapes of a row, each of which may be compiled by itself.
MOST_COMPILATIONS = 1 << 12
COMPILING_STANCES = ("default", "fail_on_recompile")

JAX_IS_OFF = "jax.jit is switched off; unset JAX_DISABLE_JIT, and do not use jax.disable_jit"

refusals: list[str] = []


def before_calls(owner: Any, name: str, look: Callable[..., object]) -> None:
    """Shows `look` the arguments of each call of a function or method."""
    function = getattr(owner, name)

    @functools.wraps(function)
    def watched(*arguments: Any, **keywords: Any) -> Any:
        look(*arguments, **keywords)
        return function(*arguments, **keywords)

    setattr(owner, name, watched)


def refuse_calls(
    owner: Any, name: str, why: str, when: Callable[..., object] = lambda *_, **__: True
) -> None:
    before_calls(owner, name, lambda *a, **k: refusals.append(why) if when(*a, **k) else None)


class Dynamo:
    """It has many ways to run a function eagerly, so each call must be seen to run a graph."""

    def __init__(self) -> None:
        self.has_been_entered = False
        self.has_run_eagerly = False
        self.graphs_run = 0
        self.compiled: set[tuple[str, int, str]] = set()  # Functions, by file, line and name.
        self.dropped: str | None = None  # One of those that dynamo has since stopped compiling.

    def watch_functions(self, eval_frame: Any) -> None:
        refuse_calls(
            eval_frame._NullDecorator,
            "__call__",
            "torch.compile is switched off; unset TORCHDYNAMO_DISABLE, and do not pass `disable`",
        )
        before_calls(
            eval_frame.OptimizeContext,
            "__call__",
            lambda context, *_, **__: context.enter_exit_hooks.append(self.enter),
        )

    def watch_graphs(self, output_graph: Any) -> None:
        compile_graph = output_graph.OutputGraph.call_user_compiler

        def compile_counted(*arguments: Any, **keywords: Any) -> Any:
            graph = compile_graph(*arguments, **keywords)

            def counted(*inputs: Any, **named: Any) -> Any:
                self.graphs_run += 1
                return graph(*inputs, **named)

            return counted

        output_graph.OutputGraph.call_user_compiler = compile_counted

    def enter(self) -> Callable[[], None]:
        """Runs as a compiled function is called, and what it returns runs as that ends."""
        dynamo = sys.modules["torch._dynamo"]
        if not self.has_been_entered:
            self.has_been_entered = True
            dynamo.utils.set_compilation_metrics_limit(MOST_COMPILATIONS)
        renamed = "recompile" if hasattr(dynamo.config, "recompile_limit") else "cache_size"
        for limit in (f"{renamed}_limit", f"accumulated_{renamed}_limit"):
            setattr(dynamo.config, limit, max(getattr(dynamo.config, limit), MOST_COMPILATIONS))
        if dynamo.config.disable:
            refusals.append("torch.compile is switched off; unset TORCH_COMPILE_DISABLE")
        stance = getattr(dynamo.eval_frame, "_stance", None)
        if stance and (stance.stance not in COMPILING_STANCES or stance.backend is not None):
            refusals.append("torch.compile is overridden; remove torch.compiler.set_stance")
        if os.environ.get("TORCH_BISECT_BACKEND", "inductor") != "inductor":
            refusals.append("torch.compile is overridden; unset TORCH_BISECT_BACKEND")
        graphs_before = self.graphs_run

        def leave() -> None:
            self.has_run_eagerly |= self.graphs_run == graphs_before

        return leave

    def take_failure(self) -> str | None:
        """Goes through the attempts to compile since this was last asked."""
        utils = sys.modules["torch._dynamo.utils"]
        failure = None
        for attempt in utils.get_compilation_metrics():
            function = (attempt.co_filename, attempt.co_firstlineno, attempt.co_name)
            if attempt.fail_type:
                cause = str(attempt.fail_reason).partition("\n  Hint")[0]
                failure = failure or (
                    f"torch.compile gave up on {attempt.co_name or 'a function'}, which ran "
                    f"eagerly; mend this, or call it outside the compiled code: {cause}"
                )
            elif attempt.guard_count is not None:
                self.compiled.add(function)
            elif attempt.co_name and function in self.compiled:
                self.dropped = attempt.co_name
        utils.clear_compilation_metrics()
        return failure

    def take_fallback(self, has_elements: bool) -> str | None:
        """Why something has run eagerly since this was last asked."""
        if not self.has_been_entered:
            return None
        has_run_eagerly, self.has_run_eagerly = self.has_run_eagerly, False
        if (failure := self.take_failure()) or not has_elements:
            return failure
        if self.dropped:
            return (
                f"torch.compile runs {self.dropped} eagerly ever since a call with nothing to "
                'compile; if that was for an empty array, set "min_length"'
            )
        if has_run_eagerly:
            return (
                "a function under torch.compile ran eagerly, with no compiled graph; "
                "call it yourself with TORCH_LOGS=+dynamo to see why"
            )
        return None


DYNAMO = Dynamo()


def watch_torchscript(jit: Any) -> None:
    if not jit._state._enabled:
        for name in {"script", "trace", "trace_module"} & set(vars(jit)):
            refuse_calls(jit, name, "TorchScript is switched off; unset PYTORCH_JIT")


def watch_triton(interpreter: Any) -> None:
    why = "Triton ran a kernel in its interpreter; unset TRITON_INTERPRET"
    refuse_calls(interpreter.GridExecutor, "__call__", why)


def watch_jax(jax: Any) -> None:
    refuse_calls(jax, "disable_jit", JAX_IS_OFF, lambda disable=True: disable)
    refuse_calls(
        jax.config, "update", JAX_IS_OFF, lambda name, val: name == "jax_disable_jit" and val
    )


def watch_pallas(pallas: Any) -> None:
    why = "Pallas ran a kernel in its interpreter; do not pass `interpret`"
    refuse_calls(pallas, "pallas_call", why, lambda *_, interpret=False, **__: interpret)


def look_at_settings() -> None:
    if getattr(getattr(sys.modules.get("jax"), "config", None), "jax_disable_jit", False):
        refusals.append(JAX_IS_OFF)
    numba = sys.modules.get("numba.core.config")
    if getattr(numba, "DISABLE_JIT", False):
        refusals.append("Numba is switched off; unset NUMBA_DISABLE_JIT")
    if getattr(numba, "ENABLE_CUDASIM", False):
        refusals.append("Numba simulates CUDA in Python; unset NUMBA_ENABLE_CUDASIM")


def watch_imports() -> None:
    def start(watch: Callable[..., None], module: ModuleType, execute: Callable[[], None]) -> None:
        execute()
        try:
            watch(module)
        except AttributeError as error:
            refusals.append(f"cannot tell whether this {module.__name__} compiles: {error}")

    watchers: dict[str, Callable[..., None]] = {
        "torch._dynamo.eval_frame": DYNAMO.watch_functions,
        "torch._dynamo.output_graph": DYNAMO.watch_graphs,
        "torch.jit": watch_torchscript,
        "triton.runtime.interpreter": watch_triton,
        "jax": watch_jax,
        "jax.experimental.pallas": watch_pallas,
    }
    for name, watch in watchers.items():
        around_import(name, functools.partial(start, watch))


@contextlib.contextmanager
def must_compile(has_elements: bool) -> Iterator[None]:
    """Goes round the subject's code. An exception from that code is reported as itself."""
    try:
        yield
    finally:
        fallback = DYNAMO.take_fallback(has_elements)
    look_at_settings()
    if why := refusals[0] if refusals else fallback:
        raise Missing(why)
