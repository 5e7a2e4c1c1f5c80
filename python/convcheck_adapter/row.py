"""One row's interpreter: it imports the user's file, and calls the function."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import math
import operator
import os
import platform
import sys
from collections.abc import Callable, Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

from . import fp_state, jit
from .errors import Missing, WrongResult, describe
from .frameworks import BY_NAME, FRAMEWORKS, is_builtin
from .memory import DriverError, GpuMemory, HostMemory

# An array in convcheck's memory: `buffer` (its name and size), `start` and `item_bytes`, and
# `dtype`, `shape` and `stride`, that of its first axis.
Place = SimpleNamespace

# Its `outcome` says what happened.
Reply = dict[str, object]

# So that one mapping serves all the fenced arrays of an input.
LEAST_FENCED_BYTES = 1 << 17


class Row:
    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self.addresses: dict[str, int] = {}
        self.fenced_memory: dict[int, range | None] = {}
        self.source_after: Any = None
        self.changed_fp_state = False

    @functools.cached_property
    def memory(self) -> HostMemory | GpuMemory:
        return GpuMemory() if self.on_gpu else HostMemory()

    def address(self, place: Place) -> int:
        name, size = place.buffer
        if name not in self.addresses:
            try:
                self.addresses[name] = self.memory.open(name, size)
            except (OSError, RuntimeError) as error:
                raise Missing(f"Python cannot share convcheck's memory: {error}") from error
        return self.addresses[name] + int(place.start)

    def fenced_address(self, number: int, fence: SimpleNamespace) -> int | None:
        room = self.fenced_memory.get(number)
        if room is None or len(room) < fence.bytes:
            try:
                room = self.memory.fenced(max(fence.bytes, LEAST_FENCED_BYTES))
            except (OSError, RuntimeError) as error:
                raise Missing(f"Python cannot put an array by unmapped memory: {error}") from error
            self.fenced_memory[number] = room
        if room is None:
            return None
        return room.start if fence.side == "before" else room.stop - int(fence.bytes)

    @contextlib.contextmanager
    def input_array(self, number: int, given: SimpleNamespace) -> Iterator[Any]:
        """A fence has the `side` where unmapped memory lies, and the `bytes` that may be read."""
        place, fence = given.place, given.fence
        home = self.address(place)
        copy = fence and self.fenced_address(number, fence)
        if not copy:
            yield self.view(place, home)
            return
        self.memory.copy(copy, home, fence.bytes)
        self.memory.wait()
        yield self.view(place, copy)
        # convcheck looks at the original to see whether the function changed its input.
        self.memory.copy(home, copy, fence.bytes)
        self.memory.wait()

    def view(self, place: Place, address: int) -> Any:
        count = place.shape[0] * place.stride
        description = {
            "version": 3,
            "shape": (count or 1,),
            "typestr": f"<i{place.item_bytes}",
            "data": (address, False),
        }
        integers = self.framework.adopt(SimpleNamespace(**{self.memory.interface: description}))
        array = self.framework.retype(integers, place.dtype)
        if count == 0:
            return array[:0].reshape(place.shape)
        if len(place.shape) == 2:
            return array.reshape(place.shape[0], place.stride)[:, : place.shape[1]]
        return array if place.stride == 1 else array[:: place.stride]

    def store(self, array: Any, place: Place, what: str, any_shape: bool = False) -> None:
        framework = self.framework
        if not isinstance(array, framework.array_type()):
            found = f"{type(array).__module__}.{type(array).__qualname__}"
            raise WrongResult(f"{what} is a {found}, not an array of {framework.name}")
        if framework.is_on_gpu(array) != self.on_gpu:
            raise WrongResult(f"{what} is on the {'CPU' if self.on_gpu else 'GPU'}")
        dtype = str(array.dtype).removeprefix("torch.").removesuffix("_x2")
        # Formats that NumPy lacks are often kept as plain bits.
        as_bits = not is_builtin(place.dtype) and dtype == f"uint{8 * place.item_bytes}"
        if dtype != place.dtype and not as_bits:
            raise WrongResult(f"{what} has dtype {dtype}, not {place.dtype}")
        is_as_long = any_shape and math.prod(array.shape) == math.prod(place.shape)
        if tuple(array.shape) != tuple(place.shape) and not is_as_long:
            raise WrongResult(f"{what} has shape {tuple(array.shape)}, not {tuple(place.shape)}")
        self.memory.wait()
        if size := math.prod(place.shape) * place.item_bytes:
            array, address = framework.compact(array)
            self.memory.wait()
            self.memory.copy(self.address(place), address, size)
            self.memory.wait()

    @contextlib.contextmanager
    def running_the_subject(self, has_elements: bool = False) -> Iterator[None]:
        fp_state.reset()
        with jit.must_compile(has_elements):
            try:
                yield
            finally:
                self.changed_fp_state |= fp_state.reset()

    def import_file(self, path: str) -> ModuleType:
        sys.path.insert(0, os.path.dirname(path))
        spec = importlib.util.spec_from_file_location("convcheck_subject", path)
        if spec is None or spec.loader is None:
            raise ImportError(f"{path} is not a Python file")
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def load(self, request: SimpleNamespace) -> Reply:
        try:
            self.framework = BY_NAME[request.array](self.on_gpu)
            self.framework.dtype(request.dtype)
        except (ImportError, AttributeError, OSError) as error:
            raise Missing(f"{sys.executable}: {error}") from error
        with self.running_the_subject():
            module = self.import_file(request.path)
            self.function: Callable[..., Any] = operator.attrgetter(request.function)(module)
        names = {request.array}
        for value in vars(module).values():
            if isinstance(value, ModuleType):
                names.add(value.__name__.partition(".")[0])
        if request.array != "torch" and not is_builtin(request.dtype):
            names.add("ml_dtypes")
        versions = {"python": platform.python_version()}
        for name in names & FRAMEWORKS:
            versions[name] = str(getattr(sys.modules[name], "__version__", "unknown"))
        return {"outcome": "done", "versions": versions}

    def call(self, request: SimpleNamespace) -> Reply:
        operands = [float(one) if isinstance(one, str) else one for one in request.operands]
        with contextlib.ExitStack() as stack:
            inputs = [stack.enter_context(self.input_array(*n)) for n in enumerate(request.inputs)]
            with self.running_the_subject(has_elements=all(request.result.shape)):
                result = self.function(*inputs, *operands)
            is_pair = isinstance(result, (tuple, list)) and len(result) == 2
            if is_pair:
                result, self.source_after = result
            self.store(result, request.result, "the result")
        return {"outcome": "paired" if is_pair else "done"}

    def fetch(self, request: SimpleNamespace) -> Reply:
        what = "the array of scales" if request.scales else "the returned source"
        # Libraries give scales many shapes. Only their order is judged.
        self.store(self.source_after, request.result, what, any_shape=request.scales)
        self.source_after = None
        return {"outcome": "done"}

    def attempt(self, request: SimpleNamespace) -> Reply:
        try:
            reply: Reply = getattr(self, request.verb)(request)
            return reply
        except Missing as error:
            outcome, message = "missing", str(error)
        except WrongResult as error:
            outcome, message = "wrong", str(error)
        except BaseException as error:
            if isinstance(error, ModuleNotFoundError) and error.name in FRAMEWORKS:
                outcome, message = "missing", f"{sys.executable}: {error}"
            else:
                outcome, message = "raised", describe(error)
        status = self.driver_status()
        return {
            "outcome": "ruined" if outcome == "raised" and status != 0 else outcome,
            "message": message.encode(errors="backslashreplace").decode(),
            "driver_status": status,
        }

    def answer(self, request: SimpleNamespace) -> Reply:
        return self.attempt(request) | {"changed_fp_state": self.changed_fp_state}

    def driver_status(self) -> int:
        """A kernel that faults leaves its context useless, and so does a fault of the GPU."""
        try:
            self.memory.wait()
        except DriverError as error:
            return error.status
        return 0
