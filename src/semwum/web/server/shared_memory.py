"""Numbers that all the processes of one server see."""

import mmap


def server_numbers(count: int, workers: int) -> "memoryview[float]":
    """Zeros. With several workers, they stay shared with every process that is forked later."""
    return memoryview(mmap.mmap(-1, 8 * count) if workers > 1 else bytearray(8 * count)).cast("d")
