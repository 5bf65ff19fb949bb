"""Settings of the whole process that make training faster."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def tune_process() -> None:
    if platform.libc_ver()[0] == "glibc":
        # glibc hands each freed activation back to the kernel, and the next step pays a fault for every page.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**28)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)
