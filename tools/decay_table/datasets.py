"""One decay mode of one nuclide as evaluated, with all intensities per decay of that nuclide."""

from __future__ import annotations

from dataclasses import dataclass, field

from lowcount.nuclear.schemes import Mode


@dataclass
class Gamma:
    """A transition. Its uncertainty leaves out the normalisation's.

    `conversion` is the total coefficient; `shells` splits it into K, L1, L2, L3, outer and pair.
    """

    final: int
    energy_kev: float
    energy_uncertainty_kev: float
    intensity: float
    relative_uncertainty: float
    conversion: float
    shells: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 1.0, 0.0)
    unseen: float = 0.0
    """Transitions per decay that give no photon, beyond those of `conversion`."""
    adopted_share: float = 0.0
    """Its share of the level's decays in ENSDF's adopted levels, where it is found there."""

    @property
    def total(self) -> float:
        return self.intensity * (1 + self.conversion) + self.unseen


@dataclass
class Level:
    """A level of the daughter, with its evaluated direct feeding, of which `positron_share` is by beta-plus decay."""

    energy_kev: float
    half_life_s: float = 0.0
    half_life_uncertainty_s: float = 0.0
    feeding: float = 0.0
    positron_share: float = 0.0
    gammas: list[Gamma] = field(default_factory=list)


@dataclass
class Dataset:
    """`mode` is CAPTURE for capture and beta-plus decay together. `q_kev` includes the parent's excitation."""

    parent: str
    mode: Mode
    daughter_z: int
    daughter_a: int
    branching: float
    branching_uncertainty: float
    q_kev: float
    half_life_s: float
    half_life_uncertainty_s: float
    normalisation_uncertainty: float
    levels: list[Level]
