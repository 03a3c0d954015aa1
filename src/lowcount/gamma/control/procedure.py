"""`check`: add today's counts to a detector's history, and say whether it is in control."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from lowcount.core.errors import BadValueError, InputError, MissingValueError, UnwritableFileError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress
from lowcount.core.provenance import Provenance
from lowcount.gamma.calibration import Calibration, as_calibration
from lowcount.gamma.control.answer import Check
from lowcount.gamma.control.charts import STATUSES, Judged, judge
from lowcount.gamma.control.history import Entry, History, Kind, Period
from lowcount.gamma.control.lines import blank_lines, source_lines
from lowcount.gamma.control.measuring import entry_of, fingerprint, start_of
from lowcount.gamma.inputs import Overrides, SpectrumLike, as_list, each_spectrum, name_of
from lowcount.gamma.setups import nuclide_list
from lowcount.gamma.spectrum import Spectrum
from lowcount.stats.failures import failed_files
from lowcount.stats.result import FailedFile

KINDS: tuple[Kind, ...] = ("source", "blank")
_LOCK_WAIT_S = 120.0


def check(
    history: PathLike,
    source: SpectrumLike | Sequence[SpectrumLike] = (),
    *,
    blank: SpectrumLike | Sequence[SpectrumLike] = (),
    calibration: Calibration | PathLike | None = None,
    nuclides: str | Iterable[str] | None = None,
    new_baseline: bool = False,
    live_s: float | None = None,
    start: datetime | str | None = None,
    record: int | None = None,
    energy_coefficients: Sequence[float] | None = None,
    progress: Progress | None = None,
) -> Check:
    """Add counts to a detector's history, and judge them by its control charts. With none, the history is only read.

    A count that is already there is not added again. The file is changed whole or not at all, by one run at a time.

    Args:
        history: The file, which is made if it does not exist.
        source, blank: Counts of the check source, and of the empty shield: files, folders or `Spectrum` objects.
        calibration: Gives the energy scale by which a period's first count is understood; later ones need none.
        nuclides: Those of the source to follow, when a period begins. By default they are identified.
        new_baseline: Begin a new period with these counts, as after a repair or with another source.
        live_s, start, record, energy_coefficients: What the files lack or have wrong.
    """
    given = {kind: as_list(spectra) for kind, spectra in zip(KINDS, (source, blank), strict=True)}
    given = {kind: each_spectrum(spectra, None) for kind, spectra in given.items() if spectra}
    if new_baseline and not given:
        raise MissingValueError("a new baseline begins with a count", "Give one of the source or of a blank")
    stored = as_calibration(calibration)
    run = _Run(stored, nuclide_list(nuclides), set(given) if new_baseline else set())
    if given:
        counts = run.read(given, Overrides(live_s, None, start, record, energy_coefficients))
        with _locked(history):
            before = run.history = History.load(history) if Path(history).exists() else History()
            run.add(counts, progress)
            if run.history is not before:
                run.history.save(history)
    else:
        run.history = History.load(history)

    judged = [
        one for kind in KINDS for n, period in enumerate(run.history.of_kind(kind), 1) for one in judge(period, n)
    ]
    if not judged:
        raise MissingValueError("it holds no counts", "Give one of the source or of a blank", history)
    latest = tuple(filter(None, (run.latest(kind, judged) for kind in KINDS)))
    files = [one for spectra in given.values() for one in spectra if isinstance(one, str | os.PathLike)]
    provenance = Provenance.of(
        [*filter(os.path.isfile, files), calibration, history], {"history": history, "new_baseline": new_baseline}
    )
    status = max((count.status for count in latest), key=STATUSES.index)
    return Check(status, status != "out of control", latest, tuple(judged), run.notes(), run.failed, provenance)


@dataclass
class _Run:
    """The counts of one call on their way into a history. One that fails does not stop the others."""

    calibration: Calibration | None
    nuclides: list[str]
    beginning: set[Kind]
    """The kinds whose next count begins a period."""
    history: History = field(default_factory=History)
    failed: tuple[FailedFile, ...] = ()
    _errors: list[tuple[str, InputError]] = field(default_factory=list)
    _given: list[Entry] = field(default_factory=list)
    _fingerprints: set[str] = field(default_factory=set)
    _repeated: list[str] = field(default_factory=list)

    def read(self, given: dict[Kind, list[SpectrumLike]], overrides: Overrides) -> list[tuple[Kind, Spectrum]]:
        """The spectra in the order in which they were counted."""
        counts: list[tuple[Kind, Spectrum]] = []
        for kind, one in ((kind, one) for kind, spectra in given.items() for one in spectra):
            with self._trying(name_of(one)):
                spectrum = overrides.spectrum(one)
                start_of(spectrum)
                counts.append(("blank" if spectrum.is_blank else kind, spectrum))
        return sorted(counts, key=lambda count: start_of(count[1]))

    def add(self, counts: Sequence[tuple[Kind, Spectrum]], progress: Progress | None) -> None:
        self._fingerprints = {fingerprint(spectrum) for _, spectrum in counts}
        for done, (kind, spectrum) in enumerate(counts, 1):
            with self._trying(spectrum.source):
                self._add(kind, spectrum)
            if progress:
                progress(done, len(counts))
        self.failed = failed_files(self._errors, bool(self._given))

    def latest(self, kind: Kind, judged: Sequence[Judged]) -> Judged | None:
        given = {(entry.fingerprint, entry.start) for entry in self._given}
        of_kind = [count for count in judged if count.kind == kind]
        return next(reversed([c for c in of_kind if (c.fingerprint, c.start) in given] or of_kind), None)

    def notes(self) -> tuple[str, ...]:
        notes = []
        if self._repeated:
            more = f" and {len(self._repeated) - 1} more" if len(self._repeated) > 1 else ""
            notes.append(f"Already in the history, and not added again: {self._repeated[0]}{more}.")
        if (blanks := self.history.of_kind("blank")) and not blanks[-1].lines:
            notes.append("Only the blank's total rate is followed. To follow lines, begin with --calibration.")
        return tuple(notes)

    def _add(self, kind: Kind, spectrum: Spectrum) -> None:
        history = self._without_given(kind, spectrum) if kind in self.beginning else self.history
        old = None if kind in self.beginning else history.period_at(kind, start_of(spectrum))
        period = old or self._new_period(kind, spectrum)
        entry = entry_of(spectrum, period)
        known = [(p.kind, known) for p in history.periods for known in p.entries if entry.is_part_of(known)]
        if known and known[0][0] != kind:
            raise BadValueError(f"it is in the history as a {known[0][0]}", "Give each as what it is", spectrum.source)
        if known:
            self._repeated.append(spectrum.source)
        else:
            self.history = history.replacing(old, period.with_entry(entry))
            self.beginning.discard(kind)
        self._given.append(known[0][1] if known else entry)

    def _without_given(self, kind: Kind, first: Spectrum) -> History:
        """The counts that begin a period may have been checked before, and then move into it."""
        history = self.history.without(kind, self._fingerprints)
        if (periods := history.of_kind(kind)) and periods[-1].entries[-1].start > start_of(first):
            cause = f"a new baseline cannot begin with it, since {periods[-1].entries[-1].source} was counted later"
            raise BadValueError(cause, "Give the later counts too", first.source)
        return history

    def _new_period(self, kind: Kind, spectrum: Spectrum) -> Period:
        spectrum.require_counts()
        if kind == "source":
            lines = source_lines(spectrum, self.calibration, self.nuclides)
        else:
            lines = blank_lines(spectrum, self.calibration)
        return Period(kind=kind, channels=spectrum.channels, lines=lines, entries=())

    @contextmanager
    def _trying(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._errors.append((name, error))


@contextmanager
def _locked(history: PathLike) -> Iterator[None]:
    """Keep other runs from the history, or else the counts of one of two would be lost."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{os.path.realpath(history)}.lock", timeout=_LOCK_WAIT_S)
    try:
        lock.acquire()
    except Timeout as error:
        raise UnwritableFileError("another check is still writing it", "Try again later", history) from error
    except OSError as error:
        raise UnwritableFileError(f"cannot be written ({error.strerror})", "Choose another place", history) from error
    try:
        yield
    finally:
        lock.release()
