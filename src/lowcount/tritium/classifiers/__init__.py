"""Classifiers, which score how much a cluster looks like tritium. To add one, add its builder to BUILDERS."""

from __future__ import annotations

from functools import partial

from lowcount.core.choices import known_name
from lowcount.core.files import PathLike
from lowcount.tritium.classifiers import classical, likelihood, trained
from lowcount.tritium.classifiers.interface import Builder

BUILDERS: dict[str, Builder] = {"likelihood": likelihood.build, "classical": classical.build}
BUILDERS |= {name: partial(trained.shipped, name) for name in trained.TITLES}
DEFAULT = "likelihood"


def builder(name: str | None, model: PathLike | None = None) -> Builder:
    """What builds the classifier of this name, the one in a model file, or else the default one."""
    key = known_name(name, BUILDERS, "classifier") if name else None
    if model is None:
        return BUILDERS[key or DEFAULT]
    return partial(trained.from_file, model, key)
