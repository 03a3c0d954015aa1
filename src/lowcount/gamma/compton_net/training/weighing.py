"""The default network. It judges how far each cell can be trusted, and least squares then weighs the cells.

The answer is linear in the counts, so it needs no training to be right at any count, and its variance is known.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lowcount.core.arrays import Ints
from lowcount.gamma.compton_net.cells import CELLS
from lowcount.gamma.compton_net.training.scenes import LINE_SPREAD, Examples
from lowcount.learn import Task, predict

_WIDTH, _DILATIONS = 32, (1, 3, 9)
_FEATURES, _FAULTS = 20, 7
_LEAST_COUNTS = 0.03
_FURTHEST_SIGMAS = 6.0
_FREEDOM = 20


class _Block(nn.Module):
    """Each cell sees its neighbours, and a summary of the whole spectrum."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(_WIDTH, _WIDTH, (1, 3), padding=(0, dilation), dilation=(1, dilation))
        self.whole = nn.Sequential(nn.Conv2d(2 * _WIDTH, _WIDTH, 1), nn.ReLU(), nn.Conv2d(_WIDTH, _WIDTH, 1))

    def forward(self, cells: torch.Tensor, own_share: torch.Tensor) -> torch.Tensor:
        summary = torch.cat([cells.mean(3, keepdim=True), (cells * own_share).sum(3, keepdim=True)], 1)
        return cells + torch.relu(self.near(cells) + self.whole(summary))


class WeighingNetwork(nn.Module):
    """From `Cells.stacked` to a correction of the peak fit, and its counting and total uncertainty.

    All three are in units of the peak fit's counting uncertainty.
    """

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(_FEATURES, _WIDTH, 1)
        self.blocks = nn.ModuleList(_Block(dilation) for dilation in _DILATIONS)
        self.last = nn.Conv2d(_WIDTH, 1 + _FAULTS, 1)
        nn.init.zeros_(self.last.weight)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        covered, excess, own, own_lines, others, others_sigma, blank, blank_sigma, *rest = inputs.unbind(1)
        unshielded, peaks, precision, trust = rest[0], rest[1], *(part.amax(1, keepdim=True) for part in rest[2:])
        expected = own + others + blank + peaks + _LEAST_COUNTS
        noise = expected.sqrt()
        signal, residual = precision * own / noise, excess / noise
        plain = (signal * residual).sum(1, keepdim=True) / (1 + signal.square().sum(1, keepdim=True))
        left = excess - plain * precision * own

        def above(counts: torch.Tensor) -> torch.Tensor:
            return counts.flip(1).cumsum(1).flip(1)

        level = torch.ones_like(covered)
        scaled = [residual, left / noise, 4 * signal, others_sigma / noise, unshielded / noise, plain * level]
        scaled += [above(left) / above(expected).sqrt(), left.cumsum(1) / expected.cumsum(1).sqrt()]
        shares = [part / expected for part in (own, own_lines, others, blank, peaks)]
        shares += [blank_sigma / (noise + blank_sigma), covered, level.cumsum(1) * (2 / CELLS) - 1]
        logs = [expected.log() / 4, (precision.log() / 2 + 1.5) * level, (trust.log() / 2 + 1.5) * level]
        logs += [(own / own.sum(1, keepdim=True).clamp(min=1e-6) * CELLS).log1p()]
        squashed = torch.stack(scaled, 1)
        features = torch.cat([squashed.sign() * squashed.abs().log1p(), torch.stack([*shares, *logs], 1)], 1)

        hidden = self.first(features[:, :, None].contiguous(memory_format=torch.channels_last))
        own_share = (signal.square() / signal.square().sum(1, keepdim=True).clamp(min=1e-12))[:, None, None]
        for block in self.blocks:
            hidden = block(hidden, own_share)
        judged = 5 * torch.tanh(self.last(hidden)[:, :, 0].contiguous() / 20)

        # The ways in which the cells may be off together, each as the counts of one standard deviation.
        usual = [trust * own, 0.5 * trust * own, others_sigma, 0.07 * blank + 0.1 * unshielded, 0.02 * noise * covered]
        usual += [0.02 * expected * covered, LINE_SPREAD * trust * own_lines]
        faults = (torch.stack(usual, 1) / noise[:, None] * judged[:, 1:].exp()).clamp(max=100)
        kept = torch.sigmoid(2 + 2 * judged[:, 0]) / (1 + (left / (5 * noise)) ** 4)
        weights = _weights(kept, faults, signal)
        information = 1 + (weights * signal).sum(1).clamp(min=0)
        correction = ((weights * residual).sum(1) / information).clamp(-_FURTHEST_SIGMAS, _FURTHEST_SIGMAS)
        return torch.stack([correction, (1 + weights.square().sum(1)).sqrt() / information, information.rsqrt()], 1)


def _weights(precision: torch.Tensor, faults: torch.Tensor, signal: torch.Tensor) -> torch.Tensor:
    """The inverse of diag(1 / precision) + sum(fault fault'), times the signal (Sherman and Morrison)."""
    solved = torch.cat([faults, signal[:, None]], 1) * precision[:, None]
    for fault in faults.unbind(1):
        overlap = (solved * fault[:, None]).sum(2, keepdim=True)
        solved = solved[:, 1:] - solved[:, :1] * overlap[:, 1:] / (1 + overlap[:, :1].clamp(min=0))
    return solved[:, 0]


def weighing_task(draw: Callable[[int, np.random.Generator], Examples], examples: int, held_out: Examples) -> Task:
    """The greatest likelihood of the truth. The figure is the RMS error on `held_out`, over that of the peak fit."""

    def batch(numbers: Ints, random: np.random.Generator) -> Sequence[NDArray[np.float32]]:
        return draw(len(numbers), random)

    def loss(network: nn.Module, inputs: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        correction, _, sigma = network(inputs).unbind(1)
        pull = (correction - truth) / sigma  # Student's t, so that the first wild answers do not shut every cell
        return torch.mean((_FREEDOM + 1) / 2 * torch.log1p(pull**2 / _FREEDOM) + sigma.log())

    def validate(network: nn.Module) -> float:
        return float(np.std(predict(network, held_out.inputs)[0][:, 0] - held_out.truth) / np.std(held_out.truth))

    return Task(examples, batch, loss, validate)
