"""How long and how fast a network is trained, and the record of each epoch."""

from __future__ import annotations

import math

from pydantic import Field

from lowcount.core.storage import Record

_WARM_UP_SHARE = 0.1


class Schedule(Record):
    """The settings of the Adam optimiser."""

    epochs: int = Field(ge=1, le=100_000)
    batch_size: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    one_cycle: bool = False
    """The rate rises to `learning_rate` and falls to zero (Smith, arXiv:1803.09820), where otherwise it is constant."""

    def rate_at(self, share_done: float) -> float:
        """The learning rate after this share of all steps.

        >>> Schedule(epochs=1, batch_size=1, learning_rate=0.01, one_cycle=True).rate_at(0.05)
        0.005
        """
        if not self.one_cycle:
            return self.learning_rate
        if share_done < _WARM_UP_SHARE:
            return self.learning_rate * share_done / _WARM_UP_SHARE
        return self.learning_rate * math.cos(math.pi / 2 * (share_done - _WARM_UP_SHARE) / (1 - _WARM_UP_SHARE)) ** 2


class Epoch(Record):
    """One point of a learning curve."""

    loss: float
    validation: float | None
    """Lower is better; None if it was not a finite number."""
    seconds: float
    """On the clock, since training began."""
    cpu_seconds: float
