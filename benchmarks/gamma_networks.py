"""The tests that the gamma paper lacks: every method on short counts thinned from real spectra.

    LOWCOUNT_DATA=... python benchmarks/gamma_networks.py [--trials 2000] [--only mixture] [--keep FOLDER]
    LOWCOUNT_DATA=... python benchmarks/gamma_networks.py --paper MODEL

The first runs the fits and the shipped network, which has seen no measured spectrum; it takes half an hour of one core.
The second fine-tunes a paper's network on the Quito detector's responses at 0 cm, and runs it on the same short counts.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from gamma_data import HPGE, calibration, lbnl_file, lbnl_setup, point, quito_file, quito_halves

from lowcount import gamma
from lowcount.core.errors import InputError
from lowcount.core.parallel import generator, one_blas_thread
from lowcount.gamma.compton_net.database import LINES_KEV
from lowcount.gamma.compton_net.method import loaded
from lowcount.gamma.compton_net.paper import line_row
from lowcount.gamma.detectors import Detector
from lowcount.gamma.fitting.presence import exceeds
from lowcount.gamma.setups import changed_sample
from lowcount.gamma.thinning import halves, thinned
from lowcount.gamma.transfer import templates_for
from lowcount.workflows.gamma_paper.methods import PAPER, Methods

MOST_KEPT = 0.02


@dataclass
class Case:
    name: str
    detector: Detector
    spectrum: gamma.Spectrum
    nuclide: str
    peak_counts: float
    """Of the nuclide's highest line; 0 if it is absent, and then the spectrum is dealt out, each pulse once."""
    share: float = MOST_KEPT

    def shorts(self, share, trials):
        random, left = generator(1, int(self.peak_counts)), self.spectrum.counts.astype(int)
        for trial in range(trials):
            if self.peak_counts:
                yield thinned(self.spectrum, share, random)
            else:
                counts = random.binomial(left, 1 / (round(1 / share) - trial))
                left -= counts
                yield gamma.Spectrum(counts, self.spectrum.live_s * share)


def placed(known, distance_cm, blank=None):
    templates = templates_for(known, changed_sample(known.sample, point(distance_cm)))
    return replace(Detector.of(known, blank), templates=templates)


def summed(*spectra):
    """As if the sources had been counted one after the other, into one spectrum."""
    live_s = sum(spectrum.live_s for spectrum in spectra)
    return gamma.Spectrum(sum(spectrum.counts for spectrum in spectra), live_s, live_s)


def quito_cases(close, tested):
    def at(name, distance_cm):
        return gamma.read(quito_file(name, distance_cm))

    yield Case("Quito, same count", Detector.of(close), tested["Cs-137"], "Cs-137", 75)
    further = placed(close, 5)
    yield Case("Quito, other day and distance", further, at("Cs-137", 5), "Cs-137", 75)
    yield Case("Quito, other day and distance", further, at("Cs-137", 5), "Cs-137", 500)
    yield Case("Quito, other day and distance", further, at("Co-60", 5), "Co-60", 75)
    yield Case("Quito, over the room's background", placed(close, 20), at("Cs-137", 20), "Cs-137", 75)
    mixture = summed(at("Cs-137", 5), at("Co-60", 5), at("Am-241", 5))
    yield Case("Quito, mixture under Co-60", further, mixture, "Cs-137", 75)
    yield Case("Quito, absent under Co-60", further, at("Co-60", 5), "Cs-137", 0, 1 / 2000)


def other_cases(folder):
    lbnl = calibration("lbnl-5-15cm", lbnl_setup([5, 15]), folder)
    yield Case("LBNL, other distance", placed(lbnl, 10), gamma.read(lbnl_file("Cs-137", 10)), "Cs-137", 75)
    iaea = calibration("iaea", HPGE / "iaea2002/small.toml", folder)
    yield Case(
        "IAEA, mixture of five", Detector.of(iaea), gamma.read(HPGE / "iaea2002/chn/maritsmall.Chn"), "Co-60", 75
    )
    blank, tested = halves(lbnl.blank.spectrum, generator(2))
    yield Case("LBNL, absent from a blank", Detector.of(lbnl, blank), tested, "Cs-137", 0, 1 / 2000)


def run(case, trials, paper):
    whole, line_kev = case.detector.fit(case.spectrum, (case.nuclide,)), LINES_KEV[case.nuclide][-1]
    row = line_row(whole, case.nuclide, line_kev)
    share, per_count, truth = case.share, 1 / whole.model.lines.per_decay[row], 0.0
    if case.peak_counts:
        share, decays = case.peak_counts / whole.areas[row], whole.rough_estimates[case.nuclide].value
        per_count, truth = decays / whole.areas[row], share * decays
    assert share <= MOST_KEPT
    methods, found, refused = Methods(case.detector, loaded(None)), [], 0
    for short in case.shorts(share, trials if case.peak_counts else min(trials, round(1 / share))):
        try:
            if paper:
                found.append({PAPER: paper.estimate(short.counts, whole.shape.edges_kev, line_kev).times(per_count)})
            else:
                found.append(methods.estimates(short, case.nuclide, line_kev, per_count))
        except InputError:
            refused += 1
    for method in found[0]:
        error = np.array([trial[method].value - truth for trial in found])
        covered = np.mean(np.abs(error) < [trial[method].counting_uncertainty for trial in found])
        if truth:
            cells = f"{error.mean() / truth:+.1%} | {np.abs(error).mean() / truth:.1%} | {covered:.1%} | -"
        else:
            alarms = np.mean([exceeds(trial[method], 0.05) for trial in found])
            cells = f"{error.mean() / per_count:+.2f} counts, {error.mean() / error.std():+.2f} sigma | "
            cells += f"{np.abs(error).mean() / per_count:.2f} counts | {covered:.1%} | {alarms:.1%}"
        print(f"| {case.name} | {case.nuclide} | {case.peak_counts} | {method} | {cells} | {refused} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", default="", help="run the rows whose name holds this")
    parser.add_argument("--keep", help="a folder in which to keep the calibrations and the fine-tuned model")
    parser.add_argument("--paper", help="a model of the preset paper")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, one_blas_thread():
        folder, paper = Path(options.keep or scratch), None
        close, used, tested = quito_halves(folder)
        if options.paper:
            tuned, responses = folder / "quito-paper.model", [used[name] for name in ("Cs-137", "Co-60", "Am-241")]
            if not tuned.exists():
                print(gamma.train(close, tuned, preset="paper", responses=responses, start_from=options.paper))
            paper = loaded(tuned)
        print("| test | nuclide | peak counts | method | bias | mean error | coverage | false alarms | refused |")
        for case in [*quito_cases(close, tested), *(() if paper else other_cases(folder))]:
            if options.only in case.name:
                run(case, options.trials, paper)


if __name__ == "__main__":
    main()
