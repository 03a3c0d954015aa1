"""Many spectra on many cores. One that fails is reported, and the others go on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from lowcount.core.errors import InputError, UnusableDataError
from lowcount.core.parallel import Parcel, Progress, interpreters, one_blas_thread, ordered_map, workers_of
from lowcount.gamma.assayer import Assayer, Fill
from lowcount.gamma.fills import Fills
from lowcount.gamma.inputs import Overrides
from lowcount.gamma.members import Member
from lowcount.gamma.reporting import Request
from lowcount.gamma.results import Assayed
from lowcount.gamma.spectrum import Spectrum
from lowcount.gamma.views import DRAWN_SPECTRA, view_of
from lowcount.stats.failures import failed_files
from lowcount.stats.result import FailedFile

SPECTRA_PER_PROCESS = 20
"""Fewer than this take less time than a process needs to start."""
_MOST_PER_JOB = 8


Outcome: TypeAlias = Assayed | Exception


class _Count(NamedTuple):
    place: int
    name: str | None
    spectrum: Spectrum
    own_blank: Spectrum | None
    request: Request


class _Job(NamedTuple):
    """All that a worker needs, since it may have none of this machine's files."""

    assayer: Parcel[Assayer]
    fill: Parcel[Fill]
    counts: list[_Count]


@dataclass
class Batch:
    """The members of a run, and what they share."""

    members: Sequence[Member]
    fills: Fills
    request: Request
    overrides: Overrides
    reads_blanks: bool
    """Whether a blank in a spectrum's own file is used."""
    _outcomes: dict[int, Outcome] = field(default_factory=dict)
    _sources: set[str] = field(default_factory=set)

    def run(self, executor: Executor | None, progress: Progress | None) -> tuple[list[Assayed], tuple[FailedFile, ...]]:
        """Each member's results or its failure, in their order. If all fail, the first error is raised."""
        total = len(self.members)
        with interpreters(executor, total // SPECTRA_PER_PROCESS) as pool:
            jobs = self._jobs(max(1, min(_MOST_PER_JOB, total // (4 * workers_of(pool)))) if pool else 1)
            for done in ordered_map(_assay, jobs, pool) if pool else map(_assay, jobs):
                self._outcomes |= done
                if progress:
                    progress(len(self._outcomes), total)
        outcomes = [self._outcomes[place] for place in range(total)]
        assayed = [outcome for outcome in outcomes if isinstance(outcome, Assayed)]
        errors = [
            (m.name, error) for m, error in zip(self.members, outcomes, strict=True) if isinstance(error, Exception)
        ]
        return assayed, failed_files(errors, bool(assayed))

    def _jobs(self, size: int) -> Iterator[_Job]:
        """Files are read as their turn comes. Those of one density go together, and share a response."""
        assayer, waiting = Parcel(self.fills.assayer), []
        for place, member in enumerate(self.members):
            if member.error:
                self._outcomes[place] = member.error
            else:
                waiting.append((self.fills.standing_for(member.details.density_g_cm3) or 0.0, place))
        for density, group in groupby(sorted(waiting), lambda pair: pair[0]):
            places = [place for _, place in group]
            try:
                fill = Parcel(self.fills.at(density or None))
            except InputError as error:
                self._outcomes |= dict.fromkeys(places, error)
                continue
            for first in range(0, len(places), size):
                yield _Job(assayer, fill, [*filter(None, map(self._read, places[first : first + size]))])

    def _read(self, place: int) -> _Count | None:
        name, given, details, _ = self.members[place]
        assert given is not None
        try:
            spectrum = self.overrides.spectrum(given, name)
            own_blank = self.overrides.blank_beside(given) if self.reads_blanks else None
        except Exception as error:
            self._outcomes[place] = error
            return None
        if spectrum.source in self._sources:
            spectrum = replace(spectrum, source=f"{spectrum.source} ({place + 1})")
        self._sources.add(spectrum.source)
        own = {
            key: value for key, value in details._asdict().items() if value is not None and hasattr(self.request, key)
        }
        return _Count(place, details.name, spectrum, own_blank, replace(self.request, **own))


def _assay(job: _Job) -> dict[int, Outcome]:
    outcomes: dict[int, Outcome] = {}
    assayer = job.assayer.content
    with one_blas_thread():
        for place, name, spectrum, own_blank, request in job.counts:
            try:
                report = assayer.report(spectrum, job.fill.content, request, own_blank)
                view = view_of(report) if place < DRAWN_SPECTRA else None
                density = report.sample.substance.density_g_cm3 if report.sample and report.sample.substance else None
                summary = replace(report.summary(), view=view, name=name, density_g_cm3=density)
                outcomes[place] = Assayed(
                    summary, report.results(), assayer.waste.judge(report) if assayer.waste else None
                )
            except np.linalg.LinAlgError:
                cause = "no model of a germanium spectrum fits it"
                outcomes[place] = UnusableDataError(cause, "Check that it holds counts per channel", spectrum.source)
            except InputError as error:
                outcomes[place] = error.with_traceback(None)  # whose frames would keep the whole fit in memory
            except Exception as error:
                outcomes[place] = error
    return outcomes
