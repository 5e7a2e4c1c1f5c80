"""Settings of the process that Python's library lacks."""

import ctypes

PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2


def prctl(option: int, first: int, second: int = 0) -> int:
    return int(ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))
