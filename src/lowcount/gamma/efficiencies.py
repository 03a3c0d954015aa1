"""`efficiency`: what a detector records of single photons and of whole decays, by simulation alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from lowcount.core import defaults
from lowcount.core.arrays import Floats
from lowcount.core.display import Displayed, Table, with_uncertainty
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress
from lowcount.core.provenance import Provenance
from lowcount.gamma.response.templates import Kind, uncalibrated
from lowcount.gamma.setups import Setup, nuclide_list
from lowcount.nuclear import nuclide, table_version
from lowcount.transport.germanium import Pulses, decay_pulses, photon_pulses

USUAL_ENERGIES_KEV = (59.5, 122.1, 344.3, 661.7, 1332.5)
_PEAK_KEV = 0.01
_LINE_KEV = 0.15
"""A line takes in the sums that match it this closely, less the continuum in as wide a band on either side."""


@dataclass(frozen=True)
class PhotonEfficiency:
    """Pulses per photon, with the simulation's statistical uncertainty."""

    energy_kev: float
    peak: float
    peak_uncertainty: float
    total: float
    total_uncertainty: float


@dataclass(frozen=True)
class LineEfficiency:
    """The net counts of a line or a sum peak per decay, coincidence summing included."""

    nuclide: str
    energy_kev: float
    kind: str
    counts_per_decay: float
    uncertainty: float


@dataclass(frozen=True, repr=False)
class Efficiencies(Displayed):
    """What `efficiency` returns."""

    energies: tuple[PhotonEfficiency, ...]
    lines: tuple[LineEfficiency, ...]
    provenance: Provenance

    def tables(self) -> Sequence[Table]:
        def percent(value: float, uncertainty: float) -> str:
            return with_uncertainty(100 * value, 100 * uncertainty)

        photons = [
            (f"{row.energy_kev:g}", percent(row.peak, row.peak_uncertainty), percent(row.total, row.total_uncertainty))
            for row in self.energies
        ]
        lines = [
            (row.nuclide, f"{row.energy_kev:.2f}", row.kind, percent(row.counts_per_decay, row.uncertainty))
            for row in self.lines
        ]
        note = ["Simulated from the drawing alone. The uncertainties are only the simulation's own."]
        tables = [
            Table("Pulses per photon", ("keV", "Peak %", "Total %"), photons, () if lines else note),
            Table("Net counts per decay", ("Nuclide", "keV", "Kind", "%"), lines, note),
        ]
        return [table for table in tables if table.rows] or [Table("These nuclides emit no photons.", (), [])]


def efficiency(
    setup: PathLike | Setup,
    energies_kev: Sequence[float] | Floats | None = None,
    nuclides: str | Iterable[str] | None = None,
    *,
    events: int = defaults.GAMMA_EVENTS,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Efficiencies:
    """Simulate `events` photons of each energy, and as many decays of each nuclide, in a set-up's geometry."""
    path, setup = (None, setup) if isinstance(setup, Setup) else (setup, Setup.load(setup))
    geometry, names = setup.geometry(path), nuclide_list(nuclides)
    energies = np.array((() if names else USUAL_ENERGIES_KEV) if energies_kev is None else energies_kev, float, ndmin=1)
    place, done = (geometry.detector, geometry.sample), 0

    def counted(batches: Iterable[Pulses]) -> Iterator[Pulses]:
        nonlocal done
        for batch in batches:
            done += batch.n_primaries
            if progress:
                progress(done, events * (len(energies) + len(names)))
            yield batch

    peak, total = np.zeros((2, len(energies)))
    if len(energies):
        for batch in counted(photon_pulses(*place, energies, events, geometry.shield, seed, executor)):
            peak[batch.batch_line] += np.sum(batch.edep_kev > batch.emitted_kev - _PEAK_KEV)
            total[batch.batch_line] += len(batch.edep_kev)
    columns = (energies, *_share(peak, events), *_share(total, events))
    photons = [PhotonEfficiency(*map(float, row)) for row in zip(*columns, strict=True)]
    lines = []
    for name in names:
        batches = decay_pulses(*place, nuclide(name).scheme, events, geometry.shield, seed=seed, executor=executor)
        lines += _lines(name, counted(batches), events)
    provenance = Provenance.of([path], {"events": events, "seed": seed}, decay_data=table_version())
    return Efficiencies(tuple(photons), tuple(lines), provenance)


def _share(counts: Floats, events: int) -> tuple[Floats, Floats]:
    return counts / events, np.sqrt(np.maximum(counts, 1) * (1 - counts / events)) / events


def _lines(name: str, batches: Iterable[Pulses], events: int) -> list[LineEfficiency]:
    """The peaks that a typical detector would show of a nuclide, counted in these pulses."""
    template = uncalibrated()[name]
    least = np.where(template.kind == Kind.SUM, 0.001, 0.003) * template.per_decay.max(initial=0)
    shown = (template.per_decay > least) & (template.kind != Kind.ESCAPE)
    energy = template.energy_kev[shown]
    bands = energy[:, None] + _LINE_KEV * np.array([-2, -1, 1, 2])
    below, inside, above = sum(
        (np.diff(np.searchsorted(np.sort(b.edep_kev), bands)) for b in batches), 0 * bands[:, 1:]
    ).T
    # A band that holds another line says nothing of the continuum.
    quiet = np.minimum(below, above)
    continuum = np.where(np.abs(below - above) > 5 * np.sqrt(quiet + 1), 2 * quiet, below + above)
    net, sigma = (inside - continuum) / events, np.sqrt(np.maximum(inside + continuum, 1)) / events
    rows = zip(energy, template.kind[shown], net, sigma, strict=True)
    return [LineEfficiency(name, float(kev), Kind(kind).name.lower(), float(n), float(s)) for kev, kind, n, s in rows]
