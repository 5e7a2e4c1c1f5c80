"""The rounding mode of this thread, and its flushing of subnormals."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable
from types import ModuleType

from .frameworks import FRAMEWORKS
from .imports import around_import

LIBM = ctypes.CDLL("libm.so.6")
FE_TONEAREST = 0
FE_DFL_ENV = ctypes.c_void_p(-1)

# Made from bits, since parsing a subnormal gives zero if flushing is on already.
LEAST: float = struct.unpack("<d", struct.pack("<Q", 1))[0]
THREE_QUARTER_ULP = float.fromhex("0x1.8p-53")


def is_default() -> bool:
    # Tried, not only asked: fegetround reads one of x86's two control registers.
    rounds_to_nearest = 1 + THREE_QUARTER_ULP > 1 and -1 - THREE_QUARTER_ULP < -1
    return rounds_to_nearest and LEAST + LEAST != 0 and LIBM.fegetround() == FE_TONEAREST


def reset() -> bool:
    """Returns whether there was anything to reset."""
    if is_default():
        return False
    LIBM.fesetenv(FE_DFL_ENV)
    return True


def excuse_frameworks() -> None:
    """Loading code built with -ffast-math may switch flushing on, by no fault of the subject."""

    def excuse(_: ModuleType, execute: Callable[[], None]) -> None:
        was_default = is_default()
        execute()
        if was_default:
            reset()

    for name in FRAMEWORKS:
        around_import(name, excuse)
