"""The paper's studies of its classifiers: noise drift, the number of training clusters, and the BDT's features."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from lowcount.core.parallel import generator, ordered_map
from lowcount.stats.currie import currie_mda
from lowcount.tritium.classifiers.classical import Classical, histogram
from lowcount.tritium.classifiers.interface import Classifier, Conditions
from lowcount.tritium.classifiers.scoring import PAPER_FEATURES, Feature
from lowcount.tritium.classifiers.trained import TITLES
from lowcount.tritium.sensitivity import PAPER, Cut, Scores, best_cut
from lowcount.tritium.training.examples import Split, simulate_parts
from lowcount.tritium.training.recipes import recipe

DRIFT_NOISES_E = (2.0, 3.0, 3.5, 4.0, 5.0, 6.0)
ABLATIONS: dict[str, tuple[Feature, ...]] = {  # arXiv:2508.00532, section IV-C
    "energy and both widths (the paper's)": PAPER_FEATURES,
    "without the energy": ("sigma_x", "sigma_y"),
    "width in x alone": ("energy", "sigma_x"),
    "width in y alone": ("energy", "sigma_y"),
    "the smaller width alone": ("energy", "sigma_min"),
    "the larger width alone": ("energy", "sigma_max"),
    "with pixels, energy per pixel and extents": (
        *PAPER_FEATURES,
        "pixels",
        "energy_per_pixel",
        "extent_x",
        "extent_y",
    ),
}


@dataclass(frozen=True)
class Drift:
    """A classifier and a cut that were made for one noise level, on clusters of another."""

    name: str
    noise_e: float
    tpr: float
    fpr: float
    mda: float


@dataclass(frozen=True)
class SizePoint:
    """The mean and the standard deviation of the MDA over trainings on so many clusters of each class."""

    name: str
    clusters: int
    mda: float
    mda_spread: float
    cpu_seconds: float
    """Of one training."""


@dataclass(frozen=True)
class Ablation:
    """A BDT with one choice of features."""

    features: str
    auc: float
    mda: float


def at_threshold(scores: Scores, threshold: float) -> Cut:
    """The figures of a cut that was chosen elsewhere."""
    tpr, fpr = scores.rates(np.array([threshold]))
    with np.errstate(divide="ignore"):
        mda = currie_mda(tpr, fpr, PAPER.background_per_h, PAPER.deposition_factor, PAPER.hours)
    return Cut(threshold, float(tpr[0]), float(fpr[0]), float(mda[0]))


def noise_drift(
    cuts: Mapping[Classifier, float], conditions: Conditions, clusters: int, seed: int, executor: Executor | None
) -> list[Drift]:
    """Each classifier at its fixed cut, on the same test events at each noise level."""
    points = []
    for noise_e in DRIFT_NOISES_E:
        drifted = replace(conditions, response=replace(conditions.response, noise_e=noise_e))
        test = simulate_parts(drifted, {"test": clusters}, seed, executor)["test"]
        for (classifier, threshold), scores in zip(cuts.items(), ordered_map(test.scores, cuts, executor), strict=True):
            cut = at_threshold(scores, threshold)
            points.append(Drift(classifier.name, noise_e, cut.tpr, cut.fpr, cut.mda))
    return points


def training_sizes(most: int) -> list[int]:
    """Powers of ten from 100, and then `most`.

    >>> training_sizes(30_000)
    [100, 1000, 10000, 30000]
    """
    return [*(10**power for power in range(2, 8) if 10**power < most), most]


def mda_against_size(
    split: Split, repeats: int, seed: int, workers: int | None, step: Callable[[], None]
) -> list[SizePoint]:
    """Fig. 14: each of the five, trained `repeats` times with the fast preset on random parts of the training set."""
    points = []
    for name in ("classical", *TITLES):
        for size in training_sizes(len(split.training.tritium)):
            mdas, cpu_seconds = [], 0.0
            for repeat in range(repeats):
                rng = generator(seed, size, repeat)
                # Epochs are many where clusters are few, so a part of the validation set picks the best one.
                part = replace(split.with_training(size, rng), validation=split.validation.drawn(max(size, 1000), rng))
                started = time.process_time()
                classifier = _fit(name, part, int(rng.integers(2**31)), workers)
                cpu_seconds += time.process_time() - started
                mdas.append(_judge(classifier, split)[1].mda)
                step()
            spread = float(np.std(mdas, ddof=1)) if repeats > 1 else np.nan
            points.append(SizePoint(name, size, float(np.mean(mdas)), spread, cpu_seconds / repeats))
    return points


def feature_ablation(split: Split, seed: int, workers: int | None, step: Callable[[], None]) -> list[Ablation]:
    """The BDT with fewer features than the paper's, and with more."""
    rows = []
    for label, features in ABLATIONS.items():
        test, cut = _judge(_fit("bdt", split, seed, workers, features=features), split)
        rows.append(Ablation(label, test.auc, cut.mda))
        step()
    return rows


def _fit(name: str, split: Split, seed: int, workers: int | None, **changes: object) -> Classifier:
    from lowcount.tritium.training.fitting import fit_classifier

    if name == "classical":
        tritium, background = (histogram(side.clusters) for side in (split.training.tritium, split.training.background))
        return Classical.from_histograms(tritium, background, split.origin)
    chosen = recipe(name, "fast", len(split.training.tritium), changes)
    return fit_classifier(name, chosen, split, seed, workers=workers).scorer


def _judge(classifier: Classifier, split: Split) -> tuple[Scores, Cut]:
    test = split.test.scores(classifier)
    return test, best_cut(split.validation.scores(classifier), test)
