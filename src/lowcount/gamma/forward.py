"""From deposits to channels: the counts that a detector records, on the same peak shapes that the fit uses."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from lowcount.core.arrays import Floats, Ints
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.response.efficiencies import DEPOSIT_EDGES_KEV, Response
from lowcount.gamma.response.templates import DOPPLER_SIGMA_KEV, Templates
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV


def in_channels(shape: Shape, energy_kev: Floats, counts: Floats, broadening_kev: Floats | float = 0.0) -> Floats:
    """The mean counts in each channel from so many deposits of each energy."""
    sigma_kev = np.hypot(shape.sigma_kev(energy_kev), broadening_kev)
    return shape.profiles(shape.edges_kev, energy_kev, sigma_kev).counts @ counts


def recorded(shape: Shape, deposits_kev: Floats, random: np.random.Generator) -> Ints:
    """The counts in each channel from these single deposits."""
    doppler_kev = np.where(np.abs(deposits_kev - ELECTRON_MASS_KEV) < 0.01, DOPPLER_SIGMA_KEV, 0.0)
    pulses_kev = deposits_kev + np.hypot(shape.sigma_kev(deposits_kev), doppler_kev) * shape.draw(deposits_kev, random)
    return np.histogram(pulses_kev, shape.edges_kev)[0]


def continuum_in(edges_kev: Floats, cumulative: Floats) -> Floats:
    """The counts between these edges, of a continuum that is summed up to each of `DEPOSIT_EDGES_KEV`.

    Each of its bins is spread over its own width, about a detector's resolution. As stairs, they would look like peaks.

    >>> continuum_in(np.arange(2.0, 7.0), np.array([0.0, 0, 0, 16, 32, 48])).round(6).tolist()
    [0.0, 2.0, 6.0, 8.0]
    """
    place = edges_kev / DEPOSIT_EDGES_KEV[1]
    return np.diff(ndimage.map_coordinates(cumulative, [place], order=2, prefilter=False, mode="nearest"))


def photon_continuum(response: Response, energy_kev: Floats, peak_counts: Floats) -> Floats:
    """The continuum, summed up to each of `DEPOSIT_EDGES_KEV`, that comes with peaks of these areas."""
    return np.append(0, np.cumsum((peak_counts / response.peak_at(energy_kev)) @ response.continuum_at(energy_kev)))


def expected_counts(templates: Templates, shape: Shape, decays: Mapping[str, float]) -> Floats:
    """The mean counts in each channel from so many decays of each nuclide."""
    counts = np.zeros(shape.channels)
    for name, number in decays.items():
        template = templates[name]
        counts += in_channels(shape, template.energy_kev, number * template.per_decay, template.broadening_kev)
        counts += number * continuum_in(shape.edges_kev, templates.continuum(name))
    return counts


def of_photons(response: Response, shape: Shape, energy_kev: Floats, peak_counts: Floats) -> Floats:
    """The mean counts in each channel from single photons, with peaks of these areas."""
    continuum = continuum_in(shape.edges_kev, photon_continuum(response, energy_kev, peak_counts))
    return in_channels(shape, energy_kev, peak_counts) + continuum


def rebinned(counts: Floats, edges_kev: Floats, new_edges_kev: Floats) -> Floats:
    """The counts between other edges. A channel that an edge cuts is shared by width, so no count is lost or made.

    >>> rebinned(np.array([4.0, 8.0]), np.array([0.0, 2.0, 4.0]), np.array([0.0, 1.0, 3.0, 9.0])).tolist()
    [2.0, 6.0, 4.0]
    """
    return np.diff(np.interp(new_edges_kev, edges_kev, np.append(0, np.cumsum(counts))))
