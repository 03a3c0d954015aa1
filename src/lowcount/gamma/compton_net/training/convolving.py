"""The paper's network (its section 2.4), and what it learns."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lowcount.core.arrays import Ints
from lowcount.gamma.compton_net.database import Sample
from lowcount.gamma.compton_net.prompts import PROMPT_LENGTH, prompted
from lowcount.gamma.compton_net.responses import CHANNELS
from lowcount.learn import Task, predict

_INPUT_UNITS, _OUTPUT_UNIT = (10.0, 1000.0), 300.0
"""Fixed units for the counts, the prompt and the answer, so that Adam's steps suit every layer."""


class ConvolvingNetwork(nn.Module):
    """From a spectrum and its prompt to the counts in that peak."""

    units: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("units", torch.tensor(np.repeat(_INPUT_UNITS, (CHANNELS, PROMPT_LENGTH))).float())
        # As rows of an image, with each pool before its ReLU, the paper's layers give the same numbers a third faster.
        self.layers = nn.Sequential(
            nn.Unflatten(1, (1, 1, -1)),
            nn.Conv2d(1, 32, (1, 64)),
            nn.MaxPool2d((1, 4)),
            nn.ReLU(),
            nn.Conv2d(32, 64, (1, 16)),
            nn.MaxPool2d((1, 2)),
            nn.ReLU(),
            nn.Dropout(0.3),
            nn.Flatten(),
            nn.Linear(64 * 512, 128),
            nn.ReLU(),
            nn.Linear(128, 1),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return _OUTPUT_UNIT * self.layers(inputs / self.units)[:, 0]


def paper_task(draw: Callable[[np.random.Generator], Sample], examples: int, held_out: Sequence[Sample]) -> Task:
    """Least mean absolute error on samples from `draw`. The figure is the mean relative error on `held_out`."""
    held_inputs, held_areas = arrays(held_out)

    def batch(numbers: Ints, random: np.random.Generator) -> Sequence[NDArray[np.float32]]:
        return arrays([draw(random) for _ in numbers])

    def loss(network: nn.Module, inputs: torch.Tensor, areas: torch.Tensor) -> torch.Tensor:
        return nn.functional.l1_loss(network(inputs), areas)

    def validate(network: nn.Module) -> float:
        return float(np.mean(np.abs(predict(network, held_inputs)[0] / held_areas - 1)))

    return Task(examples, batch, loss, validate)


def arrays(samples: Sequence[Sample]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The network's inputs, and the true areas."""
    inputs = prompted([sample.counts for sample in samples], [sample.energy_kev for sample in samples])
    return inputs, np.array([sample.area for sample in samples], dtype=np.float32)
