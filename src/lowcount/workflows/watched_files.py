"""Files that are still being written: a spectrum that the analyser rewrites, and a folder that frames land in.

Each assay is of the files as they are at that moment. Nothing is carried from one to the next, so a restart cannot
count anything twice or lose it.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from lowcount import gamma, tritium
from lowcount.core.errors import BadValueError, InputError, MissingValueError, UnreadableFileError, UnusableDataError
from lowcount.core.files import PathLike
from lowcount.core.provenance import Provenance, sha256
from lowcount.gamma.inputs import Overrides, given_blank
from lowcount.gamma.spectrum import Spectrum
from lowcount.stats import Assay


class Counted(NamedTuple):
    """An assay of what has arrived."""

    assay: Assay
    seconds: float | None
    frames: int | None = None


class Feed(Protocol):
    """Where a count's data arrives."""

    waiting: list[InputError]
    """Why files were left out at the last poll."""

    def poll(self) -> Hashable:
        """Look at the files. The answer changes whenever what is whole among them does, and is None while none is."""

    def assay(self) -> Counted | InputError:
        """Of what the last poll found, or why that gives none yet."""

    def was_whole(self) -> bool:
        """Whether what was assayed has not turned out since to have been half written."""


class SpectrumFile:
    """A spectrum file that grows by being rewritten."""

    def __init__(self, path: PathLike, options: Mapping[str, Any]) -> None:
        self.path, self.options, self.waiting = Path(path), dict(options), list[InputError]()
        if self.path.is_dir() or not self.path.parent.is_dir():
            cause = "this is a folder" if self.path.is_dir() else "its folder does not exist"
            raise UnreadableFileError(cause, "Name the one spectrum file that the analyser rewrites", path)
        if options.get("live_s") or options.get("real_s"):
            raise BadValueError("a count that goes on has no fixed time", "Watch a file that holds its own live time")
        # Both are loaded once, as what is fitted or simulated for them is kept only while they are the same objects.
        calibration, background = options.get("calibration"), options.get("background")
        if isinstance(calibration, str | os.PathLike):
            self.options["calibration"] = gamma.Calibration.load(calibration)
        if background is not None and background is not False:
            self.options["background"] = given_blank(background, options.get("background_live_s"))
        self._hashes = dict(Provenance.of([calibration, background], {}).inputs)
        self._overrides = Overrides(record=options.get("record"))
        self._whole: Spectrum | None = None
        self._short: Spectrum | None = None
        self._blank: Spectrum | None = None

    def poll(self) -> Hashable:
        self.waiting = []
        try:
            spectrum, blank = self._overrides.spectrum(self.path), self._overrides.blank_beside(self.path)
            digest = sha256(self.path)
            if _content(self._overrides.spectrum(self.path)) != _content(spectrum):
                raise UnreadableFileError("it is being written", source=self.path)
            self._require_all_channels(spectrum)
        except (InputError, OSError) as error:
            self.waiting = [
                error if isinstance(error, InputError) else UnreadableFileError(str(error), source=self.path)
            ]
        else:
            self._whole, self._hashes[str(self.path)] = spectrum, digest
            self._blank = self._blank if _content(blank) == _content(self._blank) else blank
        return _content(self._whole)

    def assay(self) -> Counted | InputError:
        spectrum, options = self._whole, self.options
        assert spectrum is not None
        if options.get("background") is None and self._blank:
            options = {**options, "background": self._blank}
        try:
            answer = gamma.assay(spectrum, **options)
        except InputError as error:
            if error.source != spectrum.source or isinstance(error, MissingValueError):
                raise
            return error
        provenance = replace(answer.provenance, inputs={**self._hashes, **answer.provenance.inputs})
        return Counted(replace(answer, provenance=provenance), spectrum.live_s)

    def was_whole(self) -> bool:
        # A file that is overwritten in place has its new time before all of its new counts.
        with suppress(InputError):
            now, then = self._overrides.spectrum(self.path), self._whole
            return then is None or now.live_s != then.live_s or np.array_equal(now.counts, then.counts)
        return True

    def _require_all_channels(self, spectrum: Spectrum) -> None:
        """A plain column of counts that is cut short still reads. Two versions of that length show that it is not."""
        calibration, short = self.options.get("calibration"), self._short
        known = self._whole or (calibration.shape if calibration and not spectrum.energy_coefficients else None)
        is_confirmed = short and short.channels == spectrum.channels and _content(short) != _content(spectrum)
        self._short = None
        if known and spectrum.channels < known.channels and not is_confirmed:
            self._short = spectrum
            raise UnreadableFileError(f"it has {spectrum.channels} of {known.channels} channels", source=self.path)


def _content(spectrum: Spectrum | None) -> Hashable:
    return spectrum and (spectrum.live_s, spectrum.start, spectrum.counts.tobytes())


class _Landed(NamedTuple):
    stamp: tuple[int, int]
    pixels: bytes
    """A hash, which a copy or a compressed twin shares."""
    amplifiers: int
    seconds: float | None


class FrameFolder:
    """Folders that the frames of one sample land in."""

    def __init__(self, folders: Sequence[PathLike], options: Mapping[str, Any]) -> None:
        from lowcount.tritium.frames import list_frames
        from lowcount.tritium.setup import as_setup

        self.folders, self.options, self.waiting = list(map(Path, folders)), dict(options), list[InputError]()
        if wrong := [folder for folder in self.folders if not folder.is_dir()]:
            raise UnreadableFileError("this is not a folder", "Name the folder that the frames land in", wrong[0])
        blank = [] if options.get("blank") is None else list_frames(options["blank"])
        self._blank = {frame.resolve() for frame in blank if isinstance(frame, Path)}
        self._hdus = as_setup(options.get("setup"), None).readout.hdus
        self._read: dict[Path, _Landed] = {}
        self._whole: dict[Path, _Landed] = {}
        self._retries = 0

    def poll(self) -> Hashable:
        from lowcount.tritium.frames import original_of

        self.waiting, before, self._read, self._whole = [], self._read, {}, {}
        for path, stamp in self._stamps().items():
            try:
                self._read[path] = (
                    before[path] if path in before and before[path].stamp == stamp else self._land(path, stamp)
                )
            except InputError as error:
                self.waiting.append(error)
        most, first = max((frame.amplifiers for frame in self._read.values()), default=0), dict[bytes, Path]()
        for path, frame in self._read.items():
            made_from = original_of(path) or path
            if frame.amplifiers < most:
                self.waiting.append(UnreadableFileError(f"it has {frame.amplifiers} of {most} amplifiers", source=path))
            elif (original := first.setdefault(frame.pixels, made_from if made_from in self._whole else path)) != path:
                self.waiting.append(BadValueError(f"it is a copy of {original.name}", source=path))
            else:
                self._whole[path] = frame
        return (self._retries, *self._whole.items()) if self._whole else None

    def assay(self) -> Counted | InputError:
        try:
            answer = tritium.assay(list(self._whole), **self.options)
        except InputError as error:
            if self.was_whole() and not isinstance(error, UnusableDataError):
                raise
            return error
        if answer.failed:  # locked or moved since the poll
            self._read.pop(Path(answer.failed[0].source), None)
            self._retries += 1
            return UnreadableFileError(answer.failed[0].message, source=answer.failed[0].source)
        stated_s = answer.provenance.settings["setup"].readout.exposure_s
        seconds = [stated_s or frame.seconds or 0.0 for frame in self._whole.values()]
        return Counted(answer, sum(seconds) or None, len(seconds))

    def was_whole(self) -> bool:
        stamps = self._stamps()
        return all(stamps.get(path) == frame.stamp for path, frame in self._whole.items())

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        from lowcount.tritium.frames import is_fits

        stamps = {}
        for path in (path for folder in self.folders for path in sorted(folder.glob("*")) if is_fits(path)):
            with suppress(OSError):  # it was renamed meanwhile
                if path.is_file() and path.resolve() not in self._blank:
                    stamps[path] = (status := path.stat()).st_size, status.st_mtime_ns
        return stamps

    def _land(self, path: Path, stamp: tuple[int, int]) -> _Landed:
        from lowcount.tritium.frames import read_frame

        frame, digest = read_frame(path, self._hdus), hashlib.sha256()
        for image in frame.images:
            digest.update(image.pixels.data)
        return _Landed(stamp, digest.digest(), len(frame.images), frame.timing.total_s if frame.timing else None)
