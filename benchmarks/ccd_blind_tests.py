"""Bias, coverage and false alarms of the tritium assay on simulated frames.

python benchmarks/ccd_blind_tests.py [--trials 2000]

`bias` runs the whole assay once for each case, on enough frames for a counting error near 1 %. `coverage` draws,
reduces and counts new frames for every trial, but builds the classifier and efficiency once for each activity.
"""

import argparse
from dataclasses import replace

import numpy as np

from lowcount import tritium
from lowcount.core.parallel import generator
from lowcount.stats import Confidence
from lowcount.tritium import classifiers, origins
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.method import Method
from lowcount.tritium.reduction import reduce_image
from lowcount.tritium.simulation import Scene, draw_frame

SETUP = tritium.Setup()
RESPONSE = tritium.Response.of(SETUP.sensor)
PER_ACTIVITY = origins.deposition_per_cm2(SETUP)


def frames(scene, count, *seed, bare=False):
    drawn = [draw_frame(scene, generator(*seed, number))[0] for number in range(count)]
    if not bare:
        return drawn
    unstated = {"active_columns": None, "active_rows": None, "overscan_columns": None}
    return [replace(f, images=tuple(replace(image, **unstated) for image in f.images)) for f in drawn]


def bias():
    base = Scene(SETUP, RESPONSE, exposure_s=3600, shape=(2, 550, 3200))
    heavy = replace(base, background_per_cm2_h=250, muons_per_cm2_h=0)
    noisy = replace(heavy, response=replace(RESPONSE, noise_e=12))
    other = replace(base, response=RESPONSE.wider(1.6))
    cases = {
        "defaults": (2000, base, base, False),
        "crowded (half the area covered)": (15_000, base, base, False),
        "no layout in the header": (2000, base, base, True),
        "widths 3 % off the set-up's": (2000, *[replace(base, response=RESPONSE.wider(1.03))] * 2, False),
        "widths 60 % off": (2000, other, other, False),
        "noisier, shorter blank with one amplifier": (
            *(2000, heavy),
            *(replace(noisy, exposure_s=1800, shape=(1, 550, 3200)), False),
        ),
        "noisier sample": (2000, noisy, heavy, False),
        "beam field": (2000, *[replace(heavy, field="beam")] * 2, False),
    }
    print(f"{'case':44} {'measured / true':>18}")
    for seed, (name, (activity, sample, blank, bare)) in enumerate(cases.items()):
        sample = replace(sample, source_per_cm2_h=activity * PER_ACTIVITY)
        count = max(20_000 // activity, 3)
        answer = tritium.assay(frames(sample, count, seed, 0, bare=bare), blank=frames(blank, 6, seed, 1, bare=bare))
        print(f"{name:44} {answer[0].value / activity:9.3f} +- {answer[0].counting_uncertainty / activity:.3f}")


def counted(sample, blank, *seed):
    pair = [frames(scene, 1, *seed, side)[0] for side, scene in enumerate((sample, blank))]
    return count_candidates(*([reduce_image(f, image, SETUP.readout) for image in f.images] for f in pair), SETUP)


def coverage(trials):
    blank = Scene(SETUP, RESPONSE, muons_per_cm2_h=5, exposure_s=20 * 3600, shape=(1, 250, 640))
    long = replace(blank, shape=(4, 550, 3200))
    print(f"{'mBq/ul':>7} {'counts':>7} {'bias':>16} {'coverage':>9} {'detected':>9}")
    for seed, activity in enumerate((0, 20, 200)):
        rate = activity * PER_ACTIVITY
        sample = replace(blank, source_per_cm2_h=rate)
        first = counted(replace(long, source_per_cm2_h=rate), long, 100 + seed)
        method = Method.build(first, SETUP, None, classifiers.builder(None))
        runs = [method.apply(counted(sample, blank, 200 + seed, trial), Confidence()) for trial in range(trials)]
        misses = np.array([result.value - activity for result, _ in runs])
        sigmas = np.array([result.counting_uncertainty for result, _ in runs])
        scale, unit = (activity / 100, "%") if activity else (misses.std(), "sigma")
        shift = f"{misses.mean() / scale:+.2f} +- {misses.std() / np.sqrt(trials) / scale:.2f} {unit}"
        counts, detected = np.mean([(m.sample_counts, result.detected) for result, m in runs], axis=0)
        print(f"{activity:7} {counts:7.1f} {shift:>16} {np.mean(np.abs(misses) <= sigmas):9.1%} {detected:9.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", choices=["bias", "coverage"])
    arguments = parser.parse_args()
    if arguments.only != "coverage":
        bias()
    if arguments.only != "bias":
        coverage(arguments.trials)
