"""What a standard's spectrum measures: each certified line's counts against those that a response predicts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Floats, Ints
from lowcount.core.errors import SetupError, UnusableDataError
from lowcount.gamma.fitting.analysis import Analysis
from lowcount.gamma.fitting.rate import pile_up_loss
from lowcount.gamma.response.templates import Kind
from lowcount.gamma.setups import Standard
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.times import chain_from, elapsed_s, lasting_half_life_s
from lowcount.nuclear import Line, mean_activity_factor, mean_activity_factor_uncertainty, nuclide

_LEAST_SIGMAS = 8.0
_MOST_INTERFERENCE = 0.1
_SOLD_ALONE = ("Rn-222", "Ra-223", "Ra-224", "Th-227")
_GROWN_IN_S = 3 * 365.25 * 86400
"""A chain's members with shorter half-lives than this are taken to have grown in."""


class Certified(NamedTuple):
    """One nuclide of a standard during its count."""

    decays: float
    """In the live time."""
    entry: str
    """The certificate's nuclide, which may be a parent."""
    uncertainty: float
    decay_uncertainty: float
    by_line: dict[float, float]
    """Where the certificate gives emission rates: the factor on `decays` that each line's own rate implies."""


def certified(standard: Standard, spectrum: Spectrum) -> dict[str, Certified]:
    """The nuclides of a certificate, with the progeny that a natural one brings."""
    if standard.reference_time and spectrum.start is None:
        mend = "Give it as start_time in the set-up file"
        raise SetupError("it has no start time, so the certificate cannot be decayed to it", mend, spectrum.source)
    elapsed = elapsed_s(standard.reference_time, spectrum.start)
    live_s, percent = spectrum.require_live_s(), standard.uncertainty_percent
    real_s, found = spectrum.real_s or live_s, {}
    for name in standard.nuclides:
        by_line = _activities_by_line(name, standard.emission_per_s[name]) if name in standard.emission_per_s else {}
        bq = standard.activity_bq.get(name) or float(np.mean(list(by_line.values())))
        half_life_s, uncertainty_s = _followed_half_life_s(name, standard.nuclides)
        entry = found[name] = Certified(
            decays=bq * live_s * mean_activity_factor(half_life_s, elapsed, real_s),
            entry=name,
            uncertainty=(percent[name] if isinstance(percent, dict) else percent) / 100,
            decay_uncertainty=mean_activity_factor_uncertainty(half_life_s, uncertainty_s, elapsed, real_s),
            by_line={energy: activity / bq for energy, activity in by_line.items()},
        )
        pending = list(nuclide(name).daughters) if nuclide(name).chain else []
        while pending:
            daughter, share = pending.pop()
            own_s = nuclide(daughter).half_life_s
            if daughter not in standard.nuclides and (own_s < min(half_life_s / 10, _GROWN_IN_S) or name == "Th-232"):
                share /= 1 - own_s / half_life_s  # transient equilibrium
                before = found[daughter].decays if daughter in found else 0.0
                found[daughter] = entry._replace(decays=before + share * entry.decays, by_line={})
                pending += [(next_name, share * next_share) for next_name, next_share in nuclide(daughter).daughters]
    return {name: entry for name, entry in found.items() if 1 < entry.decays < np.inf}


def _followed_half_life_s(name: str, listed: list[str]) -> tuple[float, float]:
    """A chain's member follows its longest-lived ancestor on the certificate, or stands for one that is not listed."""
    ancestors = [other for other in listed if name in chain_from(other)] if nuclide(name).chain else [name]
    head = nuclide(max(ancestors, key=lambda other: nuclide(other).half_life_s))
    return head.half_life_s if head.name in _SOLD_ALONE else lasting_half_life_s(
        head.name
    ), head.half_life_uncertainty_s


def _activities_by_line(name: str, rates: float | dict[float, float]) -> dict[float, float]:
    lines = [line for line in nuclide(name).lines if line.kind == "gamma"]

    def strongest(among: list[Line], what: str) -> Line:
        if not among:
            raise SetupError(f"{name} has no gamma line{what}", "Check emission_per_s against the certificate")
        return max(among, key=lambda line: line.intensity)

    if not isinstance(rates, dict):
        rates = {strongest(lines, "").energy_kev: rates}
    near = {
        kev: strongest([line for line in lines if abs(line.energy_kev - kev) < 1], f" at {kev:g} keV") for kev in rates
    }
    return {line.energy_kev: rates[kev] / line.intensity for kev, line in near.items()}


class Measurement(NamedTuple):
    """One clean line of a standard."""

    nuclide: str
    energy_kev: float
    per_decay: float
    """Its counts per certified decay."""
    counting_uncertainty: float
    certified: Certified

    @property
    def has_own_rate(self) -> bool:
        """Whether the certificate gives this line's photons, so that its intensity per decay does not matter."""
        return any(abs(energy - self.energy_kev) < 0.3 for energy in self.certified.by_line)


@dataclass(frozen=True, eq=False)
class Measured:
    """A standard's spectrum, fitted with no efficiency assumed."""

    analysis: Analysis
    certified: dict[str, Certified]
    geometry: int
    """Which of the set-up's sample geometries it was counted in."""
    lines: list[Measurement]
    missing: list[str]

    @classmethod
    def of(cls, analysis: Analysis, entries: dict[str, Certified], geometry: int) -> Measured:
        fitted, spectrum = analysis.fitted, analysis.survey.spectrum
        kept, _ = pile_up_loss(fitted, spectrum)
        lines = []
        for name in entries.keys() & fitted.model.decays.keys():
            rows = fitted.rows_of(name)
            rows = rows[fitted.model.lines.kind[rows] == Kind.GAMMA]
            energy, (area, sigma) = fitted.linear.energy_kev[rows], fitted.measured_areas(rows)
            clean = (area > _LEAST_SIGMAS * sigma) & fitted.model.covers(energy, 6) & (energy > 25)
            interference = _interference(analysis, rows) / np.maximum(area, 1)
            for index in np.flatnonzero(clean & (interference < _MOST_INTERFERENCE)):
                entry, kev = entries[name], float(energy[index])
                own = [factor for line_kev, factor in entry.by_line.items() if abs(line_kev - kev) < 0.3]
                per_decay = area[index] / kept / (entry.decays * (own[0] if own else 1.0))
                relative = np.hypot(sigma[index] / area[index], 0.3 * interference[index])
                lines.append(Measurement(name, kev, float(per_decay), float(relative), entry))
        if not lines:
            mend = "Check that the file is this standard's, and count it for longer"
            raise UnusableDataError("it shows no clear line of the certificate's nuclides", mend, spectrum.source)
        missing = sorted({entry.entry for entry in entries.values()} - {line.certified.entry for line in lines})
        return cls(analysis, entries, geometry, sorted(lines, key=lambda line: line.energy_kev), missing)


def _interference(analysis: Analysis, rows: Ints) -> Floats:
    """The area of the other peaks that each of these lines cannot be told from."""
    fitted = analysis.fitted
    linear, others = fitted.linear, slice(0, fitted.linear.spans[1].stop)
    apart = (linear.energy_kev[rows, None] - linear.energy_kev[others]) / linear.sigma_kev[rows, None]
    return np.exp(-(apart**2) / 2) @ np.abs(fitted.areas[others]) - np.abs(fitted.areas[rows])
