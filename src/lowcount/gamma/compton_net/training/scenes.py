"""What the default network learns from: mixtures of any library nuclides over a blank, with all that may be amiss.

The peak fit is not run on them. Its result is drawn from the distribution that it has, which is far quicker.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.gamma.compton_net.cells import CELLS, CENTRES_KEV, EDGES_KEV, TRUSTS, Cells, secondary
from lowcount.gamma.compton_net.database import log_uniform
from lowcount.gamma.compton_net.fast import CONTINUUM_FACTORS, WIDTH_FACTORS
from lowcount.gamma.fitting import continua
from lowcount.gamma.fitting.blank import RADON_PROGENY, Blank
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.forward import continuum_in
from lowcount.gamma.response.templates import Templates
from lowcount.nuclear import nuclide, nuclide_names

LINE_SPREAD = 6.0
"""How many times less than its continuum a nuclide's X-ray and annihilation lines are trusted."""

_PEAK_COUNTS = (8.0, 30_000.0)
_LINES, _SOURCES = 6, 5
_NATURAL = ("K-40", "Tl-208", "Ac-228", "Pb-212", *RADON_PROGENY)
_COMMON = {"waste", "calibration"}
_ESTABLISHED_SIGMAS = 3.7
_WIDTHS_KEV = np.diff(EDGES_KEV)
_SCATTERED = 1 + (130 / CENTRES_KEV) ** 2 + (60 / CENTRES_KEV) ** 6
_SMOOTH = np.exp(-((np.log(CENTRES_KEV) - np.linspace(2.5, 8.5, 13)[:, None]) ** 2) / 0.25)
_SMOOTH /= np.linalg.norm(_SMOOTH, axis=0)


class Examples(NamedTuple):
    """The network's inputs, and the truth less the peak fit's result, in units of that fit's counting uncertainty."""

    inputs: NDArray[np.float32]
    truth: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Scenes:
    """A detector's nuclides, each with one count in its main peak. Arrays are by nuclide, and then by cell or line."""

    names: tuple[str, ...]
    continuum: Floats
    secondary_lines: Floats
    peaks: Floats
    line_area: Floats
    line_cell: Ints
    line_share: Floats
    """The share of its cell's counts that lies under a line."""
    chance: Floats
    blank: Floats | None
    """A measured blank's continuum and peaks, by cell."""

    @classmethod
    def of(cls, templates: Templates, shape: Shape, blank: Blank | None = None) -> Scenes:
        """For every library nuclide whose main line is in the cells."""
        names, rows = [], []
        for name in nuclide_names():
            template = templates[name]
            best = np.resize(np.argsort(-template.merit), _LINES) if len(template.merit) else None
            if best is None or not (template.merit[best[0]] > 1e-9 and 25 < template.energy_kev[best[0]] < 3000):
                continue
            area, energy = template.per_decay / template.per_decay[best[0]], template.energy_kev
            unused, cell = (
                secondary(template, best[0]),
                np.clip(np.searchsorted(EDGES_KEV, energy[best]) - 1, 0, CELLS - 1),
            )
            names.append(name)
            rows.append(
                (
                    continuum_in(EDGES_KEV, templates.continuum(name)).clip(0) / template.per_decay[best[0]],
                    *(np.histogram(energy, EDGES_KEV, weights=area * part)[0].clip(0) for part in (unused, ~unused)),
                    area[best] * (np.arange(_LINES) < len(area)) * (template.kind[best] == template.kind[best[0]]),
                    cell,
                    4.5 * shape.sigma_kev(energy[best]) / _WIDTHS_KEV[cell],
                )
            )
        chance = np.array([1.0 + 5 * bool(_COMMON & set(nuclide(name).groups)) for name in names])
        chance *= [1 + 5 * (lines[CENTRES_KEV > 500].sum() > 0.3) for _, lines, *_ in rows]  # positron emitters are few
        measured = None
        if blank:
            lines = np.histogram(blank.energy_kev, EDGES_KEV, weights=blank.rate.clip(0))[0].clip(0)
            measured = np.array([blank.continuum(CENTRES_KEV).clip(1e-12) * _WIDTHS_KEV, lines])
        return cls(tuple(names), *map(np.array, zip(*rows, strict=True)), chance / chance.sum(), measured)  # type: ignore[call-arg]

    def draw(self, number: int, random: np.random.Generator) -> Examples:
        """So many scenes in which the peaks establish the nuclide that is asked for."""
        inputs, truth, established = self._drawn(number + number // 4 + 8, random)
        kept = np.resize(np.flatnonzero(established), number)
        return Examples(inputs[kept], truth[kept].astype(np.float32))

    def _drawn(self, number: int, random: np.random.Generator) -> tuple[NDArray[np.float32], Floats, Bools]:
        """Arrays are scenes by sources by cells. The first source is the one that is asked for."""
        each, by_source = (number, 1), (number, _SOURCES)
        which, area = self._mixtures(number, random)
        # Where the response is well known there is most to gain, and so most to learn.
        trust = log_uniform(random, *TRUSTS, each) ** np.where(random.random(each) < 0.3, 2, 1)
        trust = trust * np.where(random.random(by_source) < 0.3, continua.UNCERTIFIED, 1)
        trust[:, 1:][random.random(by_source)[:, 1:] < 0.05] = continua.UNKNOWN_PEAK_VARIATION
        trust = trust.clip(*TRUSTS)
        detector = log_uniform(random, *CONTINUUM_FACTORS, each) * np.exp(0.2 * _smooth(random, number))
        smooth = self.continuum[which] * detector[:, None]
        lines, peaks = self.secondary_lines[which], self.peaks[which]

        spread = np.minimum(trust[..., None] * _SCATTERED, 0.6)
        shared = (
            0.55 * random.normal(size=each) + 0.8 * _smooth(random, number) + 0.2 * random.normal(size=(number, CELLS))
        )
        true_smooth = smooth * (1 + spread * shared[:, None] + (trust * random.normal(size=by_source))[..., None]).clip(
            0.1
        )
        true_lines = lines * np.exp(np.minimum(LINE_SPREAD * trust, 0.7) * random.normal(size=by_source))[..., None]
        own_total = area[:, :1] * (1 + smooth[:, 0].sum(1, keepdims=True))
        blank = self._blanks(own_total, random)
        under = np.einsum("ns,nsc->nc", area, true_smooth) + blank.true + _strangers(own_total, trust[:, :1], random)
        under = _drifted(under, trust[:, :1], random) * _damage(trust[:, :1], random)

        found, sigma, sigma_at_zero = self._peak_fit(which, area, under + blank.peaks, random)
        significance = (found - 3) / sigma_at_zero
        known = (significance > random.uniform(2, 5, each)) & (found > random.uniform(4, 9, each)) & (area > 0)
        known[:, 0] = True
        counts = random.poisson(under + blank.peaks + np.einsum("ns,nsc->nc", area, true_lines + peaks))
        fitted = np.einsum("ns,nsc->nc", area * known, peaks) + np.einsum(
            "ns,nsc->nc", (area * known)[:, 1:], true_lines[:, 1:]
        )
        fitted += blank.peaks * blank.given
        found = found.clip(1.0)
        own, others = (
            found[:, :1] * (smooth[:, 0] + lines[:, 0]),
            np.einsum("ns,nsc->nc", (found * known)[:, 1:], smooth[:, 1:]),
        )
        variances = ((sigma**2 + (trust * found) ** 2) * known)[:, 1:]
        lowest_kev, top_kev = log_uniform(random, 15, 90, each), random.uniform(1400, 3600, each)
        cells = Cells(
            covered=((EDGES_KEV[:-1] > lowest_kev) & (EDGES_KEV[1:] < top_kev)) * 1.0,
            excess=counts - fitted * (1 + 0.005 * random.normal(size=fitted.shape)) - own - others - blank.stated,
            own=own,
            own_lines=found[:, :1] * lines[:, 0],
            others=others,
            others_sigma=np.sqrt(np.einsum("ns,nsc->nc", variances, smooth[:, 1:] ** 2)),
            blank=blank.stated,
            blank_sigma=blank.sigma,
            unshielded=blank.unshielded,
            peaks=fitted,
            precision=(sigma / found)[:, :1],
            trust=trust[:, :1],
        )
        return cells.stacked(), ((area - found) / sigma)[:, 0], significance[:, 0] > _ESTABLISHED_SIGMAS

    def _mixtures(self, number: int, random: np.random.Generator) -> tuple[Ints, Floats]:
        """The nuclides of each scene, and the counts in their main peaks."""
        which, spare = random.choice(len(self.names), (2, number, _SOURCES), p=self.chance)
        cell = self.line_cell[:, 0]
        # Half of the scenes lean to a high line over lower ones, where the Compton region has most to give.
        leaning = random.random((number, 1)) < 0.5
        higher = cell[spare] > cell[which]
        which = np.where(leaning & (higher == (np.arange(_SOURCES) == 0)), spare, which)
        present = np.arange(_SOURCES) <= random.choice(_SOURCES, (number, 1), p=(0.35, 0.25, 0.2, 0.12, 0.08))
        present[:, 1:] &= which[:, 1:] != which[:, :1]
        present[:, 1:] &= ~leaning | (cell[which[:, 1:]] < 0.7 * cell[which[:, :1]])
        ratio = log_uniform(random, 0.03, 10, which.shape) ** (np.arange(_SOURCES) > 0)
        return which, log_uniform(random, *_PEAK_COUNTS, (number, 1)) * ratio * present

    def _blanks(self, own_total: Floats, random: np.random.Generator) -> _Blanks:
        """The measured blank in half of the scenes, and otherwise the natural nuclides over a scattered continuum."""
        each, natural = own_total.shape, [self.names.index(name) for name in _NATURAL]
        amounts = log_uniform(random, 0.1, 1, (len(own_total), len(natural)))
        smooth, peaks = amounts @ self.continuum[natural], amounts @ self.peaks[natural]
        radon = (amounts * np.isin(_NATURAL, RADON_PROGENY)) @ self.continuum[natural]
        room = continua.unshielded_rate(CENTRES_KEV) * _WIDTHS_KEV
        scattered = room / room.sum() * np.exp(0.5 * _smooth(random, len(own_total)))
        smooth += scattered * smooth.sum(1, keepdims=True) * log_uniform(random, 0.5, 20, each)
        if self.blank is not None:
            real, factor = random.random(each) < 0.5, smooth.sum(1, keepdims=True) / self.blank[0].sum()
            smooth, peaks = (
                np.where(real, factor * self.blank[0], smooth),
                np.where(real, factor * self.blank[1], peaks),
            )
        level = own_total * log_uniform(random, 0.003, 10, each) / smooth.sum(1, keepdims=True)
        level *= np.where(random.random(each) < 0.25, 1e-3, 1.0)
        smooth, given = level * smooth, random.random(each) < 0.85
        varied = continua.BLANK_CONTINUUM_VARIATION * (
            0.55 * random.normal(size=each) + 0.8 * _smooth(random, len(level))
        )
        true = smooth * np.exp(varied * np.minimum(1 + (100 / CENTRES_KEV) ** 2, 5))
        true += level * radon * (np.exp(0.6 * random.normal(size=each)) - 1)
        sigma = np.sqrt(smooth * log_uniform(random, 1e-4, 2, each)) * given
        stated = (smooth * given + sigma * random.normal(size=smooth.shape)).clip(0)
        unshielded = room / room.sum() * smooth.sum(1, keepdims=True) * log_uniform(random, 1, 300, each) * ~given
        return _Blanks(true.clip(0), level * peaks, given, stated, sigma, unshielded)

    def _peak_fit(self, which: Ints, area: Floats, under: Floats, random: np.random.Generator) -> tuple[Floats, ...]:
        """The area that a fit of each source's best lines finds, its uncertainty, and that of an absent source."""
        share = self.line_share[which] * log_uniform(random, *WIDTH_FACTORS, (len(which), 1, 1))
        background = under[np.arange(len(which))[:, None, None], self.line_cell[which]] * share + 0.05
        strength = self.line_area[which]
        weight = strength / (area[..., None] * strength + background)
        weight /= np.sum(weight * strength, axis=2, keepdims=True)
        per_count, at_zero = np.sum(weight**2 * strength, axis=2), np.sum(weight**2 * background, axis=2)
        found = random.poisson(area / per_count) * per_count + np.sqrt(at_zero) * random.normal(size=area.shape)
        return found, np.sqrt(found.clip(0) * per_count + at_zero), np.sqrt(at_zero)


class _Blanks(NamedTuple):
    true: Floats
    peaks: Floats
    given: Bools
    stated: Floats
    sigma: Floats
    unshielded: Floats


def _smooth(random: np.random.Generator, number: int) -> Floats:
    """Curves of unit variance that change over about a factor of two in energy."""
    return random.normal(size=(number, len(_SMOOTH))) @ _SMOOTH


def _amiss(trust: Floats, random: np.random.Generator, most: float) -> Bools:
    """The scenes that have some fault. Those with an almost exact response are simulations, which have few."""
    return random.random(trust.shape) < most * np.minimum(trust / 0.02, 1)


def _strangers(own_total: Floats, trust: Floats, random: np.random.Generator) -> Floats:
    """Counts with no gamma peak to give them away: bremsstrahlung, and fluorescence of the shield."""
    shape = np.exp(-CENTRES_KEV / log_uniform(random, 40, 600, trust.shape) - (40 / CENTRES_KEV) ** 2) * _WIDTHS_KEV
    size = own_total * log_uniform(random, 0.01, 3, trust.shape) * _amiss(trust, random, 0.12)
    lines = (random.random(shape.shape) < 0.08) * (CENTRES_KEV < 100) * log_uniform(random, 0.02, 0.5, shape.shape)
    return size * shape / shape.sum(1, keepdims=True) + own_total * np.minimum(trust, 0.1) * lines


def _drifted(counts: Floats, trust: Floats, random: np.random.Generator) -> Floats:
    """With what the alignment leaves of a gain drift; much of it, where the peaks are too few to show it."""
    gain = np.where(_amiss(trust, random, 0.1), 0.005, 0.0005) * random.normal(size=trust.shape)
    density = counts / _WIDTHS_KEV
    crossing = gain * EDGES_KEV[1:-1] * np.where(gain > 0, density[:, :-1], density[:, 1:])
    return (counts - np.diff(np.pad(crossing, ((0, 0), (1, 1))))).clip(0)


def _damage(trust: Floats, random: np.random.Generator) -> Floats:
    """A factor on a run of cells, as from a faulty converter or a burst of noise."""
    distance = np.abs(np.arange(CELLS) - random.uniform(0, 0.7 * CELLS, trust.shape))
    hit = (distance < log_uniform(random, 1, 15, trust.shape)) & (random.random(trust.shape) < 0.04)
    return np.where(hit, log_uniform(random, 0.2, 8, trust.shape), 1.0)
