"""A Dask cluster as an executor."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lowcount.core.errors import BadValueError, MismatchError, MissingValueError
from lowcount.core.extras import require_extra
from lowcount.core.provenance import versions

if TYPE_CHECKING:
    from distributed import Client

WAIT_S = 15.0
"""How long the scheduler may take to answer, and then its first worker to join."""


@contextmanager
def cluster(address: str, *, workers: int | None = None, wait_s: float = WAIT_S) -> Iterator[Executor]:
    """The `executor` of any long function, on the Dask scheduler at `address`. Needs the extra `cluster`.

    The workers need this version of lowcount, and none of this machine's files. The jobs of one that is lost run again
    on the others. Enough jobs are kept queued for `workers` of them, or else for those that are there at the start.
    """
    require_extra("cluster", ["distributed"], "a cluster")
    import dask
    from distributed import Client, KilledWorker

    if not address.strip():  # Dask would start a cluster of its own
        raise BadValueError("the scheduler's address is empty", "Give it like tcp://127.0.0.1:8786")
    try:
        client = Client(address.strip(), timeout=wait_s, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        mend = "Check that it runs, and give its address like tcp://127.0.0.1:8786"
        raise BadValueError(f"no Dask scheduler answers at '{address}' ({error})", mend) from error
    try:
        try:
            client.wait_for_workers(1, timeout=wait_s)
        except TimeoutError as error:
            mend = f"Start one with `dask worker {address} --nworkers auto --nthreads 1`"
            raise MissingValueError(f"the scheduler at {address} has no workers", mend) from error
        for worker, theirs in client.run(versions, on_error="return").items():
            _check_software(worker, theirs)
        executor = client.get_executor(pure=False)
        executor._max_workers = workers or sum(client.nthreads().values())  # as the standard executors name it
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "4 GB"}):  # frames travel in jobs
            yield executor
    except CancelledError as error:
        raise ConnectionError(f"the scheduler at {address} was lost before the work was done") from error
    except KilledWorker as error:
        raise ConnectionError("one job ended several workers in turn. Check their logs and their memory") from error
    finally:
        _close(client)


def _close(client: Client) -> None:
    """A client that has lost its scheduler logs tracebacks as it closes, which say less than our own error."""
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        client.close()
    finally:
        log.disabled = was_disabled


def _check_software(worker: str, theirs: dict[str, str] | Exception) -> None:
    """A result's provenance names this machine's versions, so they must be those that computed it."""
    mend = "Install the same versions on every machine, and restart the workers"
    if isinstance(theirs, OSError):  # it has just been lost, and will be given nothing
        return
    if isinstance(theirs, Exception):
        raise MismatchError(f"the worker {worker} cannot run lowcount ({theirs})", mend)
    for name, ours in versions().items():
        if name != "python" and theirs.get(name) != ours:
            raise MismatchError(f"the worker {worker} has {name} {theirs.get(name)}, and this machine {ours}", mend)
