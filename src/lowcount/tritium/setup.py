"""The tritium set-up file: the sensor, its readout and the sample."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, model_validator

from lowcount.core.files import PathLike
from lowcount.core.setup import SetupModel


def _ordered(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] >= span[1]:
        raise ValueError("write [first, end], with the end past the first")
    return span


Span = Annotated[tuple[NonNegativeInt, NonNegativeInt], AfterValidator(_ordered)]
"""Columns or rows: zero-based, end excluded."""


class Sensor(SetupModel):
    """A back-illuminated, fully depleted CCD. The defaults are the sensor of arXiv:2508.00532."""

    pixel_um: float = Field(15.0, ge=1, le=200)
    thickness_um: float = Field(625.0, ge=10, le=5000)
    bias_v: float = Field(70.0, gt=0)
    depletion_v: float = Field(20.0, gt=0)
    temperature_k: float = Field(140.0, ge=50, le=350)
    dead_layer_nm: float = Field(10.0, ge=0, le=500)
    partial_layer_nm: float = Field(0.0, ge=0, le=2000)
    """Behind the dead layer; across it, the share of charge that is collected rises from none to all."""

    @model_validator(mode="after")
    def _fully_depleted(self) -> Self:
        if self.bias_v <= self.depletion_v:
            raise ValueError("bias_v must exceed depletion_v, or charge from the entrance surface is not collected")
        return self


class Readout(SetupModel):
    """What the frames' headers lack or get wrong. A key that is left out is found from the frames."""

    hdus: tuple[NonNegativeInt, ...] | None = Field(None, min_length=1)
    gain_adu_per_e: PositiveFloat | None = None
    active_columns: Span | None = None
    active_rows: Span | None = None
    overscan_columns: Span | None = None
    exposure_s: PositiveFloat | None = None

    @model_validator(mode="after")
    def _overscan_apart(self) -> Self:
        active, overscan = self.active_columns, self.overscan_columns
        if active and overscan and active[0] < overscan[1] and overscan[0] < active[1]:
            raise ValueError("active_columns and overscan_columns overlap")
        return self


class Sample(SetupModel):
    """Water, frozen over the whole entrance surface."""

    ice_um: float = Field(3.0, ge=0.01, le=10_000)


class Setup(SetupModel):
    """A whole set-up file."""

    sensor: Sensor = Field(default_factory=Sensor)
    readout: Readout = Field(default_factory=Readout)
    sample: Sample = Field(default_factory=Sample)


def as_setup(setup: Setup | PathLike | None, calibrated: Sensor | None = None) -> Setup:
    """The set-up itself, the one in a file, or the defaults. A calibration's sensor fills keys left out."""
    given = setup if isinstance(setup, Setup) else Setup() if setup is None else Setup.load(setup)
    if calibrated is None:
        return given
    sensor = Sensor.from_table({**calibrated.model_dump(), **given.sensor.model_dump(exclude_unset=True)})
    return given.model_copy(update={"sensor": sensor})
