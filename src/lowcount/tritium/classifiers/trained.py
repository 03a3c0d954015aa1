"""The BDT, CNN, PFN and VAE from model files, checked against the frames and matched to them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PositiveFloat, ValidationError

from lowcount.core.arrays import Floats, Ints
from lowcount.core.errors import MismatchError, UnreadableFileError
from lowcount.core.files import PathLike
from lowcount.core.setup import describe
from lowcount.core.storage import Record
from lowcount.learn.model_file import Model, Range
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.classifiers.scoring import Feature, Scorer
from lowcount.tritium.clustering import Clusters, clusters_in_tiles
from lowcount.tritium.response import Response, WidthLaw

TITLES = {"bdt": "BDT", "cnn": "CNN", "pfn": "PFN", "vae": "VAE"}
SHIPPED = Path(__file__).parent / "models"
SHIPPED_SETS = (("beam", 3.5), ("isotropic", 3.5), ("isotropic", 7.0), ("isotropic", 12.0))
"""The field and the noise in electrons. A VAE sees no background, so its isotropic model serves the beam too."""

_ALLOWED = {  # as multiples of the trained value; docs/validation.md gives the loss at the ends
    "noise": (0.5, 1.2, "e-"),
    "surface width in x": (0.85, 1.1, "pixels"),
    "surface width in y": (0.85, 1.1, "pixels"),
    "pixel size": (0.9, 1.1, "um"),
    "thickness": (0.8, 1.2, "um"),
}
_MEND = "Use the likelihood classifier, or train a model for this sensor with `lowcount tritium train`"
_TYPICAL_KEV = np.array([6.0])
_MARGIN_PX = 3
_CLUSTERS_AT_ONCE = 20_000


class Details(Record):
    """The `settings` of a tritium model's file."""

    origin: str
    widths: WidthLaw
    noise_e: PositiveFloat
    pair_energy_ev: PositiveFloat
    features: tuple[Feature, ...]
    parameters: int
    recipe: dict[str, Any]
    training: dict[str, Any]


def title(name: str) -> str:
    """A classifier's name as it is printed."""
    return TITLES.get(name, name.capitalize())


def model_kind(name: str) -> str:
    """The `kind` of a classifier's model."""
    return f"tritium {name}"


def _values(response: Response) -> dict[str, float]:
    (x_px,), (y_px,) = response.widths.at(_TYPICAL_KEV)
    values = (response.noise_e, x_px, y_px, response.sensor.pixel_um, response.sensor.thickness_um)
    return dict(zip(_ALLOWED, map(float, values), strict=True))


def allowed_ranges(response: Response) -> dict[str, Range]:
    """The sensors and noise levels for which a model trained on this response may be used."""
    return {name: Range.around(value, *_ALLOWED[name]) for name, value in _values(response).items()}


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, for the clusters of one response."""

    name: str
    model: Model
    details: Details
    response: Response

    @classmethod
    def of(cls, model: Model, response: Response, source: PathLike | None = None) -> Trained:
        """Refuse a model of another kind, or for another sensor or noise level."""
        name = next((name for name in TITLES if model_kind(name) == model.kind), None)
        if name is None:
            raise MismatchError(f"this is a {model.kind} model", "Give a file from `lowcount tritium train`", source)
        try:
            details = Details.model_validate(model.settings)
        except ValidationError as error:
            raise UnreadableFileError(f"the file is damaged ({describe(error)})", "Train it again", source) from error
        model.check(_values(response), _MEND, source)
        return cls(name, model, details, response)

    @property
    def built_from(self) -> str:
        """What the model was trained on, and the start of its checksum."""
        return f"{self.details.origin} with {self.details.noise_e:.3g} e- of noise, model {self.model.graph_sha256[:8]}"

    def with_widths(self, widths: WidthLaw) -> Trained:
        """The same classifier for an amplifier with these surface widths."""
        return Trained.of(self.model, replace(self.response, widths=widths))

    @property
    def unmatched(self) -> Scorer:
        """The model alone, which takes clusters as they come."""
        return Scorer(self.name, self.model.run, self.details.features, self.built_from)

    def score(self, clusters: Clusters) -> Floats:
        """The model's score, or zero for a cluster that is too faint for the threshold that it was trained with."""
        scores = np.zeros(len(clusters))
        for start in range(0, len(clusters), _CLUSTERS_AT_ONCE):
            found, origin = self.matched(clusters[start : start + _CLUSTERS_AT_ONCE])
            scores[start + origin] = self.unmatched.score(found)
        return scores

    def matched(self, clusters: Clusters) -> tuple[Clusters, Ints]:
        """The clusters as the model's sensor and threshold would have given them, and which one each came from."""
        pair_energy_ev, margin = self.response.pair_energy_ev, (_MARGIN_PX, _MARGIN_PX)
        stamps = clusters.stamps * np.float32(pair_energy_ev / self.details.pair_energy_ev)
        tiles = np.pad(stamps, ((0, 0), margin, margin))
        kev = clusters.total_charge.astype(np.float64) * pair_energy_ev / 1000
        # The kernel (a, 1 - 2a, a) adds 2a to a cluster's variance and keeps its charge, for either sign of a.
        for axis, trained, seen in zip((2, 1), self.details.widths.at(kev), self.response.widths.at(kev), strict=True):
            if (a := ((trained**2 - seen**2) / 2).astype(np.float32)).any():
                tiles += a[:, None, None] * (np.roll(tiles, 1, axis) + np.roll(tiles, -1, axis) - 2 * tiles)
        found, origin = clusters_in_tiles(tiles, self.details.noise_e)
        by_charge = np.argsort(-found.charge, kind="stable")
        origin, largest = np.unique(origin[by_charge], return_index=True)
        return found[by_charge[largest]], origin


def from_file(path: PathLike, name: str | None, conditions: Conditions) -> Trained:
    """The classifier in a model file, which must be the one named, if one is."""
    model = Model.load(path)
    if name and model.kind != model_kind(name):
        raise MismatchError(f"this is a {model.kind} model, not a {name}", "Leave out --classifier", path)
    return Trained.of(model, conditions.response, path)


def shipped(name: str, conditions: Conditions) -> Trained:
    """The quietest of lowcount's own models that fits, for the conditions' field where there is one."""
    paths = [
        shipped_path(name, field, noise_e)
        for field, noise_e in SHIPPED_SETS
        if field in (conditions.field, "isotropic")
    ]
    models, values = [_shipped_model(path) for path in paths if path.exists()], _values(conditions.response)
    noises = [model.conditions["noise"] for model in models]
    for model, noise in zip(models, noises, strict=True):
        if noise.low <= values["noise"] <= noise.high:
            return Trained.of(model, conditions.response)
    covered = f"{min(noise.low for noise in noises):.3g} to {max(noise.high for noise in noises):.3g} e-"
    cause = f"the shipped {name} models are for a noise of {covered}, but the frames have {values['noise']:.3g} e-"
    raise MismatchError(cause, _MEND)


def shipped_path(name: str, field: str, noise_e: float) -> Path:
    """Where one of lowcount's own models is kept."""
    return SHIPPED / f"{name}-{field}-{noise_e:g}e.json"


@cache
def _shipped_model(path: Path) -> Model:
    return Model.load(path)
