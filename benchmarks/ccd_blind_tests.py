"""Bias, coverage and false alarms of the tritium assay.

python benchmarks/ccd_blind_tests.py [--only trials|frames] [--trials 2000] [--case TEXT]

`trials` draws each sample and blank from pools of simulated clusters, measures the widths anew, scores, fits and checks
as the assay does. Only the classifier and its templates are reused, between trials whose widths are known equally well.
Its Geant4 cases need LOWCOUNT_DATA. `frames` runs the whole assay once for each case, through FITS files.
"""

import argparse
import math
import os
import re
import tempfile
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path

import numpy as np

from lowcount import tritium
from lowcount.core import defaults
from lowcount.core.parallel import generator
from lowcount.stats import Confidence
from lowcount.transport.deposits import Deposits
from lowcount.tritium import classifiers, event_lists, origins
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.classifiers.likelihood import Likelihood
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.method import Method, Observation
from lowcount.tritium.scenes import Scene, draw_frame
from lowcount.tritium.selection import Selection
from lowcount.tritium.shapes import Shapes, fit_shapes
from lowcount.tritium.tuning import Tuning, tune_to
from lowcount.tritium.widths import Widths

SETUP = tritium.Setup(sensor={"thickness_um": 600})  # that of the Geant4 lists
RESPONSE = tritium.Response.of(SETUP.sensor)
GEANT4_LISTS = {"ice": "E_tritium", "isotropic": "H_isotropic", "beam": "E_gamma"}
POOL_EVENTS = 90_000


@dataclass(frozen=True)
class Case:
    name: str
    activity: float
    hours: float = 24
    blank_hours: float = 24
    background: float = 1.0
    """The sample's over the blank's."""
    widths: float = 1.0
    field: str = "isotropic"
    geant4: bool = False
    our_rate: bool = False
    """Geant4's events at the built-in engine's deposition factor."""


CASES = [
    *(Case("24 h", activity) for activity in (0, 3, 20)),
    *(Case("1 h", activity, 1, 1) for activity in (0, 20, 200, 10_000)),
    Case("1 h, blank of 10 h", 0, 1, 10),
    Case("4 min, blank of 18 min", 0, 0.06, 0.3),
    Case("24 h, beam", 3, field="beam"),
    *(Case("24 h, Geant4", activity, geant4=True) for activity in (0, 3, 20)),
    Case("1 h, Geant4", 10_000, 1, 1, geant4=True),
    Case("1 h, Geant4 at our rate", 10_000, 1, 1, geant4=True, our_rate=True),
    *(Case("8 h, background +30 %", activity, 8, 8, background=1.3) for activity in (0, 10)),
    Case("8 h, background -30 %", 10, 8, 8, background=0.7),
    *(Case("8 h, widths +3 %", activity, 8, 8, widths=1.03) for activity in (0, 10)),
    Case("8 h, widths -3 %", 10, 8, 8, widths=0.97),
]


def some(shapes, which):
    return Shapes(*(getattr(shapes, field.name)[which] for field in fields(shapes)))


@dataclass(frozen=True, eq=False)
class Fitted(Likelihood):
    """The likelihood classifier for clusters whose `row` is their place among shapes that are already fitted."""

    shapes: Shapes = None

    def score(self, clusters):
        return self.score_shapes(some(self.shapes, clusters.row))


def geant4_list(origin):
    return Deposits.load(Path(os.environ["LOWCOUNT_DATA"]) / "geant4" / f"{GEANT4_LISTS[origin]}_events.npz")


@cache
def deposits(origin, geant4):
    return geant4_list(origin) if geant4 else origins.events(origin, SETUP, POOL_EVENTS, seed=11)


@cache
def pool(field, geant4, widths):
    """The candidates of both classes, their shapes, and for each class its span and its candidates per event."""
    parts, spans = [], []
    for origin in ("ice", field):
        listed = deposits(origin, geant4)
        repeats = math.ceil(POOL_EVENTS / listed.n_events)
        found = Clusters.join([RESPONSE.wider(widths).clusters(listed, seed)[0] for seed in range(repeats)])
        first = sum(map(len, parts))
        parts.append(found[found.candidates()])
        spans.append((first, first + len(parts[-1]), len(parts[-1]) / (repeats * listed.n_events)))
    clusters = Clusters.join(parts)
    no_stamps = np.empty((len(clusters), 0, 0), np.float16)
    shapes = fit_shapes(clusters)
    return replace(clusters, row=np.arange(len(clusters)), stamps_in_sigmas=no_stamps), shapes, spans


@cache
def method_for(scatter, uncertainty_step):
    conditions = Conditions(SETUP, replace(RESPONSE, width_scatter=scatter), 1.5**uncertainty_step)
    return Method.of(Tuning(conditions, {1: RESPONSE.widths}), classifiers.builder("likelihood"))


def trial(case, deposition, rng):
    clusters, shapes, spans = pool(case.field, case.geant4, case.widths)
    sample_cm2_h, blank_cm2_h = defaults.AREA_CM2 * np.array([case.hours, case.blank_hours])

    def draw(span, events):
        return rng.integers(*span[:2], size=rng.poisson(events * span[2]))

    background = defaults.BACKGROUND_PER_CM2_H
    signal = draw(spans[0], case.activity * deposition * sample_cm2_h)
    sample = np.concatenate([signal, draw(spans[1], case.background * background * sample_cm2_h)])
    blank = draw(spans[1], background * blank_cm2_h)

    both = np.concatenate([sample, blank])
    widths = Widths.of_shapes(some(shapes, both), np.full(len(both), RESPONSE.noise_e))
    tuning = tune_to({1: widths}, {1: 1}, RESPONSE.noise_e, SETUP, None)
    known = tuning.conditions
    built = method_for(known.response.width_scatter, round(math.log(known.width_uncertainty, 1.5)))
    classifier = Fitted(**vars(built.selection.classifier), shapes=shapes)
    selection = Selection(classifier, replace(built.selection.tuning, widths=tuning.widths))
    tallies = (selection.tally(clusters[side], 1) for side in (sample, blank))
    seen = Observation(*tallies, sample_cm2_h, blank_cm2_h, {1: 1.0})
    return Method(selection, built.templates).apply(seen, Confidence())[0]


def trials(count, only):
    print(f"{'case':24} {'mBq/ul':>7} {'bias':>20} {'coverage':>9} {'detected':>9} {'refused':>8} {'limit':>7}")
    for seed, case in enumerate(CASES):
        if not re.search(only, case.name) or (case.geant4 and "LOWCOUNT_DATA" not in os.environ):
            continue
        listed = (
            event_lists.imported(deposits("ice", True), "ice", SETUP) if case.geant4 and not case.our_rate else None
        )
        deposition = event_lists.deposition_per_cm2(listed, SETUP)
        results = [trial(case, deposition, generator(seed, number)) for number in range(count)]
        given = [result for result in results if not math.isnan(result.value)]
        misses = np.array([result.value - case.activity for result in given])
        covered = np.mean(np.abs(misses) <= [result.counting_uncertainty for result in given])
        scale, unit = (case.activity / 100, "%") if case.activity else (misses.std(), "sigma")
        bias = f"{misses.mean() / scale:+.2f} +- {misses.std() / np.sqrt(count) / scale:.2f} {unit}"
        shares = f"{covered:9.1%} {np.mean([r.detected for r in results]):9.1%} {1 - len(given) / count:8.1%}"
        limit = np.median([result.detection_limit or math.inf for result in given])
        print(f"{case.name:24} {case.activity:7} {bias:>20} {shares} {limit:7.3g}", flush=True)


def written(scene, count, seed, folder, layout):
    """FITS files of a scene, and the source's events in them."""
    from astropy.io import fits

    folder.mkdir()
    events = 0
    for number in range(count):
        frame, (from_source, _) = draw_frame(scene, generator(*seed, number))
        events += from_source
        hdus = [fits.ImageHDU(image.pixels.astype(np.int32)) for image in frame.images]
        for hdu in hdus:
            hdu.header.update(EXPTIME=scene.exposure_s, GAIN=(scene.gain_adu_per_e, "[ADU/e-]"))
            if layout:
                hdu.header["DATASEC"] = f"[1:{scene.shape[2]},1:{scene.shape[1]}]"
        fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(folder / f"{number}.fits")
    return events


def frames(only):
    base = Scene(SETUP, RESPONSE, exposure_s=3600, shape=(2, 550, 3200))
    heavy = replace(base, background_per_cm2_h=250, muons_per_cm2_h=0)
    noisy = replace(heavy, response=replace(RESPONSE, noise_e=12))
    cases = {
        "defaults": (2000, base, base),
        "frames of 219 s": (10_000, *[replace(base, exposure_s=219, shape=(4, 550, 3200))] * 2),
        "crowded": (10_000, base, base),
        "crowded, at the end of the linear range": (24_000, base, base),
        "no layout in the header": (2000, base, base),
        "widths +3 %": (2000, *[replace(base, response=RESPONSE.wider(1.03))] * 2),
        "widths +60 %": (2000, *[replace(base, response=RESPONSE.wider(1.6))] * 2),
        "noisier, shorter blank of one amplifier": (2000, heavy, replace(noisy, exposure_s=1800, shape=(1, 550, 3200))),
        "noisier sample": (2000, noisy, heavy),
        "background +30 %": (2000, replace(heavy, background_per_cm2_h=325), heavy),
    }
    deposition = origins.deposition_per_cm2(SETUP)
    print(f"{'case':42} {'mBq/ul':>7} {'pile-up':>8} {'measured / true':>16}")
    for seed, (name, (activity, sample, blank)) in enumerate(cases.items()):
        if not re.search(only, name):
            continue
        sample, cm2_h = (
            replace(sample, source_per_cm2_h=activity * deposition),
            sample.area_cm2 * sample.exposure_s / 3600,
        )
        count = max(round(15_000 / (sample.source_per_cm2_h * cm2_h)), 3)
        with tempfile.TemporaryDirectory() as folder:
            paths, layout = (Path(folder) / "sample", Path(folder) / "blank"), "layout" not in name
            events = written(sample, count, (seed, 0), paths[0], layout)
            written(blank, 8, (seed, 1), paths[1], layout)
            answer = tritium.assay(paths[0], blank=paths[1], setup=SETUP)
        # The truth is the events that were drawn, which takes their own Poisson scatter out of the comparison.
        true = events / (count * cm2_h * deposition)
        scatter = math.sqrt(max((answer[0].counting_uncertainty / true) ** 2 - 1 / events, 0))
        ratio = f"{answer[0].value / true:9.3f} +- {scatter:.3f}"
        print(f"{name:42} {activity:7} {answer.measurement.pile_up_loss:8.0%} {ratio}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", choices=["trials", "frames"])
    parser.add_argument("--case", default="", help="only the cases whose name matches this pattern")
    arguments = parser.parse_args()
    if arguments.only != "frames":
        trials(arguments.trials, arguments.case)
    if arguments.only != "trials":
        frames(arguments.case)
