"""Finding a spectrum's energy scale, or its drift, from the pattern of its peaks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lowcount.core.arrays import Bools, Floats
from lowcount.gamma.fitting.catalogue import Catalogue
from lowcount.gamma.fitting.identification import Evidence, Proposal, propose
from lowcount.gamma.fitting.shape import SCALE, WIDTH, Shape, scale_basis
from lowcount.gamma.response.surroundings import ANNIHILATION, BACKGROUND_SOURCES

CERTAIN = 0.3
"""The share of false alarms that marks, in a catalogue, a nuclide that a standard holds."""

_PLACED_TO = (4e-4, 0.35)
"""How closely peaks fix a gain (relative) and an offset (keV), which sets the cost of searching more widely."""
_CHANCE_SCORE = 2.0
"""Any scale lets some sources score a little by chance."""
_MOST_FOR_X_RAYS = 8.0
"""Under an offset, one element's K lines pass for its neighbour's, so they speak for a scale as one line does."""
_DECISIVE = 100.0
_TRIALS = 14
_BENDS = 5
_ANCHOR_PEAKS = 9


class Drift(NamedTuple):
    """One way in which a scale may be off: how often, and by how much in relative gain and in keV."""

    chance: float
    gain: float
    offset_kev: float


CALIBRATED = (Drift(0.88, 0.0018, 0.4), Drift(0.11, 0.015, 2.0))
FROM_FILE = (Drift(0.5, 0.001, 0.6), Drift(0.35, 0.015, 4.0))
"""What is left of the chance goes to a scale that could be anything."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """An energy scale, and the sources that speak for it."""

    shape: Shape
    score: float
    """Twice the log odds of this scale, against peaks that match nothing."""
    proposals: Sequence[Proposal]
    margin: float = np.inf
    """How far it leads the best scale that is quite another."""


def align(evidence: Evidence, shape: Shape, catalogue: Catalogue, drifts: Sequence[Drift], anything: bool) -> Alignment:
    """The best scale for the peaks that were found on the scale of `shape`; with `anything`, however far from it."""
    if drifts == CALIBRATED:  # a standard with few lines leaves the scale itself in doubt
        offset_kev, slope_kev = np.sqrt(shape.covariance.diagonal()[:2])
        doubt = slope_kev / shape.parameters[1]
        drifts = [Drift(one.chance, max(one.gain, doubt), max(one.offset_kev, offset_kev)) for one in drifts]
    gain, offset = _hypotheses(evidence, shape, catalogue, anything)
    if anything and (kept := _on_certain_line(evidence, catalogue, gain, offset)).any():
        kept[0] |= bool(drifts)
        gain, offset = gain[kept], offset[kept]
    cost = _cost(gain, offset, drifts, _strangeness(gain, offset, evidence, shape) if anything else None)
    rough = _rough_scores(evidence, catalogue, gain, offset) - cost
    if anything:  # among so many scales, rare nuclides would fit some wrong one by chance
        catalogue = replace(catalogue, alpha=catalogue.alpha * np.where(_likely(catalogue, 0.9), 1.0, 1e-7))
    span = (
        evidence.energy_kev[evidence.brightest(_ANCHOR_PEAKS)]
        if len(evidence.brightest(1))
        else evidence.grid_kev[[0, -1]]
    )
    tried: list[Alignment] = []
    needed = min((0.5 if anything else 0.35) * rough.max(), rough.max() - 15)
    while len(tried) < _TRIALS and rough.max() >= needed:
        index = int(np.argmax(rough)) if tried or not drifts else 0  # the expected scale always has its turn
        trial = _refined(evidence, shape, catalogue, gain[index], offset[index], drifts)
        tried.append(replace(trial, score=trial.score - cost[index]))
        if trial.score > _DECISIVE and rough[index] > 0.85 * rough.max() and not anything:
            break
        for placed in gain[index] * span + offset[index], trial.shape.energy_kev(shape.channel(span)):
            apart = np.abs(np.outer(gain, span) + offset[:, None] - placed)
            rough[(apart < (2.0 if anything else 0.8) * gain[index] * shape.sigma_kev(span)).all(axis=1)] = -np.inf
    best = max(tried, key=lambda trial: trial.score)
    others = [trial.score for trial in tried if abs(trial.shape.edges_kev[-1] / best.shape.edges_kev[-1] - 1) > 0.01]
    return replace(best, margin=best.score - max(others, default=-np.inf))


def _hypotheses(evidence: Evidence, shape: Shape, catalogue: Catalogue, anything: bool) -> tuple[Floats, Floats]:
    """Gains and offsets that put one or two of the clearest peaks on the main lines of likely sources."""
    clear = evidence.brightest(_ANCHOR_PEAKS)
    peaks = evidence.energy_kev[clear]
    strong = (catalogue.per_decay[:, :3] > 0.2 * catalogue.per_decay[:, :1]) & (catalogue.energy_kev[:, :3] > 45)
    lines = catalogue.energy_kev[:, :3][strong & _likely(catalogue, 0.2)[:, None]]
    anchors = np.sort(catalogue.energy_kev[:, :3][strong & _likely(catalogue)[:, None]])
    zero_kev = shape.edges_kev[0] if anything else 0.0
    single = (lines[:, None] / np.maximum(peaks[:5] - zero_kev, 1e-9)).ravel()
    gains, offsets = [np.ones(1), single], [np.zeros(1), -zero_kev * single]
    if not anything and shape.covariance[0, 0] > 1:  # turn about the energy at which the calibration is surest
        pivot_kev = shape.edges_kev[0] - shape.parameters[1] * shape.covariance[0, 1] / shape.covariance[1, 1]
        line, peak = np.nonzero(np.abs(lines[:, None] - peaks[:3]) < 15)
        gains.append((pivot_kev - lines[line]) / (pivot_kev - peaks[peak]))
        offsets.append(lines[line] - gains[-1] * peaks[peak])
    low, high = (anchors[index] for index in np.triu_indices(len(anchors), 1))
    for first, second in combinations(np.sort(peaks), 2):
        if second - zero_kev > 1.1 * (first - zero_kev):
            gain = (high - low) / (second - first)
            offset = low - gain * first
            near = np.abs(offset + gain * zero_kev) < (0.03 * gain * shape.edges_kev[-1] if anything else 12.0)
            gains.append(gain[near])
            offsets.append(offset[near])
    gain, offset = np.concatenate(gains), np.concatenate(offsets)
    possible = _strangeness(gain, offset, evidence, shape) < 25 if anything else np.abs(gain - 1) < 0.05
    possible[0] = True
    return gain[possible], offset[possible]


def _on_certain_line(evidence: Evidence, catalogue: Catalogue, gain: Floats, offset: Floats) -> Bools:
    """The scales that put one of the two brightest peaks on a strong line of a nuclide that is certain to be there."""
    strong = (catalogue.per_decay > 0.1 * catalogue.per_decay[:, :1]) & (catalogue.alpha[:, None] >= CERTAIN)
    placed = np.outer(gain, evidence.energy_kev[evidence.brightest(2)]) + offset[:, None]
    return np.any(np.abs(placed[..., None] / catalogue.energy_kev[strong] - 1) < 0.01, axis=(1, 2))


def _likely(catalogue: Catalogue, times_usual: float = 1.9) -> Bools:
    """The nuclides that are most often present, without those that only show in the crowd of X-rays."""
    is_nuclide = ~np.isin(catalogue.names, [name for name in BACKGROUND_SOURCES if name != ANNIHILATION])
    telling = (catalogue.energy_kev[:, 0] > 100) | (catalogue.alpha > 10 * np.median(catalogue.alpha))
    return is_nuclide & telling & (catalogue.alpha > times_usual * np.median(catalogue.alpha))


def _strangeness(gain: Floats, offset: Floats, evidence: Evidence, shape: Shape) -> Floats:
    """The chi-square of a scale's range, offset and peak width against those of usual germanium spectra."""
    brightest = evidence.energy_kev[evidence.brightest(_ANCHOR_PEAKS)]
    middle = np.array(np.median(brightest if len(brightest) else evidence.grid_kev))
    top, zero = (np.abs(gain * edge + offset) for edge in shape.edges_kev[[-1, 0]])
    width = gain * float(shape.fwhm_kev(middle)) / np.sqrt(0.9 + 2.2e-3 * np.abs(gain * middle + offset))
    return (np.log(top / 2200) / 0.55) ** 2 + (np.log(width / 1.1) / 0.35) ** 2 + 6 * np.log1p(zero / (0.003 * top))


def _cost(gain: Floats, offset: Floats, drifts: Sequence[Drift], strangeness: Floats | None) -> Floats:
    """Minus twice the log of the chance that the scale is within `_PLACED_TO` of each hypothesis."""
    chance = np.full(len(gain), 1e-300)
    for drift in drifts:
        share = _PLACED_TO[0] / drift.gain * min(_PLACED_TO[1] / drift.offset_kev, 1.0)
        chance += (
            drift.chance * share * np.exp(-0.5 * (((gain - 1) / drift.gain) ** 2 + (offset / drift.offset_kev) ** 2))
        )
    if strangeness is not None:
        chance += (1 - sum(drift.chance for drift in drifts)) * 0.1 * _PLACED_TO[0] * np.exp(-strangeness / 2)
    return -2 * np.log(chance)


def _rough_scores(evidence: Evidence, catalogue: Catalogue, gain: Floats, offset: Floats) -> Floats:
    """A quick stand-in for the full score: sources count by their lines that fall on peaks, up to the first miss."""
    grid = np.linspace(evidence.grid_kev[0], evidence.grid_kev[-1], 20_000)
    worth = np.zeros(len(grid) + 2, dtype=np.float32)
    clear = evidence.clear
    energy, area = evidence.energy_kev[clear], evidence.area[clear]
    reach = 1.2 * np.interp(energy, evidence.grid_kev, evidence.width_kev)
    for peak in np.argsort(area):  # a match is worth more on a peak that few of its neighbours outgrow
        equals = np.sum((area >= area[peak] / 2) & (np.abs(energy - energy[peak]) < 0.1 * (grid[-1] - grid[0])))
        span = np.searchsorted(grid, [energy[peak] - reach[peak], energy[peak] + reach[peak]]) + 1
        worth[span[0] : span[1]] = 2 * np.log(0.1 * (grid[-1] - grid[0]) / (reach[peak] * equals)) + 4
    for bonus, peak in zip((10.0, 6.0, 4.0), evidence.brightest(3), strict=False):
        near = np.abs(grid - evidence.energy_kev[peak]) < 1.2 * np.interp(grid, evidence.grid_kev, evidence.width_kev)
        worth[1:-1][near] += bonus
    rows = _likely(catalogue, 0.2) if len(gain) < 1500 else _likely(catalogue)
    lines = np.where(catalogue.per_decay > 0, catalogue.energy_kev, -1e6)[rows, :6].astype(np.float32)
    needed = 0.7 * catalogue.chi_square[rows]
    step = grid[1] - grid[0]
    slope, start = (1 / (gain * step)).astype(np.float32), ((-offset / gain - grid[0]) / step + 1.5).astype(np.float32)
    trial, source = np.nonzero(np.ones((len(gain), len(lines)), dtype=bool))
    totals = np.zeros((len(gain), len(lines)), dtype=np.float32)
    for line in lines.T:
        found = worth[np.clip(line[source] * slope[trial] + start[trial], 0, len(grid) + 1).astype(np.int32)]
        trial, source = trial[found > 0], source[found > 0]
        totals[trial, source] += found[found > 0]
    best = -np.sort(-np.maximum(totals - needed, 0), axis=1)[:, :6]
    return best @ (0.75 ** np.arange(best.shape[1]))  # sources may claim the same peaks, so later ones count less


def _refined(
    evidence: Evidence, shape: Shape, catalogue: Catalogue, gain: float, offset: float, drifts: Sequence[Drift]
) -> Alignment:
    """Identify on a trial scale, bend the scale through the matches, and repeat until it stays."""
    parameters = shape.parameters.copy()
    parameters[SCALE] *= gain
    parameters[0] += offset
    parameters[WIDTH] += np.log(gain) * np.array([2, 1, 0])
    moved = shape.changed(parameters)
    trusted = bool(drifts) and drifts[0].chance == CALIBRATED[0].chance and abs(gain - 1) < 0.05
    covariance = (shape if trusted else Shape.typical(moved.edges_kev)).covariance[SCALE, SCALE].copy()
    covariance[1, 1] += (0.001 * parameters[1]) ** 2
    channel, grid_channel = shape.channel(evidence.energy_kev), shape.channel(evidence.grid_kev)
    basis = scale_basis((channel + 0.5) / shape.channels)
    slack = 0.5
    for _ in range(_BENDS):
        width = gain * np.interp(evidence.energy_kev, evidence.grid_kev, evidence.width_kev)
        on_scale = replace(
            evidence,
            grid_kev=moved.energy_kev(grid_channel),
            width_kev=gain * evidence.width_kev,
            energy_kev=moved.energy_kev(channel),
            position_kev=np.hypot(gain * evidence.position_kev, slack * width),
        )
        proposals, _ = propose(on_scale, catalogue)
        if not proposals or not len(channel):  # faint lines can propose a source that has no peak
            break
        peak = np.concatenate([proposal.peaks for proposal in proposals])
        error = np.concatenate([proposal.lines_kev for proposal in proposals]) - basis[peak] @ parameters[SCALE]
        variance = (gain * evidence.position_kev[peak]) ** 2 + (0.05 * width[peak]) ** 2
        step, weight = np.zeros(len(covariance)), 1 / (variance + (0.3 * width[peak]) ** 2)
        for _ in range(4):  # least squares that a wrong match cannot pull
            normal = np.linalg.inv(covariance) + (basis[peak].T * weight) @ basis[peak]
            step = np.linalg.solve(normal, basis[peak].T @ (weight * error))
            weight = 1 / (variance + (error - basis[peak] @ step) ** 2 / 3)
        moved = shape.changed(parameters + np.pad(step, (0, len(parameters) - len(step))))
        if np.abs(moved.energy_kev(channel) - on_scale.energy_kev).max() < 0.3 * width.min():
            break
    # Only clear peaks speak for a scale, and the brightest most: it is the least likely to be no nuclide's.
    clear, brightest = evidence.clear, evidence.brightest(1)
    proposals = [proposal for proposal in proposals if clear[proposal.peaks].any()]
    worth = [min(one.score, _MOST_FOR_X_RAYS) if one.name.endswith("X-rays") else one.score for one in proposals]
    score = sum(max(each - _CHANCE_SCORE, 0) for each in worth)
    explains_brightest = any(np.isin(brightest, proposal.peaks).any() and proposal.score > 5 for proposal in proposals)
    return Alignment(moved, score + _CHANCE_SCORE * explains_brightest, proposals)
