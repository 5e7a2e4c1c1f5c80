"""convcheck's memory on the host or on a GPU, and memory with nothing mapped on either side."""

from __future__ import annotations

import ctypes
import mmap
import os
from ctypes import byref, c_int, c_uint64

CUDA_DRIVER = "libcuda.so.1"
CUDA_ERROR_NOT_INITIALIZED = 3
CAN_MAP_BY_HAND = 102  # CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED
# On each side of fenced memory, so that a read far outside it faults too.
UNMAPPED_BYTES = 1 << 26


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


class HostMemory:
    interface = "__array_interface__"

    def __init__(self) -> None:
        self.mappings: list[mmap.mmap] = []

    def keep(self, mapping: mmap.mmap) -> int:
        self.mappings.append(mapping)
        return ctypes.addressof(ctypes.c_char.from_buffer(mapping))

    def open(self, name: str, size: int) -> int:
        with open(name, "r+b") as file:
            return self.keep(mmap.mmap(file.fileno(), size))

    def fenced(self, least_size: int) -> range | None:
        size = round_up(least_size, mmap.PAGESIZE)
        start = self.keep(mmap.mmap(-1, size + 2 * UNMAPPED_BYTES)) + UNMAPPED_BYTES
        mprotect = ctypes.CDLL(None, use_errno=True).mprotect
        for side in (start - UNMAPPED_BYTES, start + size):
            if mprotect(c_uint64(side), c_uint64(UNMAPPED_BYTES), 0) != 0:
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return range(start, start + size)

    def copy(self, to: int, source: int, size: int) -> None:
        ctypes.memmove(to, source, size)

    def wait(self) -> None:
        """Nothing on the host runs behind."""


class DriverError(RuntimeError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class IpcHandle(ctypes.Structure):
    _fields_ = (("reserved", ctypes.c_ubyte * 64),)


class GpuMemory:
    interface = "__cuda_array_interface__"

    def __init__(self) -> None:
        self.driver = ctypes.CDLL(CUDA_DRIVER)
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            text = ctypes.c_char_p()
            self.driver.cuGetErrorString(status, byref(text))
            cause = (text.value or b"").decode()
            raise DriverError(f"{name}: {cause} (CUDA error {status})", status)

    def open(self, name: str, size: int) -> int:
        address = c_uint64()
        handle = IpcHandle.from_buffer_copy(bytes.fromhex(name))
        self.call("cuIpcOpenMemHandle_v2", byref(address), handle, 1)
        return address.value

    def fenced(self, least_size: int) -> range | None:
        """None if the driver cannot map memory by hand. Any other failure is raised."""
        supported = c_int()
        self.driver.cuDeviceGetAttribute(byref(supported), CAN_MAP_BY_HAND, 0)
        if not supported.value or not hasattr(self.driver, "cuMemCreate"):
            return None
        pinned, on_a_device, ordinal, read_and_write = 1, 1, 0, 3
        properties = (c_int * 8)(pinned, 0, on_a_device, ordinal)  # CUmemAllocationProp
        access = (c_int * 3)(on_a_device, ordinal, read_and_write)  # CUmemAccessDesc
        granule, base, handle, zero = c_uint64(), c_uint64(), c_uint64(), c_uint64()
        self.call("cuMemGetAllocationGranularity", byref(granule), properties, 0)
        size = c_uint64(round_up(least_size, granule.value))
        side = round_up(UNMAPPED_BYTES, granule.value)
        whole = c_uint64(size.value + 2 * side)
        self.call("cuMemAddressReserve", byref(base), whole, zero, zero, zero)
        start = c_uint64(base.value + side)
        self.call("cuMemCreate", byref(handle), size, properties, zero)
        self.call("cuMemMap", start, size, zero, handle, zero)
        self.call("cuMemSetAccess", start, size, access, c_uint64(1))
        return range(start.value, start.value + size.value)

    def copy(self, to: int, source: int, size: int) -> None:
        self.call("cuMemcpyDtoD_v2", *map(c_uint64, (to, source, size)))

    def wait(self) -> None:
        self.call("cuCtxSynchronize")


def has_cuda_started() -> bool:
    """If it has, no forked child can use it. This neither loads the driver nor starts it."""
    try:
        driver = ctypes.CDLL(CUDA_DRIVER, os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuDeviceGetCount(byref(c_int())) != CUDA_ERROR_NOT_INITIALIZED)
