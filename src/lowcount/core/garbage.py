"""Less time in the garbage collector."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """For a process of lowcount's own: imports and compilation make many objects and little garbage."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # spares a last search through all of them
