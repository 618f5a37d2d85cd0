"""The server's memory: numbers that all its processes see, and giving back what is free."""

import ctypes
import mmap
import sys


def server_numbers(count: int, workers: int) -> "memoryview[float]":
    """Zeros. With several workers, they stay shared with every process that is forked later."""
    return memoryview(mmap.mmap(-1, 8 * count) if workers > 1 else bytearray(8 * count)).cast("d")


def return_free_memory() -> None:
    """Without this, glibc keeps the room that a replaced model took."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
