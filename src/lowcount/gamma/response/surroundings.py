"""Peaks that come from no nuclide in the sample. They are fitted, so that no nuclide is blamed for them."""

from __future__ import annotations

ANNIHILATION = "annihilation"


def _k_series(alpha2: float, alpha1: float, beta3: float, beta1: float, beta2: float) -> list[tuple[float, float]]:
    return [(alpha2, 0.59), (alpha1, 1.0), (beta3, 0.12), (beta1, 0.23), (beta2, 0.08)]


BACKGROUND_SOURCES: dict[str, list[tuple[float, float]]] = {
    ANNIHILATION: [(510.999, 1.0)],
    # Fluorescence of shields and heavy samples (Bearden 1967), with the usual proportions of a K series.
    "W X-rays": _k_series(57.982, 59.318, 66.951, 67.244, 69.067),
    "Pb X-rays": _k_series(72.805, 74.969, 84.450, 84.938, 87.300),
    "Bi X-rays": _k_series(74.815, 77.107, 86.830, 87.349, 89.784),
    "Th X-rays": _k_series(89.957, 93.350, 104.819, 105.604, 108.582),
    "U X-rays": _k_series(94.654, 98.434, 110.421, 111.298, 114.445),
    # Cosmic-ray neutrons in the crystal and the shield (Heusser 1995, Annu. Rev. Nucl. Part. Sci. 45, 543).
    "neutrons on Ge-72": [(66.73, 1.0)],
    "neutrons on Ge-74": [(139.68, 1.0)],
    "neutrons on Ge-70": [(198.39, 1.0)],
    "neutrons on Cd-113": [(558.46, 1.0), (651.26, 0.17)],
    "neutrons on Cu-63": [(669.62, 0.8), (962.06, 1.0)],
    "neutrons on Pb-206": [(803.06, 1.0)],
    "neutrons on H-1": [(2223.25, 1.0)],
}
"""By name: the energies in keV, and the rough proportions of their peaks."""
