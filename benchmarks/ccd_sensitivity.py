"""The limits of the likelihood classifier, and the share of measured clusters that it accepts.

python benchmarks/ccd_sensitivity.py [--events 400000] [--only limits|measured]

The limits use the paper's constants. Geant4's lists and the measured frames need LOWCOUNT_DATA.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from ccd_blind_tests import geant4_list

from lowcount import tritium
from lowcount.tritium import classifiers, origins
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.counting import candidates, count_candidates
from lowcount.tritium.method import Method
from lowcount.tritium.sensitivity import Scores, Sensitivity, best_cut
from lowcount.workflows.tritium_paper.procedure import PAPER_FANO_FACTOR, PAPER_PAIR_ENERGY_EV

DATA = os.environ.get("LOWCOUNT_DATA")
BATCH = 50_000
KEV_EDGES = [2, 3, 4, 6, 8, 10, 12, 14, 18]


def limits(events, geant4):
    setup = tritium.Setup(sensor={"thickness_um": 600} if geant4 else {})
    response = replace(
        tritium.Response.of(setup.sensor), pair_energy_ev=PAPER_PAIR_ENERGY_EV, fano_factor=PAPER_FANO_FACTOR
    )

    def halves(classifier, origin, count):
        """Validation and test scores, which share no event."""
        parts = [], []
        for seed in range(max(count // BATCH, 1)):
            deposits = geant4_list(origin) if geant4 else origins.events(origin, setup, BATCH, 500 + seed)
            clusters, event = response.clusters(deposits, 500 + seed)
            for half, part in enumerate(parts):
                part.append(
                    classifier.score(clusters[clusters.candidates(response.pair_energy_ev) & (event % 2 == half)])
                )
        return map(np.concatenate, parts)

    for field in ("beam", "isotropic"):
        classifier = classifiers.builder("likelihood")(Conditions(setup, response, field=field))
        sets = map(Scores, halves(classifier, "ice", events // 4), halves(classifier, field, events))
        figures = vars(Sensitivity.of(*sets))
        print(f"{'Geant4' if geant4 else 'built-in'} {field}:", *(f"{k} {v:.4g}" for k, v in figures.items()))


def measured(names):
    """Calibrate on HDU 1, and count the clusters of 2 to 18 keV in HDU 4 that pass a cut."""
    source, blank = (Path(DATA) / "ccd" / "lbnl_tritium" / f"{name}.fits.fz" for name in ("tritium", "background"))
    calibration = tritium.calibrate(source, "tritium", setup=tritium.Setup(readout={"hdus": [1]}))
    setup = tritium.Setup(readout={"hdus": [4]})
    readings = (tritium.clusters(path, setup=setup, calibration=calibration).readings for path in (source, blank))
    count = count_candidates(*readings, setup)
    for name in names:
        method = Method.build(count, setup, calibration, classifiers.builder(name))
        selection, predicted = method.selection, method.templates.simulated
        background = selection.tally(selection.tuning.conditions.background, 4)
        tallies = [
            predicted,
            *(selection.tally(candidates(side[0], count.noise_e), 4) for side in (count.sample, count.blank)),
        ]
        cuts = {"Eq. 2": best_cut(Scores(predicted.score, background.score)).threshold}
        cuts["loose"] = np.quantile(predicted.score[predicted.score >= 0], 0.05)
        for label, cut in cuts.items():
            passed = [tally.score[(tally.kev > 2) & (tally.kev < 18)] >= cut for tally in tallies]
            in_range = [tally.kev[(tally.kev > 2) & (tally.kev < 18)] for tally in tallies]
            simulated, seen = (np.histogram(kev, KEV_EDGES)[0] for kev in in_range[:2])
            by_energy = np.histogram(in_range[0][passed[0]], KEV_EDGES)[0] / simulated
            shares = f"predicted {passed[0].mean():.1%} ({by_energy @ seen / seen.sum():.1%} for the measured spectrum)"
            shares += f", tritium frame {passed[1].mean():.1%} of {len(passed[1])}"
            print(f"{name:10} {label:5} cut: {shares}, background frame {passed[2].sum()} of {len(passed[2])}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=400_000, help="of the background; tritium gets a quarter")
    parser.add_argument("--only", choices=["limits", "measured"])
    parser.add_argument("--classifiers", default="likelihood,classical", help="for the measured frames")
    arguments = parser.parse_args()
    if arguments.only != "measured":
        for lists in (False, True) if DATA else (False,):
            limits(arguments.events, lists)
    if arguments.only != "limits" and DATA:
        measured(arguments.classifiers.split(","))
