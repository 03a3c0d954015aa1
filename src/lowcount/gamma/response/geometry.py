"""What a response is the response of."""

from __future__ import annotations

from dataclasses import dataclass

from lowcount.transport.setups import Detector, Sample, Shield, check_fit


@dataclass(frozen=True)
class Geometry:
    """A sample on a detector, in a shield or not. Parts that would overlap are refused."""

    detector: Detector
    sample: Sample
    shield: Shield | None = None

    def __post_init__(self) -> None:
        check_fit(self.detector, self.sample, self.shield)
