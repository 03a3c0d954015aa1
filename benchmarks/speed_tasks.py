"""The rows of `speed.py`: each command, the Python call that does the same, and its peers.

In a command `{n}` stands for the size, `{usual}` for the usual number of channels, and `out` is an empty folder.
"""

import os
import shutil
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import lowcount

CHANNELS = 4096, 16384, 163840
SPECTRA = 3, 30, 300
FRAMES = 1, 4, 40
MEGAPIXELS = 1, 7, 70
USUAL = CHANNELS[1]
THIRTY = (
    "Am-241,Cs-137,Co-60,Eu-152,Cs-134,Mn-54,Co-57,Co-58,Fe-59,Zn-65,Se-75,Y-88,Nb-94,Zr-95,Ru-103,Ru-106,Ag-108m,"
    "Ag-110m,Cd-109,Sn-113,Sb-124,Sb-125,I-131,Ba-133,Ce-139,Ce-144,Eu-154,Hg-203,Na-22,Cr-51"
)
MEASURED = Path(os.environ.get("LOWCOUNT_DATA", ".")).resolve() / "hpge/formats/curie/eu_calib_7cm.Spe"
CAVE = Path(lowcount.__file__).parent / "gamma/demo.toml"
"""The same geometry as the Geant4 program's."""
ON_PIXELS = {"sep pixels-{n}.npy": 3, "photutils pixels-{n}.npy": 3}


class Task(NamedTuple):
    """`sizes` are small, usual and ten times the usual; or the last two; or only the usual."""

    name: str
    command: str | None
    call: Callable | None
    sizes: tuple = (None,)
    unit: str = ""
    peers: Mapping[str, int] = MappingProxyType({})
    """Arguments of `speed_peers.py`, and how many of the sizes the peer takes on. Larger ones would take it minutes."""
    inputs: str | None = None
    load: Callable = lambda _: None
    """Brings an input into memory before the warm calls."""
    met_first: bool = False
    """Whether it is among the first things that a user runs."""


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    return Path(folder)


@cache
def loaded(channels):
    return lowcount.gamma.Calibration.load(f"{channels}.cal")


@cache
def pixels(megapixels):
    return import_module("numpy").load(f"pixels-{megapixels}.npy")


def search(image):
    from lowcount.tritium.clustering import find_clusters
    from lowcount.tritium.pedestal import find_pedestal

    return find_clusters(image, find_pedestal(image))


def workflow(name):
    return import_module(f"lowcount.workflows.{name}")


def of_gamma(name, *fields, **more):
    return Task(f"gamma {name}", *fields, inputs="gamma", **more)


def of_frames(name, command, call, **more):
    return Task(f"tritium {name}", command, call, FRAMES, "frames", inputs="tritium", **more)


TASKS = (
    Task("--help", "--help", None),
    Task("demo", "demo --out out", lambda _: lowcount.demo("out"), met_first=True),
    Task(
        "limits",
        "limits --gross 130 --time 600 --blank 400 --blank-time 2400",
        lambda _: lowcount.limits(130, 600, 400, 2400),
    ),
    of_gamma(
        "info",
        "gamma info sample-{n}.Spe",
        lambda n: lowcount.gamma.read(f"sample-{n}.Spe"),
        CHANNELS,
        "channels",
        peers={"becquerel_read sample-{n}.Spe": 3, "curie_read sample-{n}.Spe": 3},
    ),
    of_gamma(
        "calibrate",
        "gamma calibrate gamma-{n}.toml -o out/new.cal",
        lambda n: lowcount.gamma.calibrate(f"gamma-{n}.toml", "out/new.cal"),
        CHANNELS,
        "channels",
        met_first=True,
    ),
    of_gamma(
        "assay",
        "gamma assay sample-{n}.Spe --calibration {n}.cal",
        lambda n: lowcount.gamma.assay(f"sample-{n}.Spe", loaded(n)),
        CHANNELS,
        "channels",
        peers={"becquerel_fit sample-{n}.Spe": 1, "curie_fit sample-{n}.Spe Cs-137 Co-60 Cs-134 Sb-125": 2},
        met_first=True,
    ),
    of_gamma(
        "assay, measured Eu-152, no calibration",
        "gamma assay {measured}",
        lambda _: lowcount.gamma.assay(MEASURED),
        (16384,),
        "channels",
        peers={"curie_fit {measured} Eu-152": 1},
    ),
    of_gamma(
        "assay, 30 nuclides, --report",
        f"gamma assay sample-{{n}}.Spe --calibration {{n}}.cal --nuclides {THIRTY} --report out/page.html",
        lambda n: lowcount.report.write(
            lowcount.gamma.assay(f"sample-{n}.Spe", loaded(n), nuclides=THIRTY), "out/page.html"
        ),
        CHANNELS,
        "channels",
    ),
    of_gamma(
        "assay, a folder",
        "gamma assay spectra-{n} --calibration {usual}.cal --csv out/table.csv",
        lambda n: lowcount.gamma.assay(f"spectra-{n}", loaded(USUAL)).write_csv("out/table.csv"),
        SPECTRA,
        "spectra",
    ),
    Task(
        "gamma efficiency",
        "gamma efficiency {cave} --energies 661.657 --events {n}",
        lambda n: lowcount.gamma.efficiency(CAVE, [661.657], events=n),
        (50_000, 1_000_000, 10_000_000),
        "photons",
        peers={"geant4 {g4ref} mode=hpge keV=661.657 cave=1 n={n}": 1},
    ),
    of_gamma(
        "simulate",
        "gamma simulate gamma-{usual}.toml --activities Co-60=1 --live-time {n} -o out/count.n42",
        lambda n: lowcount.gamma.simulate(f"gamma-{USUAL}.toml", {"Co-60": 1}, n, "out/count.n42"),
        (10_000, 200_000, 2_000_000),
        "decays",
    ),
    of_gamma(
        "plan",
        "gamma plan sample-{n}.Spe --calibration {n}.cal --precision-percent 2",
        lambda n: lowcount.gamma.plan(loaded(n), f"sample-{n}.Spe", precision_percent=2),
        CHANNELS,
        "channels",
    ),
    of_gamma(
        "check",
        "gamma check standard-{n}.Spe --calibration {n}.cal --history out/history.json",
        lambda n: lowcount.gamma.check("out/history.json", f"standard-{n}.Spe", calibration=loaded(n)),
        CHANNELS,
        "channels",
    ),
    of_gamma(
        "train",
        "gamma train --calibration {usual}.cal --samples {n} -o out/model.json",
        lambda n: lowcount.gamma.train(loaded(USUAL), "out/model.json", samples=n),
        (2000,),
        "samples",
    ),
    of_gamma(
        "compare",
        "gamma compare --samples {n}",
        lambda n: workflow("gamma_paper").compare(samples=n),
        (20, 200),
        "samples",
    ),
    Task(
        "tritium clusters, pedestal and search alone",
        None,
        lambda n: search(pixels(n)),
        MEGAPIXELS,
        "Mpixel",
        peers=ON_PIXELS,
        load=pixels,
        inputs="tritium",
    ),
    Task(
        "tritium clusters, of an array of unknown gain",
        None,
        lambda n: lowcount.tritium.clusters(pixels(n)),
        MEGAPIXELS,
        "Mpixel",
        peers=ON_PIXELS,
        load=pixels,
        inputs="tritium",
    ),
    of_frames(
        "clusters",
        "tritium clusters frames-{n} -o out/table.csv",
        lambda n: lowcount.tritium.clusters(f"frames-{n}").write_csv("out/table.csv"),
    ),
    of_frames(
        "calibrate",
        "tritium calibrate fe55-{n} --source fe55 -o out/new.cal",
        lambda n: lowcount.tritium.calibrate(f"fe55-{n}", "fe55").save("out/new.cal"),
    ),
    of_frames(
        "assay, --report",
        "tritium assay frames-{n} --blank blanks --report out/page.html",
        lambda n: lowcount.report.write(lowcount.tritium.assay(f"frames-{n}", blank="blanks"), "out/page.html"),
        met_first=True,
    ),
    Task(
        "tritium efficiency",
        "tritium efficiency --events {n}",
        lambda n: lowcount.tritium.efficiency(events=n),
        (30_000, 1_000_000, 10_000_000),
        "decays",
        peers={"geant4 {g4ref} mode=ice ice_um=3 planes_nm=10 n={n}": 1},
    ),
    Task(
        "tritium simulate",
        "tritium simulate -o out --activity 150 --frames {n}",
        lambda n: lowcount.tritium.simulate("out", activity_mbq_ul=150, frames=n),
        (1, 2, 20),
        "frames",
    ),
    Task("tritium plan", "tritium plan --target 1", lambda _: lowcount.tritium.plan(1.0)),
    Task(
        "tritium design, of the thickness alone",
        "tritium design --bias-v 150 --pixel-um 15 --noise-e 1 --dead-layer-nm 10 --events {n}",
        lambda n: lowcount.tritium.design(bias_v=150, pixel_um=15, noise_e=1, dead_layer_nm=10, events=n),
        (10_000,),
        "events",
    ),
    Task(
        "tritium train",
        "tritium train --classifier bdt --clusters {n} -o out/model.json",
        lambda n: lowcount.tritium.train("bdt", clusters=n).model.save("out/model.json"),
        (2000, 5000, 50_000),
        "clusters",
    ),
    Task(
        "tritium compare",
        "tritium compare --clusters {n}",
        lambda n: workflow("tritium_paper").compare(clusters=n),
        (2000, 5000, 50_000),
        "clusters",
    ),
    Task(
        "tritium physics",
        "tritium physics --events {n}",
        lambda n: workflow("physics").physics_studies(events=n),
        (2000, 10_000, 100_000),
        "events",
    ),
)
