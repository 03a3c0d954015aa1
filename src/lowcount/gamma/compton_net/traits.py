"""The few numbers by which a model tells whether a detector is like the one that it was trained for."""

from __future__ import annotations

import numpy as np

from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.forward import photon_continuum
from lowcount.gamma.response.templates import Templates

WIDTH, CONTINUUM = "peak width at 662 keV", "continuum per peak count at 662 keV"
_EFFICIENCIES_KEV = np.array([60.0, 662.0, 1332.0])
EFFICIENCIES = tuple(f"peak efficiency at {energy:.0f} keV" for energy in _EFFICIENCIES_KEV)


def traits(templates: Templates, shape: Shape | None) -> dict[str, float]:
    """Those that are known of a detector and its sample."""
    middle_kev, found = _EFFICIENCIES_KEV[1:2], {}
    if templates.response.continuum is not None:
        found = dict(zip(EFFICIENCIES, templates.response.peak_at(_EFFICIENCIES_KEV).tolist(), strict=True))
        found[CONTINUUM] = float(photon_continuum(templates.response, middle_kev, np.ones(1))[-1])
    return found | ({WIDTH: float(shape.fwhm_kev(middle_kev)[0])} if shape else {})
