"""A simulated frame in memory: events from a source, photons and muons, through the sensor and its readout."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lowcount.core import defaults
from lowcount.transport.deposits import Deposits
from lowcount.tritium import origins
from lowcount.tritium.event_lists import EventList
from lowcount.tritium.frames import Frame, Image
from lowcount.tritium.headers import Timing
from lowcount.tritium.response import Response
from lowcount.tritium.setup import Setup

PEDESTAL_ADU, OVERSCAN_COLUMNS = 1000, 50


@dataclass(frozen=True)
class Scene:
    """What lies on and around the sensor, and how it is read."""

    setup: Setup
    response: Response
    source: str = defaults.SOURCE
    source_per_cm2_h: float = 0.0
    field: str = defaults.FIELD
    background_per_cm2_h: float = defaults.BACKGROUND_PER_CM2_H
    muons_per_cm2_h: float = origins.MUONS_PER_CM2_H
    exposure_s: float = defaults.EXPOSURE_S
    shape: tuple[int, int, int] = (defaults.AMPLIFIERS, defaults.ROWS, defaults.COLUMNS)
    """Amplifiers, rows and active columns."""
    source_list: EventList | None = None
    background_list: EventList | None = None
    """Events from another program. Without a list, the built-in engine makes new events for each frame."""

    @property
    def area_cm2(self) -> float:
        """The active area."""
        return math.prod(self.shape) * (self.setup.sensor.pixel_um * 1e-4) ** 2

    @property
    def gain_adu_per_e(self) -> float:
        """The set-up's, or else one at which no event below 20 keV saturates 16 bits."""
        return self.setup.readout.gain_adu_per_e or 4.0


def draw_frame(scene: Scene, rng: np.random.Generator) -> tuple[Frame, tuple[int, int]]:
    """One frame in memory, and the numbers of source and background events in it."""
    amplifiers, rows, columns = scene.shape
    rates = np.array([scene.source_per_cm2_h, scene.background_per_cm2_h, scene.muons_per_cm2_h])
    from_source, from_field, muons = rng.poisson(rates * scene.area_cm2 * scene.exposure_s / 3600).tolist()
    lists: list[Deposits] = [origins.muons(scene.setup.sensor, muons, rng)] if muons else []
    wanted = (scene.source, scene.source_list, from_source), (scene.field, scene.background_list, from_field)
    for origin, listed, count in wanted:
        if count and listed:
            lists.append(listed.draw(count, rng))
        elif count:
            lists.append(origins.events(origin, scene.setup, count, seed=int(rng.integers(2**62))))

    electrons = np.zeros(scene.shape, np.float32)
    for deposits in lists:
        places = rng.random((deposits.n_events, 2)) * (columns, rows) - 0.5 - scene.response.brightest_px(deposits)
        scene.response.draw(deposits, electrons, rng.integers(amplifiers, size=deposits.n_events), places, rng)

    images = []
    for hdu, charge in enumerate(electrons, 1):
        pixels = rng.standard_normal((rows, columns + OVERSCAN_COLUMNS), np.float32) * np.float32(
            scene.response.noise_e
        )
        pixels[:, :columns] += charge
        pixels = np.rint(pixels * np.float32(scene.gain_adu_per_e) + _pedestal_adu(scene))
        layout = (0, columns), (0, rows), (columns, columns + OVERSCAN_COLUMNS)
        images.append(Image(hdu, pixels, (scene.gain_adu_per_e,), *layout))
    return Frame("simulated", tuple(images), Timing(scene.exposure_s)), (from_source, from_field)


def _pedestal_adu(scene: Scene) -> int:
    return PEDESTAL_ADU + round(10 * scene.response.noise_e * scene.gain_adu_per_e)
