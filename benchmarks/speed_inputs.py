"""Simulate the files that `speed.py` works on, in the current folder: python speed_inputs.py SEED gamma|tritium

The detector and the mixtures appear nowhere else in the project, so no setting was chosen on them.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from speed_tasks import CHANNELS, FRAMES, MEGAPIXELS, SPECTRA, emptied

from lowcount import gamma, nuclear, tritium
from lowcount.core.parallel import generator
from lowcount.gamma.demo_detector import demo_calibration
from lowcount.gamma.thinning import thinned
from lowcount.tritium.scenes import Scene, draw_frame

TOP_KEV, START = 2800.0, "2026-03-02T08:00"
ROOM_BQ = {"K-40": 3.0, "Pb-214": 0.4, "Bi-214": 0.4, "Ac-228": 0.2, "Pb-212": 0.2, "Tl-208": 0.07}
STANDARD_BQ = {"Am-241": 600, "Cd-109": 2500, "Co-57": 150, "Sn-113": 500, "Cs-137": 600, "Y-88": 900, "Co-60": 700}
SAMPLE_BQ = {"Cs-137": 4.0, "Co-60": 2.0, "Cs-134": 1.0, "Sb-125": 2.0}
SETUP = """
[detector]
diameter_mm = 63
length_mm = 52
core = {{ diameter_mm = 9, depth_mm = 37 }}

[shield]
material = "Pb"
inner_diameter_mm = 250
inner_height_mm = 380
thickness_mm = 80

[sample]
shape = "cylinder"
diameter_mm = 64
height_mm = 22
material = "CaCO3"
density_g_cm3 = 1.3

[background]
file = "blank-{channels}.Spe"

[[standard]]
file = "standard-{channels}.Spe"
reference_time = {start}:00
uncertainty_percent = 2
activity_bq = {{ {activities} }}
"""


def joined(spectrum, channels):
    """The same count on fewer channels."""
    width_kev = TOP_KEV / channels
    counts = spectrum.counts.reshape(channels, -1).sum(axis=1)
    return replace(spectrum, counts=counts, energy_coefficients=(width_kev / 2, width_kev))


def link_first(paths, number, folder):
    emptied(folder)
    for path in paths[:number]:
        os.link(path, Path(folder) / Path(path).name)


def of_gamma(seed):
    activities = ", ".join(f"{name} = {bq}" for name, bq in STANDARD_BQ.items())
    for channels in CHANNELS:
        Path(f"gamma-{channels}.toml").write_text(SETUP.format(channels=channels, start=START, activities=activities))
    plan = (STANDARD_BQ, 300), ({}, 86400), (SAMPLE_BQ, 180_000)
    settings = {"start": START, "channels": CHANNELS[-1], "top_kev": TOP_KEV}
    standard, blank, long = (
        gamma.simulate(f"gamma-{CHANNELS[0]}.toml", ROOM_BQ | bq, live_s, seed=3 * seed + index, **settings).spectrum
        for index, (bq, live_s) in enumerate(plan)
    )
    random = generator(seed)
    counts = {"standard": standard, "blank": blank, "sample": thinned(long, 0.02, random)}
    for channels in CHANNELS:
        for name, spectrum in counts.items():
            gamma.write(joined(spectrum, channels), f"{name}-{channels}.Spe")
        gamma.calibrate(f"gamma-{channels}.toml", f"{channels}.cal")

    demo_calibration()  # which `gamma compare` then finds in the cache
    emptied("spectra")
    paths, long = [f"spectra/{index}.Spe" for index in range(SPECTRA[-1])], joined(long, CHANNELS[1])
    for path in paths:
        gamma.write(thinned(long, 0.02, random), path)
    for number in SPECTRA:
        link_first(paths, number, f"spectra-{number}")
    for name in (*SAMPLE_BQ, "Eu-152"):  # for a peer that has no nuclear data of its own
        lines = [
            (line.energy_kev, 100 * line.intensity) for line in nuclear.nuclide(name).lines if line.kind == "gamma"
        ]
        np.savetxt(f"{name}.txt", [line for line in lines if line[0] > 75 and line[1] > 0.05])


def of_tritium(seed):
    for index, (name, activity) in enumerate({"frames": 150, "blanks": 0}.items()):
        number = FRAMES[-1] if activity else FRAMES[1]
        paths = tritium.simulate(emptied(name), activity_mbq_ul=activity, frames=number, seed=3 * seed + index).files
        for size in FRAMES[: 3 if activity else 2]:
            link_first(paths, size, f"{name}-{size}")
    paths = tritium.simulate(
        emptied("fe55"), source="fe55", events_per_frame=4000, frames=FRAMES[-1], seed=3 * seed + 2
    ).files
    for size in FRAMES:
        link_first(paths, size, f"fe55-{size}")

    setup = tritium.Setup()
    for megapixels in MEGAPIXELS:
        shape = 1, round(megapixels * 1e6 / 6400), 6400
        scene = Scene(setup, tritium.Response.of(setup.sensor), source_per_cm2_h=300, shape=shape)
        np.save(f"pixels-{megapixels}.npy", draw_frame(scene, generator(seed))[0].images[0].pixels[:, :6400])
    tritium.clusters(paths[0])  # so that no later timing has to compile


if __name__ == "__main__":
    {"gamma": of_gamma, "tritium": of_tritium}[sys.argv[2]](int(sys.argv[1]))
