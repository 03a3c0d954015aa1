"""Bias, coverage, false alarms and precision of the gamma assay, on short counts thinned from real spectra.

    LOWCOUNT_DATA=... python benchmarks/gamma_low_counts.py [--trials 2000] [--only quito] [--keep FOLDER]

Each trial keeps every count with a fixed chance of at most 2 %, and the full count's result is the truth. No count that
is tested was used for a calibration. It takes about an hour of one core.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from gamma_data import HPGE, calibration, lbnl_file, lbnl_setup, point, quito_halves
from scipy.special import ndtr

from lowcount import gamma
from lowcount.gamma.blanks import fitted_blank
from lowcount.gamma.fitting import continua
from lowcount.gamma.fitting.analysis import analyse
from lowcount.gamma.fitting.blank import RADON_PROGENY
from lowcount.gamma.fitting.survey import survey
from lowcount.gamma.forward import expected_counts, of_photons
from lowcount.gamma.response.templates import Kind
from lowcount.gamma.setups import changed_sample
from lowcount.gamma.thinning import thinned
from lowcount.gamma.transfer import templates_for

ABSENT = ["Mn-54", "Zn-65", "I-131", "Nb-94"]
MOST_KEPT = 0.02
UNKNOWN_KEV = 1052.3
"""No nuclide of the library has its main line here."""


@dataclass
class Case:
    name: str
    calibration: gamma.Calibration
    spectrum: gamma.Spectrum
    nuclide: str
    levels: tuple
    sample: dict | None = None
    blank: gamma.Spectrum | None = None
    scenarios: tuple = ()

    def assay(self, spectrum):
        wanted = [self.nuclide, *ABSENT]
        return gamma.assay(spectrum, self.calibration, sample=self.sample, background=self.blank, nuclides=wanted)

    @property
    def templates(self):
        sample = changed_sample(self.calibration.sample, self.sample) if self.sample else None
        return templates_for(self.calibration, sample)

    def full_fit(self):
        known = self.calibration
        blank = fitted_blank(self.blank or known.blank.spectrum, known.shape, known.lowest_kev, known.radon_variation)
        found = survey(self.spectrum, self.templates, known.shape, lowest_kev=known.lowest_kev)
        return analyse(found, [self.nuclide], blank).fitted


def cases(folder):
    hard = ("gain +0.2 %", "radon doubled", "unknown line")
    close, _, tested = quito_halves(folder)
    yield Case("quito 0 cm", close, tested["Cs-137"], "Cs-137", (50, 500, 5000), scenarios=hard[::2])
    yield Case("quito 0 cm", close, tested["Co-60"], "Co-60", (50,))
    lbnl = calibration("lbnl-5-15cm", lbnl_setup([5, 15]), folder)
    yield Case("lbnl 10 cm", lbnl, gamma.read(lbnl_file("Cs-137", 10)), "Cs-137", (50, 300), point(10))
    iaea, chn = calibration("iaea", HPGE / "iaea2002/small.toml", folder), HPGE / "iaea2002/chn"
    yield Case("iaea mixture", iaea, gamma.read(chn / "maritsmall.Chn"), "Co-60", (50, 5000))
    blank = gamma.read(chn / "BGSMALLPOINT.Chn")
    yield Case("iaea 10 cm", iaea, gamma.read(chn / "Cs137SMALL.Chn"), "Cs-137", (50,), point(10), blank, hard[1:2])


def bound(fitted, nuclide, share):
    """The relative Cramer-Rao bound with known peak shapes and blank, and all but the gamma peaks known to 5 %."""
    model, counts = fitted.updated, np.maximum(fitted.fit.expected, 1e-3) * share
    decays = np.array(list(model.decays.values())) * share
    linear = fitted.linear
    gammas = linear.profiles.counts.take(linear.spans[0]) @ (
        linear.yields * (fitted.model.lines.kind == Kind.GAMMA)[:, None]
    )
    whole = (linear.source_peaks + continua.per_decay(model)) * decays
    columns = np.hstack([whole, whole - gammas * decays])
    columns = columns * np.logical_not(model.ignored).reshape(-1, 1)
    present = np.tile(fitted.linear.source_peaks.sum(axis=0) * decays > 5, 2)
    information = (columns.T / counts) @ columns + np.diag(np.repeat([0, 1 / 0.05**2], len(decays)))
    index = list(np.array(list(model.decays))[present[: len(decays)]]).index(nuclide)
    return np.sqrt(np.linalg.inv(information[np.ix_(present, present)])[index, index])


def disturbed(spectrum, scenario, case, fitted, share, random):
    """A short count with something that the calibration and the blank know nothing of."""
    counts, shape, templates = spectrum.counts.astype(int), fitted.shape, case.templates
    if scenario.startswith("gain"):
        channels = np.repeat(np.arange(len(counts)), counts)
        moved = ((channels + random.random(len(channels))) * 1.002).astype(int)
        return replace(spectrum, counts=np.bincount(moved, minlength=len(counts))[: len(counts)])
    if scenario.startswith("radon"):
        decays = {name: fitted.model.blank.rate_of(templates[name]) * spectrum.live_s for name in RADON_PROGENY}
        extra = expected_counts(templates, shape, decays)
    else:
        peak_counts = 10 * fitted.areas[fitted.rows_of(case.nuclide)[0]] * share
        extra = of_photons(templates.response, shape, np.array([UNKNOWN_KEV]), np.array([peak_counts]))
    return replace(spectrum, counts=counts + random.poisson(np.maximum(extra, 0)))


def run(case, trials):
    fitted, truth = case.full_fit(), case.assay(case.spectrum)[case.nuclide]
    points = [(level, "") for level in case.levels] + [(case.levels[0], scenario) for scenario in case.scenarios]
    for level, scenario in points:
        share, random = level / truth.lines[0].net_counts, np.random.default_rng(level)
        assert share <= MOST_KEPT
        rows = []
        for _ in range(trials):
            short = thinned(case.spectrum, share, random)
            answer = case.assay(disturbed(short, scenario, case, fitted, share, random) if scenario else short)
            own, absent = answer[case.nuclide], [answer[name].detected for name in ABSENT]
            rows.append([own.value, own.counting_uncertainty, own.value_by_peaks, *absent])
        value, sigma, by_peaks, *alarms = np.array(rows).T
        # Thinning takes the share that it keeps out of the variance.
        scatter, of_peaks = (np.std(part) / truth.value / np.sqrt(1 - share) for part in (value, by_peaks))
        cells = [
            f"{case.name} | {case.nuclide} | {level} | {scenario or '-'}",
            f"{value.mean() / truth.value - 1:+.1%} | {by_peaks.mean() / truth.value - 1:+.1%}",
            f"{np.mean(np.abs(value - truth.value) < sigma):.1%} | {np.mean(alarms, axis=1).max():.1%}",
            f"{scatter:.2%} | {scatter / bound(fitted, case.nuclide, share):.2f} | {(of_peaks / scatter) ** 2:.2f}",
        ]
        print("|", " | ".join(cells), "|", flush=True)


def run_blank(name, known, path, trials):
    """Half of a long blank is the blank; the other half is dealt out to the trials, so that no count is used twice."""
    random, whole = np.random.default_rng(1), gamma.read(path)
    blank = thinned(whole, 0.5, random)
    left, wanted, rows, strangers = (whole.counts - blank.counts).astype(int), ["Cs-137", "Co-60", *ABSENT], [], 0
    for trial in range(trials):
        counts = random.binomial(left, 1 / (trials - trial))
        left -= counts
        short = replace(blank, counts=counts, live_s=blank.live_s / trials, real_s=blank.real_s / trials)
        answer = gamma.assay(short, known, background=blank, nuclides=wanted)
        rows.append([(result.value, result.detected) for result in answer])
        strangers += any("also holds" in flag for flag in answer.spectra[0].flags)
    value, detected = np.array(rows).T
    worst_bias = np.abs(value.mean(axis=1) / value.std(axis=1)).max()
    alarms = f"{detected.mean(axis=1).min():.1%} to {detected.mean(axis=1).max():.1%}"
    print(f"| {name} | {short.live_s:.0f} | {alarms} | {worst_bias:.2f} | {strangers / trials:.1%} |", flush=True)


def run_single_peak(per_channel, trials):
    """A Gaussian of 60 counts on a level continuum, with no calibration, so that its width is unknown too."""
    edges, random, rows = np.arange(2049) * 0.5, np.random.default_rng(2), []
    mean = per_channel + 60 * np.diff(ndtr((edges - 661.657) / 0.7))
    for _ in range(trials):
        (result,) = gamma.assay(random.poisson(mean), live_s=1000, energy_coefficients=(0.25, 0.5), nuclides="Cs-137")
        rows.append((result.value, result.counting_uncertainty))
    value, sigma = np.array(rows).T
    bias = f"{value.mean() / 60 - 1:+.1%} +/- {value.std() / 60 / np.sqrt(trials):.1%}"
    print(f"| {per_channel} | {bias} | {np.mean(np.abs(value - 60) < sigma):.1%} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", default="", help="run the rows whose name holds this")
    parser.add_argument("--keep", help="a folder in which to keep the calibrations")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or scratch
        if options.only in "single peak":
            print("| continuum per channel | bias of a 60-count peak | coverage |")
            for per_channel in 0.2, 5:
                run_single_peak(per_channel, options.trials)
        print("| set | nuclide | peak counts | disturbed by | bias | of `peak` | coverage | false alarms ", end="")
        print("| scatter | over the bound | time saved |")
        for case in cases(folder):
            if options.only in f"{case.name} {case.nuclide}":
                run(case, options.trials)
        print("\n| blank | live s | false alarms per nuclide | worst bias in sigmas | other nuclides identified |")
        blanks = ("iaea", "iaea2002/chn/BGSMALLMARI.Chn"), ("lbnl-5-15cm", "lbnl_2017/BC170825_background.Spe")
        for name, path in blanks:
            if options.only in f"{name} blank":
                run_blank(name, gamma.Calibration.load(Path(folder) / f"{name}.cal"), HPGE / path, options.trials)


if __name__ == "__main__":
    main()
