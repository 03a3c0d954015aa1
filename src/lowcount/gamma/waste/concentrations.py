"""Units of activity concentration, by mass and by volume."""

from __future__ import annotations

from lowcount.core.errors import BadValueError, MissingValueError
from lowcount.core.sheets import unit_key

BY_MASS = {"bq/g": 1.0, "bq/kg": 1e-3, "kbq/kg": 1.0, "kbq/g": 1e3, "pci/g": 0.037, "nci/g": 37.0}
"""In Bq/g."""
BY_VOLUME = {"ci/m3": 3.7e4, "uci/cm3": 3.7e4, "uci/ml": 3.7e4, "bq/cm3": 1.0, "bq/ml": 1.0, "bq/l": 1e-3}
"""In Bq/cm3."""


def known_unit(unit: str) -> str:
    """A unit of concentration, as `BY_MASS` or `BY_VOLUME` spells it."""
    if (key := unit_key(unit)) not in BY_MASS | BY_VOLUME:
        raise BadValueError(f"'{unit}' is not a unit of concentration", "Use Bq/g, Bq/kg, nCi/g or Ci/m3")
    return key


def in_bq_per_g(unit: str, density_g_cm3: float | None) -> float:
    """One of a unit, in Bq/g.

    >>> in_bq_per_g("nCi/g", None), in_bq_per_g("Ci/m3", 2.0)
    (37.0, 18500.0)
    """
    key = known_unit(unit)
    if key in BY_MASS:
        return BY_MASS[key]
    if density_g_cm3 is None:
        mend = "Give the volume that the counted mass fills, such as --waste-volume 0.5L"
        raise MissingValueError(f"{unit} needs the waste's volume, and the sample is described with none", mend)
    return BY_VOLUME[key] / density_g_cm3
