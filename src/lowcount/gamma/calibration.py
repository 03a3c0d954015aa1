"""The stored gamma calibration: all that an assay needs, in one file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Annotated, Any, Self, overload

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.files import PathLike
from lowcount.core.jsonable import plain
from lowcount.core.storage import Record, Stored, StoredArray
from lowcount.gamma.fitting.shape import SCALE, Shape
from lowcount.gamma.response.efficiencies import GRID_KEV, Response
from lowcount.gamma.response.templates import SENSITIVITIES, Templates
from lowcount.gamma.spectrum import MAX_CHANNELS, Spectrum
from lowcount.transport.setups import Detector, Sample, Shield

DISAGREEING_SIGMAS = 3.0
_LARGEST_LOG = 50
_SHOWN_KEV = np.array([60.0, 122.0, 344.0, 662.0, 1332.0, 1836.0])


def _is_covariance(matrix: StoredArray) -> bool:
    """Whether the variances are possible, and no correlation exceeds one."""
    variances = matrix.diagonal()
    if not 0 <= variances.min() <= variances.max() < 1e12:
        return False
    return bool((np.abs(matrix) <= 1.01 * np.sqrt(np.outer(variances, variances)) + 1e-12).all())


class Point(Record):
    """One line of a standard against the calibration."""

    source: str
    nuclide: str
    energy_kev: float
    efficiency: float
    """As measured, after the correction for coincidence summing."""
    relative_uncertainty: float
    residual: float
    """The measured efficiency over the calibration's, less one."""
    summing_factor: float

    @property
    def disagrees(self) -> bool:
        return abs(self.residual) > DISAGREEING_SIGMAS * self.relative_uncertainty


class Tuned(Record):
    """A dimension as it was stated, and as the standards have it."""

    name: str
    stated: float
    value: float
    uncertainty: NonNegativeFloat
    sigmas: float
    """How far it moved, against how far such a dimension is usually off."""


class Placement(Record):
    """The calibrated response to one sample geometry."""

    sample: Sample | None
    response: Response
    correction: StoredArray
    """The log of the measured efficiency over the simulated one, which carries over to similar geometries."""
    covariance: StoredArray
    """Of the efficiencies, in the order of `SENSITIVITIES`."""
    continuum_uncertainty: PositiveFloat | None
    """None for a plain efficiency curve, which has no continuum."""
    has_standard: bool

    @model_validator(mode="after")
    def _sizes(self) -> Self:
        if self.covariance.shape != (SENSITIVITIES, SENSITIVITIES) or self.correction.shape != GRID_KEV.shape:
            raise ValueError("the efficiency's tables do not fit its energies")
        if (self.covariance.diagonal() <= 0).any():
            raise ValueError("the efficiency has no uncertainty")
        if not _is_covariance(self.covariance):
            raise ValueError("the efficiency's covariance is impossible")
        if self.continuum_uncertainty is not None and self.response.continuum is None:
            raise ValueError("the continuum is missing")
        shares, scatter = (self.response.escapes, self.response.continuum), self.response.scatter
        negative = any(table is not None and table.min() < -1e-6 for table in shares)
        if negative or (scatter is not None and np.abs(scatter).max() > _LARGEST_LOG):
            raise ValueError("the response has impossible values")
        return self


class StoredBlank(Record):
    """The set-up's blank, which an assay uses unless it is given another."""

    source: str
    counts: StoredArray
    live_s: float
    real_s: float | None
    start: datetime | None
    energy_coefficients: tuple[float, ...] | None

    @classmethod
    def of(cls, spectrum: Spectrum) -> StoredBlank:
        return cls(**{key: getattr(spectrum, key) for key in cls.model_fields})

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum(**{key: getattr(self, key) for key in type(self).model_fields})


class Calibration(Displayed, Stored):
    """The energy scale, peak shape and response of a detector for one sample geometry. Made by `calibrate`."""

    FORMAT = "lowcount gamma calibration"
    VERSION = 1

    shape: Shape | None
    """None if there was no spectrum to take it from."""
    lowest_kev: float
    """The analyser's threshold."""
    placements: tuple[Placement, ...] = Field(min_length=1)
    """The set-up's own sample, and then the other geometries of its standards."""
    line_uncertainty: float
    """How far single lines stray from the efficiency curve."""
    certified_offsets: dict[str, Annotated[float, Field(gt=-_LARGEST_LOG, lt=_LARGEST_LOG)]]
    """By nuclide: the log of the efficiency that its own certificate gives, over the curve's."""
    detector: Detector | None
    """The tuned detector; None for a plain efficiency curve."""
    shield: Shield | None
    blank: StoredBlank | None
    radon_variation: float
    tuned: tuple[Tuned, ...]
    points: tuple[Point, ...]
    flags: tuple[str, ...]
    provenance: dict[str, Any]

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @field_validator("shape")
    @classmethod
    def _possible(cls, shape: Shape | None) -> Shape | None:
        if shape and (
            shape.channels > MAX_CHANNELS
            or np.abs(shape.parameters[SCALE]).max() > 1e6
            or np.abs(np.delete(shape.parameters, SCALE)).max() > 2 * _LARGEST_LOG
            or not _is_covariance(shape.covariance)
        ):
            raise ValueError("the energy scale or peak shape is impossible")
        return shape

    def __str__(self) -> str:
        return repr(self)

    @property
    def sample(self) -> Sample | None:
        """The geometry that an assay assumes."""
        return self.placements[0].sample

    def to_dict(self) -> dict[str, Any]:
        own = self.placements[0]
        peak, relative = (
            own.response.peak_at(_SHOWN_KEV),
            Templates(own.response, own.covariance).relative_uncertainty(_SHOWN_KEV),
        )
        fwhm = self.shape.fwhm_kev(_SHOWN_KEV) if self.shape else np.full(len(_SHOWN_KEV), np.nan)
        columns = {"energy_kev": _SHOWN_KEV, "peak": peak, "uncertainty": peak * relative, "fwhm_kev": fwhm}
        return plain(
            {
                "range_kev": self.shape.edges_kev[[0, -1]] if self.shape else None,
                "energies": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
                "continuum_uncertainty": own.continuum_uncertainty,
                "tuned": self.tuned,
                "lines": [{**dict(point), "disagrees": point.disagrees} for point in self.points],
                "flags": self.flags,
                "provenance": self.provenance,
            }
        )

    def tables(self) -> Sequence[Table]:
        summary = self.to_dict()
        curve = [
            (
                f"{row['energy_kev']:.0f}",
                with_uncertainty(100 * row["peak"], 100 * row["uncertainty"]),
                rounded(row["fwhm_kev"]),
            )
            for row in summary["energies"]
        ]
        notes = [f"! {flag}" for flag in self.flags]
        if self.shape:
            notes.insert(0, "{} channels span {:.1f} to {:.1f} keV.".format(self.shape.channels, *summary["range_kev"]))
        several = len({point.source for point in self.points}) > 1
        header = ("Nuclide", "keV", "Efficiency %", "Summing", "Residual %", *["Standard"] * several, "")
        lines = [
            (
                point.nuclide,
                f"{point.energy_kev:.1f}",
                rounded(100 * point.efficiency),
                f"{point.summing_factor:.3f}",
                f"{100 * point.residual:+.1f} +/- {100 * point.relative_uncertainty:.1f}",
                *[PureWindowsPath(point.source).name] * several,
                "disagrees" * point.disagrees,
            )
            for point in self.points
        ]
        tuned = [(part.name, f"{part.stated:g}", with_uncertainty(part.value, part.uncertainty)) for part in self.tuned]
        tables = [
            Table("Lines of the standards", header, lines),
            Table("Tuned dimensions", ("Key", "Stated", "Tuned"), tuned),
            Table("Calibration", ("keV", "Peak efficiency %", "FWHM keV"), curve, notes),
        ]
        return [table for table in tables if table.rows]


@overload
def as_calibration(calibration: Calibration | PathLike) -> Calibration: ...
@overload
def as_calibration(calibration: None) -> None: ...
def as_calibration(calibration: Calibration | PathLike | None) -> Calibration | None:
    """The calibration itself, or the one in a file."""
    return Calibration.load(calibration) if isinstance(calibration, str | os.PathLike) else calibration
