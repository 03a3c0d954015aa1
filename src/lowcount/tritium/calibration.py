"""The calibration file: each amplifier's gain, and the width of surface events against energy."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.files import PathLike
from lowcount.core.storage import Record, Stored, StoredArray
from lowcount.tritium.response import WidthLaw
from lowcount.tritium.setup import Sensor, Setup, as_setup

HISTOGRAM_BINS = (32, 100)


class AmplifierCalibration(Record):
    """One amplifier. What could not be measured is None."""

    source: str
    hdu: int
    usable: bool
    problem: str | None = None
    smeared: bool = False
    gain_adu_per_e: PositiveFloat | None = None
    gain_uncertainty: NonNegativeFloat | None = None
    gain_origin: str | None = None
    noise_e: PositiveFloat | None = None
    masked_columns: tuple[int, ...] = ()
    surface_events: int = 0
    widths: WidthLaw | None = None


class SourceHistogram(Record):
    """The measured clusters of a tritium source by energy and width, which hold for one noise level only."""

    noise_e: PositiveFloat
    counts: StoredArray

    @field_validator("counts")
    @classmethod
    def _is_histogram(cls, counts: np.ndarray) -> np.ndarray:
        if counts.shape != HISTOGRAM_BINS or counts.min() < 0 or not counts.any():
            raise ValueError(f"expected a histogram of the shape {HISTOGRAM_BINS}")
        return counts


class Calibration(Displayed, Stored):
    """What `calibrate` measures. Keep it with `save`, and read it again with `load`."""

    FORMAT: ClassVar[str] = "lowcount tritium calibration"
    VERSION: ClassVar[int] = 1

    source: str
    sensor: Sensor
    amplifiers: tuple[AmplifierCalibration, ...] = Field(min_length=1)
    histogram: SourceHistogram | None = None
    provenance: dict[str, Any] = Field(default_factory=dict)

    def amplifier(self, hdu: int) -> AmplifierCalibration | None:
        """The entry for an HDU."""
        return next((amplifier for amplifier in self.amplifiers if amplifier.hdu == hdu), None)

    def widths(self, hdus: Sequence[int] | None = None) -> WidthLaw | None:
        """The mean width law of these amplifiers, or of all that are not smeared, where any has one."""
        chosen = [a for a in self.amplifiers if (not a.smeared if hdus is None else a.hdu in hdus)]
        laws = [(a.widths, max(a.surface_events, 1)) for a in chosen if a.widths]
        return WidthLaw.mean([law for law, _ in laws], [events for _, events in laws]) if laws else None

    __str__ = Displayed.__repr__

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"histogram"})

    def tables(self) -> Sequence[Table]:
        header = (
            "HDU",
            "State",
            "Gain (ADU/e-)",
            "From",
            "Noise (e-)",
            "Surface events",
            "Width x (px)",
            "Width y (px)",
        )
        rows = [
            (
                str(a.hdu),
                a.problem or ("smeared" if a.smeared else "good"),
                with_uncertainty(a.gain_adu_per_e, a.gain_uncertainty)
                if a.gain_adu_per_e and a.gain_uncertainty
                else rounded(a.gain_adu_per_e),
                a.gain_origin or "-",
                rounded(a.noise_e),
                str(a.surface_events),
                f"{a.widths.x_px:.3f} {a.widths.x_px_per_kev:+.4f} E" if a.widths else "-",
                f"{a.widths.y_px:.3f} {a.widths.y_px_per_kev:+.4f} E" if a.widths else "-",
            )
            for a in self.amplifiers
        ]
        notes = ["E is the energy in keV."]
        if any(a.usable and not a.widths for a in self.amplifiers):
            notes.append(f"Where there are no widths, too few {self.source} events were seen at the entrance surface.")
        return [Table(f"Calibration with {self.source}", header, rows, notes)]


def calibrated_setup(
    setup: Setup | PathLike | None, calibration: Calibration | PathLike | None
) -> tuple[Setup, Calibration | None]:
    """Both, from their files where need be. The calibration's sensor fills the keys that the set-up leaves out."""
    known = Calibration.load(calibration) if isinstance(calibration, str | os.PathLike) else calibration
    return as_setup(setup, known.sensor if known else None), known
