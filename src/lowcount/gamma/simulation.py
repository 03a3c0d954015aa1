"""`simulate`: an ordinary spectrum file of a sample whose activities are known."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from lowcount.core import defaults
from lowcount.core.display import Displayed, Table
from lowcount.core.errors import BadValueError, TooLargeError
from lowcount.core.files import PathLike, refuse_overwrite, write_text
from lowcount.core.jsonable import plain
from lowcount.core.parallel import Progress, generator
from lowcount.core.provenance import Provenance
from lowcount.core.units import parse_time
from lowcount.gamma.fitting.shape import WIDTH, Shape
from lowcount.gamma.formats import write
from lowcount.gamma.forward import recorded
from lowcount.gamma.setups import Setup, by_library_name
from lowcount.gamma.spectrum import Spectrum, check_channel_number
from lowcount.gamma.times import lasting_half_life_s
from lowcount.nuclear import mean_activity_factor, nuclide, table_version
from lowcount.transport.germanium import decay_pulses

MAX_DECAYS = 1e10


@dataclass(frozen=True, repr=False)
class Simulated(Displayed):
    """A simulated spectrum and its truth: the activities at the start of the count."""

    spectrum: Spectrum
    activity_bq: Mapping[str, float]
    decays: Mapping[str, int]
    provenance: Provenance

    def to_dict(self) -> dict[str, Any]:
        count = {"source": self.spectrum.source, "live_s": self.spectrum.live_s, "start": self.spectrum.start}
        truth = {"activity_bq": self.activity_bq, "decays": self.decays, "provenance": self.provenance}
        return plain({"format": "lowcount gamma truth", "version": 1, **count, **truth})

    def tables(self) -> Sequence[Table]:
        rows = [(name, f"{bq:g}", f"{self.decays[name]:,}") for name, bq in self.activity_bq.items()]
        note = f"Simulated: {self.spectrum.counts.sum():,.0f} counts in {self.spectrum.live_s:g} s."
        return [Table(self.spectrum.source, ("Nuclide", "Bq", "Decays"), rows, [note])]


def simulate(
    setup: PathLike | Setup,
    activity_bq: Mapping[str, float],
    live_s: float,
    output: PathLike | None = None,
    *,
    start: datetime | str = defaults.START,
    channels: int = defaults.CHANNELS,
    top_kev: float = defaults.TOP_KEV,
    fwhm_1332_kev: float = defaults.FWHM_1332_KEV,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Simulated:
    """Follow every decay of a count through a set-up's geometry. There is no dead time and no room background.

    `output` ends in .n42 or .spe, and the truth is written beside it, with `.truth.json` added to its name.
    """
    path, setup = (None, setup) if isinstance(setup, Setup) else (setup, Setup.load(setup))
    refuse_overwrite(output, [path])
    geometry, shape = setup.geometry(path), usual_shape(channels, top_kev, fwhm_1332_kev)
    activities = {name: float(bq) for name, bq in by_library_name(dict(activity_bq)).items()}
    if not 0 < live_s < np.inf or not all(0 <= bq < np.inf for bq in activities.values()):
        raise BadValueError("the live time or an activity is negative or not a number", "Give positive numbers")
    means = {
        name: bq * live_s * mean_activity_factor(lasting_half_life_s(name), 0, live_s)
        for name, bq in activities.items()
    }
    if sum(means.values()) > MAX_DECAYS:
        raise TooLargeError(
            f"that is {sum(means.values()):.2g} decays, and the limit is {MAX_DECAYS:g}", "Count for less"
        )

    random, counts, done = generator(seed), np.zeros(channels), 0
    decays = {name: int(random.poisson(mean)) for name, mean in means.items()}
    for name, number in decays.items():
        arguments = (geometry.detector, geometry.sample, nuclide(name).scheme, number, geometry.shield)
        for batch in decay_pulses(*arguments, seed=int(random.integers(2**62)), executor=executor) if number else ():
            counts += recorded(shape, batch.edep_kev, random)
            done += batch.n_primaries
            if progress:
                progress(done, sum(decays.values()))

    title = "Simulated: " + (", ".join(f"{name} {bq:g} Bq" for name, bq in activities.items()) or "nothing")
    per_channel = top_kev / channels
    spectrum = Spectrum(
        counts, live_s, live_s, parse_time(start), (per_channel / 2, per_channel), str(output or "simulated"), title
    )
    settings = {"channels": channels, "top_kev": top_kev, "fwhm_1332_kev": fwhm_1332_kev, "seed": seed}
    simulated = Simulated(spectrum, activities, decays, Provenance.of([path], settings, decay_data=table_version()))
    if output is not None:
        write(spectrum, output)
        write_text(Path(f"{output}.truth.json"), json.dumps(simulated.to_dict(), indent=1))
    return simulated


def usual_shape(channels: int, top_kev: float, fwhm_1332_kev: float) -> Shape:
    """A linear energy scale from zero, and the peaks of a usual detector with this width."""
    check_channel_number(channels)
    if not (10 <= top_kev <= 20_000 and 0.1 <= fwhm_1332_kev <= 100):
        raise BadValueError("the top energy or the peak width is impossible", "Give keV, such as 3000 and 1.95")
    typical = Shape.typical(np.linspace(0, top_kev, channels + 1))
    parameters = typical.parameters.copy()
    parameters[WIDTH] += 2 * np.log(fwhm_1332_kev / typical.fwhm_kev(np.array(1332.5)))
    return typical.changed(parameters)
