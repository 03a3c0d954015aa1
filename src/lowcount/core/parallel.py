"""Parallel work whose result depends on the seed alone, never on the number of workers."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from lowcount.core.errors import BadValueError

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

Progress: TypeAlias = Callable[[int, int], None]
"""Called with the work done so far and the work in all."""


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads(workers: int | None = None) -> ThreadPoolExecutor:
    """An executor on `workers` local cores, or on all of them."""
    return ThreadPoolExecutor(workers or cores())


def one_blas_thread() -> AbstractContextManager[object]:
    """Keep linear algebra on one core: the matrices of a fit are too small to gain from more."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (so that its BLAS is loaded, and found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def ordered_map(work: Callable[[Job], Outcome], jobs: Iterable[Job], executor: Executor | None) -> Iterator[Outcome]:
    """Yield `work(job)` in the order of `jobs`, on all local cores unless an executor is given.

    Only a few jobs per worker are in flight, so memory stays bounded however many there are.
    """
    with ExitStack() as stack:
        pool = executor or stack.enter_context(threads())
        window = 2 * getattr(pool, "_max_workers", cores()) + 1
        pending: deque[Future[Outcome]] = deque()
        stack.callback(lambda: [future.cancel() for future in pending])
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) >= window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def seed_sequence(seed: int, *job: int) -> np.random.SeedSequence:
    """Independent entropy for the job with these indices."""
    if seed < 0:
        raise BadValueError(f"the seed is {seed}", "Give a whole number from 0")
    return np.random.SeedSequence(seed, spawn_key=job)


def generator(seed: int, *job: int) -> np.random.Generator:
    """An independent random stream for the job with these indices."""
    return np.random.default_rng(seed_sequence(seed, *job))
