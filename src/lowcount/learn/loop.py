"""The one training loop."""

from __future__ import annotations

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from lowcount.core.arrays import Ints
from lowcount.core.errors import UnusableDataError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress, cores, generator
from lowcount.learn.checkpoints import State
from lowcount.learn.model_file import ROWS_AT_ONCE
from lowcount.learn.schedule import Epoch, Schedule

Network = TypeVar("Network", bound=torch.nn.Module)


@dataclass(frozen=True)
class Task:
    """What a network is to learn."""

    examples: int
    """In one epoch."""
    batch: Callable[[Ints, np.random.Generator], Sequence[NDArray[Any]]]
    """The arrays for the examples with these numbers. It may look them up, or make them with the generator."""
    loss: Callable[..., torch.Tensor]
    """Called with the network and a tensor for each of those arrays."""
    validate: Callable[[Any], float]
    """A figure for the network on other examples. Lower is better."""
    name: str = ""
    """Any settings of the loss, so that a checkpoint of others is not resumed."""


def fit(
    build: Callable[[], Network],
    task: Task,
    schedule: Schedule,
    *,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> tuple[Network, tuple[Epoch, ...]]:
    """Train a new network with Adam, on a GPU where there is one. Returns it on the CPU, as of its best epoch.

    A `checkpoint` is written after each epoch. If it exists, training goes on from there, and ends as it would have.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    with _torch_settings(workers):
        torch.manual_seed(int(generator(seed).integers(2**62)))
        network = build().to(device)
        optimiser = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
        state = State(network, optimiser, _run_id(network, task, schedule, seed))
        if checkpoint and Path(checkpoint).exists():
            state.restore(checkpoint)
        while len(state.history) < schedule.epochs:
            started = time.perf_counter(), time.process_time()
            loss = _train_epoch(state, task, schedule, generator(seed, 1, len(state.history)), progress)
            if not math.isfinite(loss):
                raise UnusableDataError("the training diverged", "Lower the learning rate")
            _record(state, loss, task.validate(network.eval()), started)
            if checkpoint:
                state.save(checkpoint)
    network.load_state_dict(state.best or network.state_dict())
    return network.cpu().eval(), tuple(state.history)


def predict(network: torch.nn.Module, inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
    """What `Model.run` will give once the network is exported."""
    device, parts = next(network.parameters()).device, []
    with torch.inference_mode():
        for start in range(0, len(inputs), ROWS_AT_ONCE):
            outputs = network(torch.from_numpy(inputs[start : start + ROWS_AT_ONCE].astype(np.float32)).to(device))
            parts.append([output.cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs])])
    return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]


def _train_epoch(
    state: State, task: Task, schedule: Schedule, rng: np.random.Generator, progress: Progress | None
) -> float:
    """Show each example once, and return the mean loss."""
    torch.manual_seed(int(rng.integers(2**62)))
    network, device = state.network.train(), next(state.network.parameters()).device
    batches = np.array_split(rng.permutation(task.examples), math.ceil(task.examples / schedule.batch_size))
    steps, total = schedule.epochs * len(batches), torch.zeros((), device=device)
    for step, numbers in enumerate(batches, len(state.history) * len(batches)):
        for group in state.optimiser.param_groups:
            group["lr"] = schedule.rate_at((step + 0.5) / steps)
        loss = task.loss(network, *(torch.from_numpy(array).to(device) for array in task.batch(numbers, rng)))
        state.optimiser.zero_grad()
        loss.backward()
        state.optimiser.step()
        total += loss.detach()
        if progress:
            progress(step + 1, steps)
    return float(total) / len(batches)


def _record(state: State, loss: float, validation: float, started: tuple[float, float]) -> None:
    earlier = [epoch.validation for epoch in state.history if epoch.validation is not None]
    if validation < min(earlier, default=math.inf):
        state.best = {name: tensor.clone() for name, tensor in state.network.state_dict().items()}
    seconds, cpu_seconds = (state.history[-1].seconds, state.history[-1].cpu_seconds) if state.history else (0, 0)
    epoch = Epoch(
        loss=loss,
        validation=validation if math.isfinite(validation) else None,
        seconds=seconds + time.perf_counter() - started[0],
        cpu_seconds=cpu_seconds + time.process_time() - started[1],
    )
    state.history.append(epoch)


def _run_id(network: torch.nn.Module, task: Task, schedule: Schedule, seed: int) -> str:
    digest = hashlib.sha256(f"{network} {task.name} {task.examples} {schedule} {seed}".encode())
    for array in task.batch(np.linspace(0, task.examples - 1, 64).astype(np.int64), generator(seed, 2)):
        digest.update(array.tobytes())
    return digest.hexdigest()


@contextmanager
def _torch_settings(workers: int | None) -> Iterator[None]:
    """Set the number of threads, and afterwards give the caller back theirs and their random state."""
    before = torch.get_num_threads()
    torch.set_num_threads(workers or cores())
    torch.set_flush_denormal(True)  # Adam's moments for idle units sink into denormal numbers, which are slow
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)
