"""The gamma set-up file: the geometry, the blank, and the standards with their certificates."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lowcount.core.errors import BadValueError, SetupError
from lowcount.core.files import PathLike
from lowcount.core.setup import SetupModel, SetupPath
from lowcount.core.toml import read_toml
from lowcount.gamma.formats import read
from lowcount.gamma.response.geometry import Geometry
from lowcount.gamma.spectrum import Spectrum
from lowcount.nuclear import nuclide
from lowcount.transport.setups import Detector, Sample, Shield

Positive = Annotated[float, Field(gt=0, strict=True)]
Percent = Annotated[float, Field(gt=0, le=100, strict=True)]


def _not_a_number(time: Any) -> Any:
    if isinstance(time, int | float) or str(time).isdigit():
        raise ValueError("this is a number. Write a date and time like 2026-03-01T14:30:00")
    return time


def _undotted(rates: Any) -> Any:
    """TOML reads the key 1173.2 as a table 1173 with the key 2."""
    if not isinstance(rates, dict):
        return rates
    parts = [(kev, rate if isinstance(rate, dict) else {"": rate}) for kev, rate in rates.items()]
    return {f"{kev}.{decimals}" if decimals else kev: rate for kev, inner in parts for decimals, rate in inner.items()}


Time = Annotated[datetime, BeforeValidator(_not_a_number)]
Rates = Annotated[Positive | dict[float, Positive], BeforeValidator(_undotted)]


def by_library_name(table: Any) -> Any:
    """A table by nuclide, with its keys spelt as in the library."""
    if not isinstance(table, dict):
        return table
    named = {nuclide(name).name: value for name, value in table.items()}
    if len(named) < len(table):
        raise BadValueError("a nuclide is listed twice", "List each once")
    return named


def nuclide_list(names: str | Iterable[str] | None) -> list[str]:
    """Library names, each once, from a list or from text with commas."""
    given = names.replace(";", ",").split(",") if isinstance(names, str) else names or ()
    return list(dict.fromkeys(nuclide(name).name for name in given if name.strip()))


ByNuclide = AfterValidator(by_library_name)


class Count(SetupModel):
    """A spectrum file, and what it lacks."""

    file: SetupPath
    record: int | None = None
    live_time_s: Positive | None = None
    real_time_s: Positive | None = None
    start_time: Time | None = None
    energy_scale: tuple[float, ...] | None = None
    """In keV: at channel 0, per channel, and any higher terms. It needs to be only roughly right."""

    def spectrum(self) -> Spectrum:
        """The file's content."""
        found = read(
            self.file, live_s=self.live_time_s, real_s=self.real_time_s, start=self.start_time, record=self.record
        )
        if found.live_s is None:
            raise SetupError("it has no live time", "Give it as live_time_s in the set-up file", found.source)
        found.require_counts()
        return replace(found, energy_coefficients=self.energy_scale) if self.energy_scale else found


class Background(Count):
    """The blank, and how much the laboratory's radon differs from one count to another (one sigma)."""

    radon_variation_percent: Annotated[float, Field(ge=0, le=1000)] = 100.0


class Standard(Count):
    """A counted source and its certificate. Without a reference time, the certificate holds at the count's start."""

    reference_time: Time | None = None
    activity_bq: Annotated[dict[str, Positive], ByNuclide] = Field(default_factory=dict)
    emission_per_s: Annotated[dict[str, Rates], ByNuclide] = Field(default_factory=dict)
    """Photons per second: of a nuclide's main line, or by line energy in keV."""
    uncertainty_percent: Annotated[Percent | dict[str, Percent], ByNuclide]
    """The certificate's standard uncertainty: one for all nuclides, or one for each."""
    sample: dict[str, Any] = Field(default_factory=dict)
    """Keys that replace those of `[sample]` for this standard."""

    @property
    def nuclides(self) -> list[str]:
        """The certified nuclides."""
        return [*self.activity_bq, *self.emission_per_s]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.nuclides:
            raise ValueError("it has no certificate. Give activity_bq or emission_per_s")
        if twice := self.activity_bq.keys() & self.emission_per_s.keys():
            raise ValueError(f"{min(twice)} has both an activity and an emission rate")
        if isinstance(self.uncertainty_percent, dict) and (
            missing := set(self.nuclides) - set(self.uncertainty_percent)
        ):
            raise ValueError(f"uncertainty_percent lacks {', '.join(sorted(missing))}")
        return self


class Setup(SetupModel):
    """A whole set-up file. Without `[detector]`, the standards give a plain efficiency curve for their own geometry."""

    detector: Detector | None = None
    shield: Shield | None = None
    sample: Sample | None = None
    background: Background | None = None
    standard: tuple[Standard, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _tolerant(cls, table: Any) -> Any:
        """Take `[standard]` for `[[standard]]`, and the first standard's sample where there is no `[sample]`."""
        if not isinstance(table, dict):
            return table
        table = {str(key).lower(): value for key, value in table.items()}
        if isinstance(table.get("standard"), dict):
            table["standard"] = [table["standard"]]
        first = table["standard"][0] if isinstance(table.get("standard"), list) and table["standard"] else None
        return {"sample": first["sample"], **table} if isinstance(first, dict) and first.get("sample") else table

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.detector and self.sample is None:
            raise ValueError("there is a [detector] but no [sample]. Describe the sample's shape and place")
        samples = {self.sample_of(standard).model_dump_json() for standard in self.standard if self.sample}
        if self.detector is None and self.sample and samples - {self.sample.model_dump_json()}:
            raise ValueError("standards in another geometry than [sample] need a [detector] to relate them")
        return self

    def sample_of(self, standard: Standard) -> Sample:
        """The geometry in which a standard was counted."""
        assert self.sample is not None
        return changed_sample(self.sample, standard.sample)

    def geometry(self, source: PathLike | None = None) -> Geometry:
        """The sample on the detector."""
        if self.detector is None or self.sample is None:
            raise SetupError("there is no [detector] to simulate", "Add [detector] and [sample]", source)
        return Geometry(self.detector, self.sample, self.shield)


def changed_sample(sample: Sample, keys: dict[str, Any], source: PathLike | None = None) -> Sample:
    """`sample` with some keys replaced. Another shape starts afresh, and another material drops the old density."""
    keys = {str(key).lower(): value for key, value in keys.items()}
    table = sample.model_dump(exclude_none=True)
    shape = str(keys.get("shape", sample.shape)).lower()
    if shape != sample.shape:
        kept = () if "point" in (shape, sample.shape) else ("material", "density_g_cm3", "container")
        table = {key: value for key, value in table.items() if key in kept}
    if "material" in keys:
        table.pop("density_g_cm3", None)
    for key, value in keys.items():
        part = table.get(key)
        merged = isinstance(value, dict) and isinstance(part, dict) and key != "material" and "material" not in value
        table[key] = {**part, **value} if merged else value  # type: ignore[dict-item]
    return Sample.from_table(table, source)


def sample_keys(path: PathLike) -> dict[str, Any]:
    """The keys of a sample file, which may stand under `[sample]` or alone."""
    table = read_toml(path)
    under_heading = [value for key, value in table.items() if key.lower() == "sample" and isinstance(value, dict)]
    return under_heading[0] if under_heading and len(table) == 1 else table
