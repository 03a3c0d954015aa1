"""The default network's input: the Compton region in cells, prompted with what the peaks say that each should hold."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, model_validator

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.core.storage import Record, StoredArray
from lowcount.gamma.fitting import continua
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.forward import rebinned
from lowcount.gamma.response.surroundings import ANNIHILATION, BACKGROUND_SOURCES
from lowcount.gamma.response.templates import Kind, Template, Templates

CELLS = 160
EDGES_KEV = np.linspace(20**0.5, 3300**0.5, CELLS + 1) ** 2
"""3 keV wide at the bottom and 37 keV at the top, so that a small gain drift moves few counts between them."""
CENTRES_KEV = (EDGES_KEV[1:] + EDGES_KEV[:-1]) / 2
TRUSTS = (0.002, 0.6)
"""The range in training of a continuum's relative uncertainty."""

_REPEATABILITY = 0.01
"""How well a measured response is taken to repeat in the same geometry."""
_HINTED_SIGMAS = 2.0


class Cells(NamedTuple):
    """Counts by cell, along the last axis, for one nuclide that is asked for."""

    covered: Floats
    """1 in the cells that the spectrum covers, and 0 in the rest."""
    excess: Floats
    """What was counted, less `own`, `others`, `blank` and `peaks`."""
    own: Floats
    """The nuclide's counts outside its gamma peaks, at the amount that these peaks give."""
    own_lines: Floats
    """The part of `own` that is in X-ray and annihilation lines."""
    others: Floats
    others_sigma: Floats
    blank: Floats
    blank_sigma: Floats
    """From the blank's own counts."""
    unshielded: Floats
    """Without a blank, the most that the background could be."""
    peaks: Floats
    precision: Floats
    """The relative counting uncertainty of the amount that the peaks give."""
    trust: Floats
    """How far `own` may be off, as a fraction."""

    def stacked(self) -> NDArray[np.float32]:
        """Samples by fields by cells."""
        return np.stack(np.broadcast_arrays(*(np.atleast_2d(part * self.covered) for part in self)), 1).astype("f4")


class Continuum(Record):
    """A nuclide's measured counts by cell, outside its gamma peaks, for each count in its main peak."""

    per_peak_count: StoredArray
    covered: StoredArray
    trust: PositiveFloat

    @model_validator(mode="after")
    def _sizes(self) -> Self:
        if not self.per_peak_count.shape == self.covered.shape == (CELLS,):
            raise ValueError(f"a measured continuum has {CELLS} cells")
        return self

    @classmethod
    def of(cls, fitted: Fitted, name: str) -> Continuum:
        """From a long count: what is left without the blank, other nuclides and the nuclide's own gamma peaks."""
        cells = cells_of(fitted, name, cls(per_peak_count=np.zeros(CELLS), covered=np.ones(CELLS), trust=1.0))
        area, estimate = fitted.predicted_areas[fitted.main_row(name)], fitted.rough_estimates[name]
        trust = np.hypot(_REPEATABILITY, estimate.counting_uncertainty / estimate.value)
        return cls(per_peak_count=(cells.excess * cells.covered).clip(0) / area, covered=cells.covered, trust=trust)


def secondary(template: Template, main: int) -> Bools:
    """The X-ray and annihilation lines of a nuclide that is measured by gamma rays. A peak fit makes no use of them."""
    return np.isin(template.kind, (Kind.XRAY, Kind.ANNIHILATION)) & (template.kind[main] == Kind.GAMMA)


def trust_in(templates: Templates, name: str) -> float:
    """How far a nuclide's simulated continuum may be off, as a fraction."""
    return (templates.continuum_uncertainty or 1.0) * (1.0 if name in templates.certified else continua.UNCERTIFIED)


def cells_of(fitted: Fitted, name: str, measured: Continuum | None = None) -> Cells:
    """The input for one nuclide of a peak fit. A `measured` continuum takes the place of the simulated one."""
    model, lines, estimates = fitted.updated, fitted.model.lines, fitted.rough_estimates
    templates, main = model.templates, fitted.main_row(name)

    def in_cells(by_bin: Floats) -> Floats:
        return rebinned(by_bin, model.edges_kev, EDGES_KEV)

    def of_peaks(rows: Ints | slice, areas: Floats) -> Floats:
        chosen = np.zeros(len(fitted.areas))
        chosen[rows] = areas[rows]
        return in_cells(fitted.linear.profiles.counts @ chosen)

    rows = fitted.rows_of(name)
    unused = rows[secondary(templates[name], lines.row[main])[lines.row[rows]]]
    kept = np.ones(len(fitted.areas), dtype=bool)
    kept[unused] = False
    annihilates = ANNIHILATION in model.decays and (lines.kind[unused] == Kind.ANNIHILATION).any()
    if annihilates:  # the fit's free 511 keV line then only holds what the nuclide's own is off by
        kept[fitted.rows_of(ANNIHILATION)] = False
    if measured:  # it holds the shield's X-rays, and whatever else looks like a peak
        kept[fitted.linear.spans[1]] = False
        for source in model.decays.keys() & BACKGROUND_SOURCES:
            kept[fitted.rows_of(source)] = False
    peaks, own_lines = of_peaks(np.flatnonzero(kept), fitted.areas), of_peaks(unused, fitted.predicted_areas)

    own, others, variance, trust = np.zeros(CELLS), np.zeros(CELLS), np.zeros(CELLS), 1.0
    if templates.continuum_uncertainty is not None:
        hinted = [
            source == name or (source not in BACKGROUND_SOURCES and one.value > _HINTED_SIGMAS * one.uncertainty)
            for source, one in estimates.items()
        ]
        columns = continua.per_decay(model, np.array(hinted))
        if not measured:
            others = in_cells(continua.of_unexplained(model.without([ANNIHILATION]) if annihilates else model))
        variance = (continua.UNKNOWN_PEAK_VARIATION * others) ** 2
        for index in np.flatnonzero(hinted):
            source, column = list(estimates)[index], in_cells(columns[:, index])
            one, spread = estimates[source], trust_in(templates, source)
            if source == name:
                own, trust = one.value * column + own_lines, spread
            else:
                others = others + one.value * column
                variance += (one.counting_uncertainty**2 + (spread * one.value) ** 2) * column**2

    covered = (EDGES_KEV[:-1] >= model.edges_kev[0]) & (EDGES_KEV[1:] <= model.edges_kev[-1])
    covered &= in_cells(np.broadcast_to(model.ignored, model.centres_kev.shape) * 1.0) == 0
    if measured:
        own, trust = measured.per_peak_count * fitted.predicted_areas[main], measured.trust
        covered &= measured.covered > 0

    blank, widths_kev = np.zeros(CELLS), np.diff(EDGES_KEV)
    if model.blank:
        blank = in_cells(model.blank_continuum.clip(0))
    return Cells(
        covered=covered * 1.0,
        excess=in_cells(model.bins.counts) - peaks - own - others - blank,
        own=own.clip(0),
        own_lines=np.clip(own_lines, 0, own.clip(0)),
        others=others.clip(0),
        others_sigma=np.sqrt(variance),
        blank=blank,
        blank_sigma=np.sqrt(blank * model.live_s / model.blank.live_s) if model.blank else blank,
        unshielded=continua.unshielded_rate(CENTRES_KEV) * widths_kev * model.live_s * (model.blank is None),
        peaks=peaks.clip(0),
        precision=np.array(estimates[name].counting_uncertainty / estimates[name].value),
        trust=np.array(np.clip(trust, *TRUSTS)),
    )
