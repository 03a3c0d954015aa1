"""The spectra and blanks that an assay is given: files, folders, `Spectrum` objects or arrays."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any, TypeAlias

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import InputError, MissingValueError
from lowcount.core.files import PathLike, expand
from lowcount.gamma.formats import is_spectrum_file, read, read_blank
from lowcount.gamma.spectrum import Spectrum

SpectrumLike: TypeAlias = PathLike | Spectrum | Floats


@dataclass(frozen=True)
class Overrides:
    """What the files lack or have wrong."""

    live_s: float | None = None
    real_s: float | None = None
    start: datetime | str | None = None
    record: int | None = None
    energy_coefficients: Sequence[float] | None = None

    def spectrum(self, given: SpectrumLike, name: str = "spectrum") -> Spectrum:
        """The spectrum with these values in place of its own. An array is given the name."""
        known: dict[str, Any] = {key: value for key, value in vars(self).items() if value is not None}
        scale = {key: known.pop(key) for key in ("energy_coefficients",) if key in known}
        if isinstance(given, str | os.PathLike):
            spectrum = read(given, **known)
            return replace(spectrum, **scale) if scale else spectrum
        known = {key: value for key, value in known.items() if key != "record"} | scale
        if isinstance(given, Spectrum):
            return replace(given, **known) if known else given
        return Spectrum(given, source=name, **known)

    def blank_beside(self, given: SpectrumLike) -> Spectrum | None:
        """The blank that a spectrum's own file holds."""
        return read_blank(given, record=self.record) if isinstance(given, str | os.PathLike) else None


def given_blank(given: SpectrumLike, live_s: float | None = None) -> Spectrum:
    """The spectrum in a file or, where it holds a sample too, its blank."""
    return Overrides(live_s).spectrum(Overrides().blank_beside(given) or given, "blank")


def as_list(spectra: SpectrumLike | Sequence[SpectrumLike]) -> list[SpectrumLike]:
    """What was given, one by one. A list of numbers is one spectrum."""
    several = isinstance(spectra, list | tuple) and not any(isinstance(member, int | float) for member in spectra[:1])
    return list(spectra) if several else [spectra]  # type: ignore[arg-type, list-item]


def each_spectrum(
    given: Sequence[SpectrumLike], blank: Spectrum | None, sheet: PathLike | None = None
) -> list[SpectrumLike]:
    """Each spectrum by itself. A folder stands for its spectrum files, apart from the blank and the sample sheet."""
    if not given:
        raise MissingValueError("there is no spectrum to assay", "Give at least one, or a sample sheet")
    paths = [member for member in given if isinstance(member, str | os.PathLike)]
    if len(paths) < len(given):
        return list(given)

    def is_sample(path: Path) -> bool:
        is_sheet = sheet is not None and path.name == Path(sheet).name and path.samefile(sheet)
        return not is_sheet and is_spectrum_file(path) and not _is_blank(path, blank)

    return list(expand(paths, is_sample))


def _is_blank(path: Path, blank: Spectrum | None) -> bool:
    with suppress(InputError):  # a damaged file is reported in its turn
        if blank is not None and path.stem == PureWindowsPath(blank.source).stem:
            return np.array_equal(read(path).counts, blank.counts)
    return False


def name_of(given: SpectrumLike, otherwise: str = "spectrum") -> str:
    """What a spectrum is called before it is read."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    return given.source if isinstance(given, Spectrum) else otherwise
