"""A spectrum as an Ortec SPE file."""

from __future__ import annotations

from lowcount.gamma.formats.record import one_line
from lowcount.gamma.spectrum import Spectrum


def to_text(spectrum: Spectrum) -> str:
    """The spectrum as Maestro lays it out. The format has no time zone, so a remark keeps it."""
    title = one_line(spectrum.title).lstrip('$" ')
    lines = ["$SPEC_ID:", title, "$SPEC_REM:", "DET# 0", "DETDESC# ", "AP# lowcount"]
    if spectrum.start:
        lines += [f"ZONE# {spectrum.start:%z}"] if spectrum.start.tzinfo else []
        lines += ["$DATE_MEA:", f"{spectrum.start:%m/%d/%Y %H:%M:%S}"]
    if spectrum.live_s:
        lines += ["$MEAS_TIM:", f"{spectrum.live_s:.12g} {spectrum.real_s or 0:.12g}"]
    lines += ["$DATA:", f"0 {spectrum.channels - 1}", *(f"{value:8.16g}" for value in spectrum.counts.tolist())]
    if spectrum.energy_coefficients:
        terms = [
            f"{value:.12E}"
            for value in (*spectrum.energy_coefficients, 0.0)[: max(3, len(spectrum.energy_coefficients))]
        ]
        lines += ["$ENER_FIT:", " ".join(terms[:2]), "$MCA_CAL:", str(len(terms)), f"{' '.join(terms)} keV"]
    return "\r\n".join([*lines, ""])
