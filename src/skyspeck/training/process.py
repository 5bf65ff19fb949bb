"""Settings of the whole process that make training faster."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import torch

from skyspeck.runtime.cores import usable_cores

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


@contextmanager
def tuned_process(loaders: int) -> Iterator[None]:
    """A crop is too small to share between OpenCV's threads, and torch's leave the `loaders` their cores."""
    if platform.libc_ver()[0] == "glibc":
        # glibc hands each freed activation back to the kernel, and the next step pays a fault for every page.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 2**28)
        libc.mallopt(M_TRIM_THRESHOLD, 2**30)
    opencv_threads, torch_threads = cv2.getNumThreads(), torch.get_num_threads()
    cv2.setNumThreads(1)
    if loaders:
        torch.set_num_threads(max(1, min(torch_threads, usable_cores() - loaders)))
    try:
        yield
    finally:
        cv2.setNumThreads(opencv_threads)
        torch.set_num_threads(torch_threads)
