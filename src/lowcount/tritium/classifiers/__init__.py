"""Classifiers, which score how much a cluster looks like tritium. To add one, add its builder to BUILDERS."""

from __future__ import annotations

from functools import partial

from lowcount.core.errors import BadValueError, nearest
from lowcount.core.files import PathLike
from lowcount.tritium.classifiers import classical, likelihood, trained
from lowcount.tritium.classifiers.interface import Builder

BUILDERS: dict[str, Builder] = {"likelihood": likelihood.build, "classical": classical.build}
BUILDERS |= {name: partial(trained.shipped, name) for name in trained.TITLES}
DEFAULT = "likelihood"


def builder(name: str | None, model: PathLike | None = None) -> Builder:
    """What builds the classifier of this name, the one in a model file, or else the default one."""
    key = name.strip().lower() if name else None
    if key and key not in BUILDERS:
        raise BadValueError(f"there is no classifier '{name}'", nearest(key, BUILDERS))
    if model is None:
        return BUILDERS[key or DEFAULT]
    return partial(trained.from_file, model, key)
