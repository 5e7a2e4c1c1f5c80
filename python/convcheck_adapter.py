"""Calls a user's function on arrays that convcheck owns.

convcheck starts this file, and sends one JSON request a line on the socket that its argument
names. Each gets one reply: a list of strings, of which the first says what happened. Arrays only
change their type here, never their bits.
"""

from __future__ import annotations

import ctypes
import faulthandler
import functools
import importlib
import importlib.util
import json
import math
import mmap
import operator
import os
import platform
import sys
import traceback
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

# Without one of these a case is unverified. Any other import that fails is the subject's fault.
FRAMEWORKS = {"numpy", "ml_dtypes", "torch", "jax", "jaxlib", "cupy", "triton", "tilelang", "tilus"}

# An array in convcheck's memory: `buffer` (its name and size), `start` and `item_bytes`, and
# `dtype`, `shape` and `stride`, that of its first axis.
Place = SimpleNamespace


class Missing(Exception):
    """The machine lacks something, so nothing can be shown."""


class WrongResult(Exception):
    """The function returned something other than the case says."""


class HostMemory:
    interface = "__array_interface__"

    def __init__(self) -> None:
        self.mappings: list[mmap.mmap] = []

    def open(self, name: str, size: int) -> int:
        with open(name, "r+b") as file:
            self.mappings.append(mmap.mmap(file.fileno(), size))
        return ctypes.addressof(ctypes.c_char.from_buffer(self.mappings[-1]))

    def copy(self, to: int, source: int, size: int) -> None:
        ctypes.memmove(to, source, size)

    def wait(self) -> None:
        """Nothing on the host runs behind."""


class IpcHandle(ctypes.Structure):
    _fields_ = (("reserved", ctypes.c_ubyte * 64),)


class GpuMemory:
    interface = "__cuda_array_interface__"

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            text = ctypes.c_char_p()
            self.driver.cuGetErrorString(status, ctypes.byref(text))
            raise RuntimeError(f"{name}: {(text.value or b'').decode()} (CUDA error {status})")

    def open(self, name: str, size: int) -> int:
        address = ctypes.c_uint64()
        handle = IpcHandle.from_buffer_copy(bytes.fromhex(name))
        self.call("cuIpcOpenMemHandle_v2", ctypes.byref(address), handle, 1)
        return address.value

    def copy(self, to: int, source: int, size: int) -> None:
        self.call("cuMemcpyDtoD_v2", *map(ctypes.c_uint64, (to, source, size)))

    def wait(self) -> None:
        self.call("cuCtxSynchronize")


class NumPy:
    """A framework: how to view shared memory as its arrays, and where its arrays lie."""

    name = "numpy"

    def __init__(self, on_gpu: bool) -> None:
        self.module: Any = importlib.import_module(self.name)
        self.on_gpu = on_gpu

    def array_type(self) -> Any:
        return self.module.ndarray

    def dtype(self, name: str) -> Any:
        numpy = importlib.import_module("numpy")
        return getattr(numpy if is_builtin(name) else importlib.import_module("ml_dtypes"), name)

    def adopt(self, memory: object) -> Any:
        return self.module.asarray(memory)

    def retype(self, integers: Any, dtype: str) -> Any:
        return integers.view(self.dtype(dtype))

    def is_on_gpu(self, array: Any) -> bool:
        return False

    def compact(self, array: Any) -> tuple[Any, int]:
        """The array with no gaps, and the address of that."""
        array = self.module.ascontiguousarray(array)
        return array, array.ctypes.data


class CuPy(NumPy):
    name = "cupy"

    def is_on_gpu(self, array: Any) -> bool:
        return True

    def compact(self, array: Any) -> tuple[Any, int]:
        # As integers, because CuPy cannot copy every dtype that it can hold.
        array = self.module.ascontiguousarray(array.view(f"u{array.itemsize}"))
        return array, array.data.ptr


class Torch(NumPy):
    name = "torch"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        if on_gpu and not self.module.cuda.is_available():
            raise Missing(f"torch {self.module.__version__} cannot use CUDA")

    def array_type(self) -> Any:
        return self.module.Tensor

    def dtype(self, name: str) -> Any:
        if name == "float4_e2m1fn":
            return self.module.float4_e2m1fn_x2
        return self.module.uint8 if value_bits(name) < 8 else getattr(self.module, name)

    def adopt(self, memory: object) -> Any:
        if self.on_gpu:
            return self.module.as_tensor(memory, device="cuda")
        return self.module.from_numpy(importlib.import_module("numpy").asarray(memory))

    def is_on_gpu(self, array: Any) -> bool:
        if array.device.type not in ("cpu", "cuda"):
            raise WrongResult(f"the function returned an array on {array.device}")
        return bool(array.is_cuda)

    def compact(self, array: Any) -> tuple[Any, int]:
        integers = getattr(self.module, f"int{8 * array.element_size()}")
        array = array.detach().resolve_neg().view(integers).contiguous()
        return array, array.data_ptr()


class Jax(NumPy):
    """JAX packs the narrowest formats, so they are widened to a byte each, as integers."""

    name = "jax"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        if on_gpu and self.module.default_backend() != "gpu":
            raise Missing(f"jax {self.module.__version__} cannot use CUDA")

    def array_type(self) -> Any:
        return self.module.Array

    def adopt(self, memory: object) -> Any:
        if not self.on_gpu:
            memory = importlib.import_module("numpy").asarray(memory)
        return self.module.numpy.asarray(memory)

    def retype(self, integers: Any, dtype: str) -> Any:
        if value_bits(dtype) < 8:
            integers = integers.astype(f"uint{value_bits(dtype)}")
        return self.module.lax.bitcast_convert_type(integers, self.dtype(dtype))

    def is_on_gpu(self, array: Any) -> bool:
        return all(device.platform == "gpu" for device in array.devices())

    def compact(self, array: Any) -> tuple[Any, int]:
        if (bits := value_bits(array.dtype.name)) < 8:
            array = self.module.lax.bitcast_convert_type(array, f"uint{bits}").astype("uint8")
        return array, array.block_until_ready().unsafe_buffer_pointer()


def value_bits(dtype: str) -> int:
    return int(dtype.lstrip("bfilnoatu").split("_")[0])


def is_builtin(dtype: str) -> bool:
    return (
        dtype.startswith(("float", "int", "uint")) and "_" not in dtype and value_bits(dtype) >= 8
    )


class Adapter:
    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self.addresses: dict[str, int] = {}
        self.module: ModuleType | None = None
        self.folder: str | None = None
        self.source_after: Any = None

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

    def view(self, place: Place) -> Any:
        count = place.shape[0] * place.stride
        description = {
            "version": 3,
            "shape": (count or 1,),
            "typestr": f"<i{place.item_bytes}",
            "data": (self.address(place), False),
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

    def import_file(self, path: str) -> ModuleType:
        if self.module is not None and self.module.__file__ == path:
            return self.module
        self.forget_file()
        sys.path.insert(0, os.path.dirname(path))
        self.folder = sys.path[0]
        spec = importlib.util.spec_from_file_location("convcheck_subject", path)
        if spec is None or spec.loader is None:
            raise ImportError(f"{path} is not a Python file")
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.module = module
        return module

    def forget_file(self) -> None:
        """Its neighbours too: another folder may have a module of the same name."""
        self.module = None
        if self.folder is None:
            return
        sys.path.remove(self.folder)
        for name, module in list(sys.modules.items()):
            top = name.partition(".")[0]
            home = os.path.join(self.folder, top)
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            if top not in FRAMEWORKS and file.startswith((home + ".", home + os.sep)):
                del sys.modules[name]

    def load(self, request: SimpleNamespace) -> list[str]:
        kinds = {kind.name: kind for kind in (NumPy, CuPy, Torch, Jax)}
        try:
            self.framework = kinds[request.array](self.on_gpu)
            self.framework.dtype(request.dtype)
        except (ImportError, AttributeError, OSError) as error:
            raise Missing(f"{sys.executable}: {error}") from error
        module = self.import_file(request.path)
        self.function: Callable[..., Any] = operator.attrgetter(request.function)(module)
        names = {request.array}
        for value in vars(module).values():
            if isinstance(value, ModuleType):
                names.add(value.__name__.partition(".")[0])
        if request.array != "torch" and not is_builtin(request.dtype):
            names.add("ml_dtypes")
        reply = ["done", "python", platform.python_version()]
        for name in sorted(names & FRAMEWORKS):
            reply += [name, str(getattr(sys.modules[name], "__version__", "unknown"))]
        return reply

    def call(self, request: SimpleNamespace) -> list[str]:
        result = self.function(*map(self.view, request.inputs), *request.operands)
        is_pair = isinstance(result, (tuple, list)) and len(result) == 2
        if is_pair:
            result, self.source_after = result
        self.store(result, request.result, "the result")
        return ["paired" if is_pair else "done"]

    def fetch(self, request: SimpleNamespace) -> list[str]:
        what = "the array of scales" if request.scales else "the returned source"
        # Libraries give scales many shapes. Only their order is judged.
        self.store(self.source_after, request.result, what, any_shape=request.scales)
        self.source_after = None
        return ["done"]

    def answer(self, request: SimpleNamespace) -> list[str]:
        try:
            reply: list[str] = getattr(self, request.verb)(request)
            return reply
        except Missing as error:
            return ["missing", str(error)]
        except WrongResult as error:
            return ["wrong", str(error)]
        except BaseException as error:
            if isinstance(error, ModuleNotFoundError) and error.name in FRAMEWORKS:
                return ["missing", f"{sys.executable}: {error}"]
            return ["raised" if self.can_go_on() else "ruined", describe(error)]

    def can_go_on(self) -> bool:
        """A kernel that faults leaves its context useless."""
        try:
            self.memory.wait()
        except RuntimeError:
            return False
        return True


def describe(error: BaseException) -> str:
    """The exception's own line, and then its traceback from the user's code on."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if f.filename != __file__ and not f.filename.startswith("<frozen")]
    text = "".join(traceback.format_exception_only(type(error), error))
    if own:
        text += "Traceback (most recent call last):\n" + "".join(traceback.format_list(own))
    return text.encode(errors="backslashreplace").decode()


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


def serve(socket: int, gpu: int) -> None:
    faulthandler.enable()
    choose_device(gpu)
    adapter = Adapter(gpu >= 0)
    with open(socket, "rb") as requests, open(socket, "w", closefd=False) as replies:
        print(json.dumps(["done"]), file=replies, flush=True)
        for line in requests:
            request = json.loads(line, object_hook=lambda keys: SimpleNamespace(**keys))
            print(json.dumps(adapter.answer(request)), file=replies, flush=True)


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]))
