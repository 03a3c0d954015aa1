"""Energy scales as the formats state them, turned into polynomials."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.polynomial import Polynomial

from lowcount.core.arrays import Floats

KEV_PER_UNIT = {"ev": 1e-3, "kev": 1.0, "mev": 1e3}
NONLINEARITY_FLAG = "The file's corrections for non-linearity are not part of the energy scale as read."


def in_kev(coefficients: Sequence[float], unit: str) -> list[float]:
    """The polynomial in keV. A missing unit means keV; any other than an energy's leaves no scale."""
    factor = KEV_PER_UNIT.get(unit.strip().lower() or "kev")
    return [] if factor is None else [factor * value for value in coefficients]


def energy_unit_in(label: str) -> str:
    """The unit that a label such as "Energy (keV)" names, in lower case, or an empty text."""
    unit = re.search(r"(?<![a-z])[km]?ev(?![a-z])", label.lower())
    return unit[0] if unit else ""


def shifted(coefficients: Sequence[float], channels: float) -> list[float]:
    """The polynomial q with q(i) = p(i + channels), by the binomial theorem.

    >>> shifted([0.0, 2.0, 4.0], 0.5)
    [2.0, 6.0, 4.0]
    """
    terms = coefficients[:16]
    if not channels:
        return list(terms)
    return [
        sum(value * math.comb(n, k) * channels ** (n - k) for n, value in enumerate(terms) if n >= k)
        for k in range(len(terms))
    ]


def from_full_range_fraction(coefficients: Sequence[float], channels: int) -> list[float]:
    """GADRAS states its polynomial in channel / channels. Its fifth term is not a power, and is left out."""
    return [value / channels**power for power, value in enumerate(coefficients[:4])]


def fitted(channels: Floats, energies: Floats, max_degree: int) -> list[float]:
    """The polynomial of lowest degree that describes the points as well as one of `max_degree` does, or none."""
    max_degree = min(max_degree, len(np.unique(channels)) - 1)
    if max_degree < 1 or not (np.abs([channels, energies]) < 1e12).all() or np.ptp(channels) < 1:
        return []
    fits = [Polynomial.fit(channels, energies, degree, full=True)[0] for degree in range(1, max_degree + 1)]
    scatter = [float(np.std(fit(channels) - energies)) for fit in fits]
    good_enough = 1.05 * scatter[-1] + 1e-9 * float(np.abs(energies).max())
    best = next(fit for fit, left in zip(fits, scatter, strict=True) if left <= good_enough)
    return [float(value) for value in best.convert().coef]
