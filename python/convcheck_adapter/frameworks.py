"""How to view shared memory as each framework's arrays, and where its arrays lie.

Arrays only change their type here, never their bits.
"""

from __future__ import annotations

import importlib
from typing import Any

from .errors import Missing, WrongResult

# Without one of these a case is unverified. Any other import that fails is the subject's fault.
FRAMEWORKS = {"numpy", "ml_dtypes", "torch", "jax", "jaxlib", "cupy", "triton", "tilelang", "tilus"}


class NumPy:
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


BY_NAME = {kind.name: kind for kind in (NumPy, CuPy, Torch, Jax)}


def value_bits(dtype: str) -> int:
    return int(dtype.lstrip("bfilnoatu").split("_")[0])


def is_builtin(dtype: str) -> bool:
    return (
        dtype.startswith(("float", "int", "uint")) and "_" not in dtype and value_bits(dtype) >= 8
    )
