"""The hyperparameters of each classifier: the paper's, a faster set, and the ranges that a sweep tries."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias

from pydantic import Field, ValidationError

from lowcount.core.choices import known_name
from lowcount.core.errors import BadValueError
from lowcount.core.setup import describe
from lowcount.core.storage import Record
from lowcount.learn.schedule import Schedule
from lowcount.learn.sweeps import Between, Space
from lowcount.tritium.classifiers.scoring import PAPER_FEATURES, Feature

_LEAST_STEPS, _MOST_EPOCHS = 1500, 50
Size = Annotated[int, Field(ge=1, le=1024)]


class BdtRecipe(Record):
    """The defaults are those of arXiv:2508.00532, section IV-C."""

    trees: int = Field(100, ge=1, le=5000)
    depth: int = Field(3, ge=1, le=12)
    learning_rate: float = Field(0.05, gt=0, le=1)
    binned: bool = False
    """Split on histograms of the features, which is about a hundred times faster."""
    features: tuple[Feature, ...] = Field(PAPER_FEATURES, min_length=1)


class CnnRecipe(Schedule):
    """The defaults are those of Table I."""

    filters: Size = 8
    """Of the first convolution; the second has twice as many."""
    dense: Size = 128
    dropout: float = Field(0.2, ge=0, lt=1)
    focal_gamma: float = Field(2.0, ge=0, le=5)


class PfnRecipe(Schedule):
    """The defaults are those of Table II."""

    phi: Size = 128
    f: Size = 100
    centred: bool = False
    """Positions count from the centroid, where the paper's count from the brightest pixel."""


class VaeRecipe(Schedule):
    """The defaults are those of Table III."""

    filters: Size = 8
    latent: Size = 5
    kl_weight: float = Field(0.2, ge=0)


Recipe: TypeAlias = BdtRecipe | CnnRecipe | PfnRecipe | VaeRecipe

PRESETS: dict[str, dict[str, Recipe]] = {
    "fast": {
        "bdt": BdtRecipe(depth=5, learning_rate=0.15, binned=True),
        "cnn": CnnRecipe(epochs=4, batch_size=256, learning_rate=0.02, one_cycle=True, dropout=0, focal_gamma=0),
        "pfn": PfnRecipe(epochs=2, batch_size=128, learning_rate=0.003, one_cycle=True, centred=True),
        "vae": VaeRecipe(epochs=1, batch_size=128, learning_rate=0.005, one_cycle=True),
    },
    "paper": {
        "bdt": BdtRecipe(),
        "cnn": CnnRecipe(epochs=50, batch_size=1024, learning_rate=0.001),
        "pfn": PfnRecipe(epochs=75, batch_size=128, learning_rate=0.0005),
        "vae": VaeRecipe(epochs=60, batch_size=256, learning_rate=0.001),
    },
}

_STEPS: Space = {"learning_rate": Between(3e-4, 0.03), "batch_size": (128, 256, 512, 1024)}
SPACES: dict[str, Space] = {
    "bdt": {"learning_rate": Between(0.02, 0.5), "trees": (50, 100, 200, 400), "depth": (2, 3, 4, 5, 6)},
    "cnn": {**_STEPS, "filters": (4, 8, 16), "dense": (32, 64, 128), "dropout": Between(0, 0.3), "focal_gamma": (0, 2)},
    "pfn": {**_STEPS, "phi": (32, 64, 128), "f": (50, 100, 200)},
    "vae": {**_STEPS, "filters": (4, 8, 16), "latent": (2, 3, 5, 8), "kl_weight": Between(0.01, 2)},
}


def recipe(name: str, preset: str, per_class: int, changes: Mapping[str, Any] | None = None) -> Recipe:
    """A preset, with changes. The fast one takes more epochs where there are few training clusters `per_class`.

    >>> recipe("cnn", "fast", 700_000).epochs, recipe("cnn", "fast", 7000).epochs, recipe("cnn", "paper", 7000).epochs
    (4, 28, 50)
    """
    base = PRESETS[preset][name]
    values = base.model_dump()
    changed = {known_name(key, values, f"{name} setting"): value for key, value in (changes or {}).items()}
    if isinstance(changed.get("features"), str):
        changed["features"] = changed["features"].replace(",", " ").split()
    try:
        chosen = type(base).model_validate(values | changed)
    except ValidationError as error:
        raise BadValueError(f"a setting of the {name} is impossible ({describe(error)})") from error
    if isinstance(chosen, Schedule) and preset == "fast" and "epochs" not in changed:
        steps = (1 if name == "vae" else 2) * per_class / chosen.batch_size
        epochs = max(chosen.epochs, min(math.ceil(_LEAST_STEPS / steps), _MOST_EPOCHS))
        return chosen.model_copy(update={"epochs": epochs})
    return chosen
