"""From water to air, for samples that were made by oxidising the air's hydrogen (arXiv:2508.00532, section V)."""

from __future__ import annotations

from lowcount.core import defaults
from lowcount.core.choices import require_positive

AIR_UNIT = "pCi/m3"
HYDROGEN_UG_M3 = defaults.HYDROGEN_UG_M3
"""The H2 in a standard cubic metre that the paper's conversion implies. Its 84 g is the density of the pure gas."""
_MBQ_PER_PCI = 37.0
_WATER_PER_HYDROGEN = 18.015 / 2.016


def mbq_ul_per_pci_m3(hydrogen_ug_m3: float = HYDROGEN_UG_M3) -> float:
    """The activity of the water, for air with 1 pCi per cubic metre.

    >>> round(mbq_ul_per_pci_m3())
    107
    """
    require_positive({"air's hydrogen": hydrogen_ug_m3})
    return _MBQ_PER_PCI / (hydrogen_ug_m3 * _WATER_PER_HYDROGEN / 1000)


def air_factor(air: bool, hydrogen_ug_m3: float | None) -> float | None:
    """The pCi per cubic metre for 1 mBq/ul, if either argument asks for air."""
    if hydrogen_ug_m3 is not None:
        return 1 / mbq_ul_per_pci_m3(hydrogen_ug_m3)
    return 1 / mbq_ul_per_pci_m3() if air else None
