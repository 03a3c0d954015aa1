"""The sensor model, from deposits to pixels: Fano statistics, drift, the diffusion of each electron, and noise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import special

from lowcount.core import defaults
from lowcount.core.arrays import Floats, Ints
from lowcount.core.compiling import kernel
from lowcount.core.parallel import generator
from lowcount.core.storage import Record
from lowcount.transport.deposits import Deposits
from lowcount.tritium.clustering import Clusters, clusters_in_tiles
from lowcount.tritium.frames import Pixels
from lowcount.tritium.labelling import STAMP_PX
from lowcount.tritium.setup import Sensor
from lowcount.tritium.silicon import BOLTZMANN_V_PER_K, FANO_FACTOR, PAIR_ENERGY_EV

WIDENING_PER_KEV = 0.135 / 11.9
"""A cloud's own charge widens it: frames of the paper's sensor give 11.9 + 0.135 E[keV] um at the entrance surface."""
_MAX_WIDENING_KEV = 25.0  # more energy than this lies along a track, not in one cloud
_EVENTS_PER_BATCH = 2000
COMPANION_REACH_PX = 4.0
_LEAST_WIDTH_PX = 0.01
_Width = Annotated[float, Field(gt=0, le=1000)]
_Slope = Annotated[float, Field(ge=-100, le=100)]


class WidthLaw(Record):
    """The width of events at the entrance surface, in pixels: a straight line in energy, along rows (x) and columns."""

    x_px: _Width
    x_px_per_kev: _Slope
    y_px: _Width
    y_px_per_kev: _Slope

    @classmethod
    def of(cls, sensor: Sensor) -> WidthLaw:
        """The law that the sensor's thickness, bias and temperature predict.

        >>> round(WidthLaw.of(Sensor()).y_px * 15, 1)
        11.8
        """
        width_px = float(diffusion_um(sensor, 0.0)) / sensor.pixel_um
        slope = WIDENING_PER_KEV * width_px
        return cls(x_px=width_px, x_px_per_kev=slope, y_px=width_px, y_px_per_kev=slope)

    @classmethod
    def mean(cls, laws: Sequence[WidthLaw], weights: Sequence[float]) -> WidthLaw:
        """The weighted mean of several laws."""
        return cls(
            **{key: np.average([getattr(law, key) for law in laws], weights=weights) for key in cls.model_fields}
        )

    def at(self, energy_kev: Floats) -> tuple[Floats, Floats]:
        """The widths in x and y."""
        energy_kev = np.minimum(energy_kev, _MAX_WIDENING_KEV)
        x_px, y_px = self.x_px + self.x_px_per_kev * energy_kev, self.y_px + self.y_px_per_kev * energy_kev
        return np.maximum(x_px, _LEAST_WIDTH_PX), np.maximum(y_px, _LEAST_WIDTH_PX)

    def scaled(self, x: float, y: float) -> WidthLaw:
        """The law with its widths multiplied by these factors."""
        return WidthLaw(
            x_px=self.x_px * x,
            x_px_per_kev=self.x_px_per_kev * x,
            y_px=self.y_px * y,
            y_px_per_kev=self.y_px_per_kev * y,
        )


def diffusion_um(sensor: Sensor, depth_um: Floats | float) -> Floats:
    """The spread of charge set free at a depth: sigma^2 = -A ln(1 - b z), z from the pixel side (Holland 2003)."""
    a = BOLTZMANN_V_PER_K * sensor.temperature_k * sensor.thickness_um**2 / sensor.depletion_v
    b = 2 * sensor.depletion_v / ((sensor.bias_v + sensor.depletion_v) * sensor.thickness_um)
    return np.sqrt(-a * np.log1p(-b * np.clip(sensor.thickness_um - depth_um, 0, sensor.thickness_um)))


@dataclass(frozen=True)
class Response:
    """A sensor and its readout."""

    sensor: Sensor
    widths: WidthLaw
    noise_e: float = defaults.NOISE_E
    width_scatter: float = 0.0
    """The relative spread of the width from one event to the next, beyond what depth and energy explain."""
    pair_energy_ev: float = PAIR_ENERGY_EV
    fano_factor: float = FANO_FACTOR

    @classmethod
    def of(cls, sensor: Sensor, noise_e: float = defaults.NOISE_E) -> Response:
        """The response that the sensor's dimensions predict."""
        return cls(sensor, WidthLaw.of(sensor), noise_e)

    def wider(self, factor: float) -> Response:
        """The response with all widths multiplied by a factor."""
        return replace(self, widths=self.widths.scaled(factor, factor))

    def draw(
        self, deposits: Deposits, images: Pixels, image: Ints, origin_px: Floats, rng: np.random.Generator
    ) -> None:
        """Add the electrons of each event to `images[image[event]]`, with its x = y = 0 at `origin_px[event]`.

        Pixel i covers i - 0.5 to i + 0.5. Electrons that land outside their image are lost. No noise is added.
        """
        event = deposits.event_id
        scatter = np.exp(self.width_scatter * rng.standard_normal(deposits.n_events))
        surface_x, surface_y = self.widths.at(deposits.event_edep_kev)
        relative = scatter[event] * diffusion_um(self.sensor, deposits.z_um) / diffusion_um(self.sensor, 0.0)
        mean = deposits.edep_kev * 1000 / self.pair_energy_ev
        # Rounding at random keeps the mean of the smallest deposits.
        electrons = np.floor(rng.normal(mean, np.sqrt(self.fano_factor * mean)) + rng.random(len(mean)))
        clouds = np.column_stack(
            [
                deposits.x_um / self.sensor.pixel_um + origin_px[event, 0],
                deposits.y_um / self.sensor.pixel_um + origin_px[event, 1],
                surface_x[event] * relative,
                surface_y[event] * relative,
            ]
        )
        _diffuse(images, image[event], electrons.astype(np.int64), clouds, _normal_table(), rng.integers(2**63))

    def clusters(self, deposits: Deposits, seed: int = 0, companions: Deposits | None = None) -> tuple[Clusters, Ints]:
        """Draw each event alone, with noise, and search it as a frame is searched.

        Returns the clusters in electrons, and each one's event. An event may give none, or several.
        With as many `companions`, each event gets one, anywhere within COMPANION_REACH_PX of it in x and y.
        """
        widest = max(float(width[0]) for width in self.widths.at(np.array([_MAX_WIDENING_KEV])))
        side = STAMP_PX + 2 * math.ceil(3 * widest)
        parts, events = [], [np.empty(0, np.int64)]
        for first in range(0, deposits.n_events, _EVENTS_PER_BATCH):
            batch, rng = _events(deposits, first, first + _EVENTS_PER_BATCH), generator(seed, first)
            tiles = rng.standard_normal((batch.n_events, side, side), np.float32) * np.float32(self.noise_e)
            centres = (side - 1) / 2 + rng.random((batch.n_events, 2)) - 0.5
            self.draw(batch, tiles, np.arange(batch.n_events), centres - self.brightest_px(batch), rng)
            if companions:
                batch = _events(companions, first, first + _EVENTS_PER_BATCH)
                centres += rng.uniform(-COMPANION_REACH_PX, COMPANION_REACH_PX, centres.shape)
                self.draw(batch, tiles, np.arange(batch.n_events), centres - self.brightest_px(batch), rng)
            found, tile = clusters_in_tiles(tiles, self.noise_e)
            parts.append(found)
            events.append(first + tile)
        return Clusters.join(parts), np.concatenate(events)

    def brightest_px(self, deposits: Deposits) -> Floats:
        """The x and y of each event's largest deposit."""
        starts = np.searchsorted(deposits.event_id, np.arange(deposits.n_events))
        is_largest = deposits.edep_kev == np.maximum.reduceat(deposits.edep_kev, starts)[deposits.event_id]
        rows = np.maximum.reduceat(np.arange(len(is_largest)) * is_largest, starts)
        return np.column_stack([deposits.x_um[rows], deposits.y_um[rows]]) / self.sensor.pixel_um


def _events(deposits: Deposits, first: int, end: int) -> Deposits:
    rows = slice(*np.searchsorted(deposits.event_id, [first, end]))
    columns = (deposits.x_um, deposits.y_um, deposits.z_um, deposits.edep_kev)
    x_um, y_um, z_um, edep_kev = (column[rows] for column in columns)
    return Deposits(deposits.event_id[rows] - first, x_um, y_um, z_um, edep_kev, deposits.n_primaries)


@cache
def _normal_table() -> Pixels:
    """65,536 equally likely values of a unit normal, so that 16 random bits make one step of diffusion."""
    return special.ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


@kernel()
def _diffuse(images: Pixels, image: Ints, electrons: Ints, clouds: Floats, normal: Pixels, seed: int) -> None:
    height, width = images.shape[1:]
    state, low_bits = np.uint64(seed), np.uint64(0xFFFF)
    for n in range(len(electrons)):
        target, (x, y, sigma_x, sigma_y) = images[image[n]], clouds[n]
        for _ in range(electrons[n]):
            state += np.uint64(0x9E3779B97F4A7C15)  # SplitMix64 (Steele, Lea and Flood 2014)
            bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            column = x + 0.5 + sigma_x * normal[bits >> np.uint64(48)]
            row = y + 0.5 + sigma_y * normal[(bits >> np.uint64(32)) & low_bits]
            if 0 <= column < width and 0 <= row < height:
                target[np.uint32(row), np.uint32(column)] += np.float32(1)
