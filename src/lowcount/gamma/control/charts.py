"""Shewhart charts: each count against the limits that the good counts before it have set."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

import numpy as np
from scipy import special

from lowcount.gamma.control.history import Entry, Kind, Period, Quantity, Reading
from lowcount.nuclear import mean_activity_factor

Status: TypeAlias = Literal["baseline", "in control", "warning", "out of control"]
"""`baseline` is the first count of a period, which has nothing to be compared with."""
STATUSES: tuple[Status, ...] = ("baseline", "in control", "warning", "out of control")

BASELINE_COUNTS = 20
"""The limits are fixed once so many counts have set them, so that they follow no slow drift."""
_MISHAP_SIGMAS = 6.0
"""A count this far out, as of a forgotten source, is no part of the detector's scatter and no sign of a trend."""
WARNING_SIGMAS, ACTION_SIGMAS = 2.0, 3.0
USUAL_SCATTER: dict[Quantity, tuple[float, float]] = {
    "centroid": (0.05, 0.00015),
    "width": (0.0, 0.02),
    "efficiency": (0.0, 0.01),
    "background": (0.0, 0.04),
    "contamination": (0.0, 0.04),
}
"""What a sound detector is assumed to change by from day to day: so much of the unit, plus a share of the value."""
_USUAL_WEIGHT = 6
"""The assumed scatter weighs as much as this many counts of the detector's own."""
UNITS: dict[Quantity, str] = dict.fromkeys(USUAL_SCATTER, "1/s") | {"centroid": "keV", "width": "keV"}


@dataclass(frozen=True)
class Point:
    """One reading on its chart. An efficiency is the net rate, decayed to the start of its period."""

    quantity: Quantity
    line: str | None
    unit: str
    value: float
    uncertainty: float
    centre: float | None
    sigma: float | None
    """How far it would stray by chance: by counting, from day to day, and by the error of the centre."""
    lower: float | None
    upper: float | None
    status: Status

    @property
    def name(self) -> str:
        return f"{self.quantity}, {self.line}" if self.line else self.quantity

    @property
    def sigmas(self) -> float:
        """How far it is from the centre. Less contamination than usual is no deviation."""
        return _sigmas(self.quantity, self.value, self.centre, self.sigma)


@dataclass(frozen=True)
class Judged:
    """One count of the history, and its verdict."""

    source: str
    kind: Kind
    period: int
    """From one, among those of its kind."""
    start: datetime
    live_s: float
    status: Status
    baseline_counts: int
    """How many counts its limits rest on."""
    points: tuple[Point, ...]
    lost: tuple[str, ...]
    fingerprint: str


def judge(period: Period, number: int) -> list[Judged]:
    """Each count is out of control past 3 sigma, or past 2 sigma on the same side as one of the two before it."""
    baseline: dict[tuple[Quantity, str | None], list[Reading]] = {}
    judged: list[Judged] = []
    good = 0
    for entry in period.entries:
        readings = [_decayed(reading, entry, period) for reading in entry.readings]
        recent = [point for earlier in judged[-2:] for point in earlier.points]
        points = tuple(_point(one, baseline.get((one.quantity, one.line), []), recent) for one in readings)
        status = "out of control" if entry.lost else max((point.status for point in points), key=STATUSES.index)
        labels = entry.source, period.kind, number, entry.start, entry.live_s
        judged.append(Judged(*labels, status, good, points, entry.lost, entry.fingerprint))
        # Were all excursions left out, limits that began too narrow would stay so.
        if good < BASELINE_COUNTS and not entry.lost and all(abs(point.sigmas) < _MISHAP_SIGMAS for point in points):
            good += 1
            for one in readings:
                baseline.setdefault((one.quantity, one.line), []).append(one)
    return judged


def _decayed(reading: Reading, entry: Entry, period: Period) -> Reading:
    if reading.quantity != "efficiency":
        return reading
    half_life_s = next((line.half_life_s for line in period.lines if line.name == reading.line), 1e30)
    elapsed_s = min((entry.start - period.entries[0].start).total_seconds(), 50 * half_life_s)
    left = mean_activity_factor(half_life_s, elapsed_s, entry.real_s)
    return reading.model_copy(update={"value": reading.value / left, "uncertainty": reading.uncertainty / left})


def _point(reading: Reading, baseline: Sequence[Reading], recent: Sequence[Point]) -> Point:
    quantity = reading.quantity
    own = quantity, reading.line, UNITS[quantity], reading.value, reading.uncertainty
    if not baseline:
        return Point(*own, None, None, None, None, "baseline")
    centre, variance = _prediction(baseline)
    total = variance + reading.uncertainty**2
    # The scatter is known from few counts, so Student's t sets the limits, with Welch and Satterthwaite's freedom.
    freedom = min((_USUAL_WEIGHT + len(baseline) - 1) * (total / variance) ** 2, 1e6)
    sigma = math.sqrt(total) * float(special.stdtrit(freedom, special.ndtr(ACTION_SIGMAS))) / ACTION_SIGMAS
    sigmas = _sigmas(quantity, reading.value, centre, sigma)
    before = [p.sigmas for p in recent if (p.quantity, p.line) == (quantity, reading.line)]
    again = any(WARNING_SIGMAS < math.copysign(1, sigmas) * earlier < _MISHAP_SIGMAS for earlier in before)
    status: Status = "in control"
    if abs(sigmas) > WARNING_SIGMAS:
        status = "out of control" if again or abs(sigmas) > ACTION_SIGMAS else "warning"
    lower = None if quantity == "contamination" else centre - ACTION_SIGMAS * sigma
    return Point(*own, centre, sigma, lower, centre + ACTION_SIGMAS * sigma, status)


def _prediction(baseline: Sequence[Reading]) -> tuple[float, float]:
    """The centre, and the variance of another day's true value about it (DerSimonian and Laird's, with a prior)."""
    values, counting = np.array([(one.value, one.uncertainty**2) for one in baseline]).T
    fixed, share = USUAL_SCATTER[baseline[0].quantity]
    usual, freedom = (fixed + share * abs(values.mean())) ** 2, len(values) - 1
    weights, own = 1 / (counting + usual), 0.0
    if freedom:
        chi_square = weights @ (values - np.average(values, weights=weights)) ** 2
        own = max(usual + (chi_square - freedom) / (weights.sum() - weights @ weights / weights.sum()), 0.0)
    daily = (_USUAL_WEIGHT * usual + freedom * own) / (_USUAL_WEIGHT + freedom)
    weights = 1 / (counting + daily)
    return float(np.average(values, weights=weights)), float(daily + 1 / weights.sum())


def _sigmas(quantity: Quantity, value: float, centre: float | None, sigma: float | None) -> float:
    if centre is None or sigma is None or (quantity == "contamination" and value < centre):
        return 0.0
    return (value - centre) / sigma
