"""Parallel work whose result depends on the seed alone, never on the number of workers."""

from __future__ import annotations

import multiprocessing
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from lowcount.core.errors import BadValueError

Content = TypeVar("Content")
Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

Progress: TypeAlias = Callable[[int, int], None]
"""Called with the work done so far and the work in all."""


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Cores(ThreadPoolExecutor):
    """Threads that stand for so many local cores, which `interpreters` may use through processes instead."""

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)


def threads(workers: int | None = None) -> ThreadPoolExecutor:
    """An executor on `workers` local cores, or on all of them."""
    return _Cores(workers or cores())


def workers_of(executor: Executor | None) -> int:
    """How many jobs an executor runs at once."""
    return getattr(executor, "_max_workers", 0) or cores()


def is_elsewhere(executor: Executor | None) -> bool:
    """Whether an executor's workers may be on other machines, and so lack this one's files."""
    return executor is not None and not isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor)


@contextmanager
def interpreters(executor: Executor | None, most: int) -> Iterator[Executor | None]:
    """An executor for jobs that hold the GIL, or None if they are best run in this thread.

    Local cores become at most `most` fresh processes, since each takes seconds to start. They do not import the main
    script, which therefore needs no guard. An executor of the caller's own making is used as it is.
    """
    count = min(workers_of(executor), most)
    if executor is not None and not isinstance(executor, _Cores):
        yield executor
    elif count < 2 or multiprocessing.current_process().daemon:  # a daemon may start no processes
        yield None
    else:
        from lowcount.core.processes import Processes

        with Processes(count) as pool:
            yield pool


class Parcel(Generic[Content]):
    """What many jobs share. Each worker unpacks it once, so that what it computes from it stays in its caches."""

    def __init__(self, content: Content) -> None:
        self._content: Content | None = content
        self._packed = b""

    @property
    def content(self) -> Content:
        return _unpacked(self._packed) if self._content is None else self._content

    def __getstate__(self) -> dict[str, Any]:
        self._packed = self._packed or pickle.dumps(self._content)
        return {"_content": None, "_packed": self._packed}


@lru_cache(maxsize=8)
def _unpacked(packed: bytes) -> Any:
    return pickle.loads(packed)  # part of a job's message, as executors send them; never the content of a file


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
        window = 2 * workers_of(pool) + 1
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
