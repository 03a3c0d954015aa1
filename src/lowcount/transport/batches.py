"""Long runs cut into batches, each with a seed of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from typing import Protocol, TypeVar

from lowcount.core.errors import BadValueError, TooLargeError
from lowcount.core.parallel import Progress, ordered_map

MAX_PRIMARIES = 10**12


class Batch(Protocol):
    @property
    def n_primaries(self) -> int: ...


Job = TypeVar("Job")
Outcome = TypeVar("Outcome", bound=Batch)


def checked_count(n: float) -> int:
    """A number of primaries as a whole number, if it is one that can be run."""
    if n > MAX_PRIMARIES:
        raise TooLargeError(f"{n:,.0f} events would take days", f"Ask for at most {MAX_PRIMARIES:,}")
    if not n >= 1:
        raise BadValueError(f"the number of events is {n}", "Give a whole number from 1")
    return int(n)


def batch_sizes(n: int, size: int) -> Iterator[tuple[int, int]]:
    """The number and size of each batch of a run."""
    return ((index, min(size, n - first)) for index, first in enumerate(range(0, n, size)))


def run_batches(
    work: Callable[[Job], Outcome],
    jobs: Iterable[Job],
    total: int,
    executor: Executor | None,
    progress: Progress | None,
) -> Iterator[Outcome]:
    """Yield the outcome of each job in order, and report the primaries done."""
    done = 0
    for outcome in ordered_map(work, jobs, executor):
        done += outcome.n_primaries
        if progress:
            progress(done, total)
        yield outcome
