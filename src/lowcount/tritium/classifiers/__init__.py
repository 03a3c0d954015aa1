"""Classifiers, which score how much a cluster looks like tritium. To add one, add its builder to BUILDERS."""

from __future__ import annotations

from collections.abc import Callable

from lowcount.core.errors import BadValueError, nearest
from lowcount.tritium.classifiers import classical
from lowcount.tritium.classifiers.interface import Classifier, Conditions

BUILDERS: dict[str, Callable[[Conditions], Classifier]] = {"classical": classical.build}
DEFAULT = "classical"


def builder(name: str | None) -> Callable[[Conditions], Classifier]:
    """What builds the classifier of this name, or the default one."""
    key = (name or DEFAULT).strip().lower()
    if key not in BUILDERS:
        raise BadValueError(f"there is no classifier '{name}'", nearest(key, BUILDERS))
    return BUILDERS[key]
