"""Fresh worker processes, which do not import the main script and which Ctrl-C ends at once."""

from __future__ import annotations

import signal
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import loky

from lowcount.core.garbage import collect_garbage_seldom

_IDLE_S = 300
"""After this, a worker that was left behind ends."""


class Processes(Executor):
    """For jobs that write no files, since they are killed where an error ends the `with` block."""

    def __init__(self, workers: int) -> None:
        self._max_workers = workers
        alone = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        self._pool = loky.ProcessPoolExecutor(workers, timeout=_IDLE_S, initializer=_start_worker, env=alone)

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        """A future that cannot be cancelled: loky fails to kill its workers while it holds a cancelled one."""
        running: Future[Any] = Future()
        running.set_running_or_notify_cancel()
        self._pool.submit(work, *arguments, **keywords).add_done_callback(
            lambda done: (
                running.set_exception(error) if (error := done.exception()) else running.set_result(done.result())
            )
        )
        return running

    def __exit__(self, kind: object, *_: object) -> None:
        self._pool.shutdown(kill_workers=kind is not None)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the process that gives out the jobs
    collect_garbage_seldom()
