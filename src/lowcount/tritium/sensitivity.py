"""What a classifier can detect, from its scores for tritium and background.

All limits here are Currie's Gaussian ones at 5 % false alarms and 5 % misses, in mBq/ul, without any uncertainty of the
calibration. They compare classifiers; the limit that an assay would report comes from `plan`.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.stats.currie import currie_mda

LONG_BLANK = 10.0
_K = 1.645
_SHAPE_BINS = 24
_LEAST_PASSING = 10
"""A cut that fewer background events pass is chosen by chance."""


@dataclass(frozen=True)
class Experiment:
    """The rates that turn scores into a limit. The defaults are those of arXiv:2508.00532, section IV-A."""

    background_per_h: float = 240.0
    """The events that the background's scores stand for."""
    deposition_factor: float = 1.57
    """The same for tritium's, per hour and mBq/ul."""
    hours: float = 24.0


PAPER = Experiment()


@dataclass(frozen=True, eq=False)
class Scores:
    """One classifier's scores for both classes, on any scale on which higher is more like tritium."""

    signal: Floats
    background: Floats

    def rates(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """The true and false positive rates of the cuts `score >= threshold`."""
        tpr, fpr = (1 - np.searchsorted(np.sort(s), thresholds) / len(s) for s in (self.signal, self.background))
        return tpr, fpr

    def roc(self, points: int = 400) -> tuple[Floats, Floats]:
        """The true and false positive rates from (1, 1) to (0, 0)."""
        shares = np.linspace(0, 1, points // 2)
        cuts = [np.quantile(scores, shares, method="lower") for scores in (self.signal, self.background)]
        return self.rates(np.unique(np.concatenate([*cuts, [np.inf]])))

    @property
    def auc(self) -> float:
        """The area under the ROC curve, with ties counted half.

        >>> Scores(np.array([1.0, 2.0]), np.array([0.0, 1.0])).auc
        0.875
        """
        ordered = np.sort(self.background)
        below, not_above = np.searchsorted(ordered, self.signal, "left"), np.searchsorted(ordered, self.signal, "right")
        return float(np.mean(below + not_above)) / (2 * len(ordered))


@dataclass(frozen=True)
class Cut:
    """A threshold, with its rates and its limit by the paper's Eq. 2, which assumes a blank as long as the count."""

    threshold: float
    tpr: float
    fpr: float
    mda: float


@dataclass(frozen=True)
class Sensitivity:
    """All figures of one classifier."""

    auc: float
    threshold: float
    tpr: float
    fpr: float
    mda: float
    """A cut and the paper's Eq. 2."""
    mda_shape_fit: float
    """The score-shape fit, with a blank as long as the count."""
    mda_long_blank: float
    """The same with a blank ten times as long."""
    mda_known_background: float
    """The same with a background that is known exactly."""

    @classmethod
    def of(cls, validation: Scores, test: Scores, experiment: Experiment = PAPER) -> Sensitivity:
        """Choose the threshold and the fit's weights on `validation`, and measure on `test`."""
        cut = best_cut(validation, test, experiment)
        shapes = (shape_mda(validation, test, experiment, blank) for blank in (1.0, LONG_BLANK, math.inf))
        return cls(test.auc, cut.threshold, cut.tpr, cut.fpr, cut.mda, *shapes)


def best_cut(validation: Scores, test: Scores | None = None, experiment: Experiment = PAPER) -> Cut:
    """The cut with the lowest limit on `validation`. Its figures are those on `test`, where that is given."""

    def limits(tpr: Floats, fpr: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return currie_mda(tpr, fpr, experiment.background_per_h, experiment.deposition_factor, experiment.hours)

    thresholds = np.unique(np.quantile(validation.signal, np.linspace(0, 0.95, 96), method="lower"))
    tpr, fpr = validation.rates(thresholds)
    chosen = thresholds[[np.argmin(limits(tpr, np.maximum(fpr, _LEAST_PASSING / len(validation.background))))]]
    tpr, fpr = (test or validation).rates(chosen)
    return Cut(float(chosen[0]), float(tpr[0]), float(fpr[0]), float(limits(tpr, fpr)[0]))


def shape_mda(
    validation: Scores, test: Scores | None = None, experiment: Experiment = PAPER, blank_ratio: float = 1.0
) -> float:
    """The limit of a fit to the binned scores, where the blank lasts `blank_ratio` times the count.

    The fit is a weighted sum of the bins' net counts. With one bin and an equal blank, it is the paper's Eq. 2.
    """
    edges = np.unique(np.quantile(validation.signal, np.arange(_SHAPE_BINS) / _SHAPE_BINS, method="lower"))

    def expected(scores: Scores, unseen: float) -> tuple[Floats, Floats]:
        tpr, fpr = (-np.diff(rates, append=0.0) for rates in scores.rates(edges))
        background = experiment.background_per_h * experiment.hours * (fpr + unseen / len(scores.background))
        return experiment.deposition_factor * experiment.hours * tpr, background * (1 + 1 / blank_ratio)

    signal, variance = expected(validation, unseen=1.0)
    options = signal / (variance + np.geomspace(1e-3, 1e4, 57)[:, None] * signal)
    weights = options[np.argmin(_weighted_limit(options, signal, variance))]
    return float(_weighted_limit(weights, *expected(test or validation, unseen=0.0)))


def _weighted_limit(weights: Floats, signal: Floats, variance: Floats) -> Floats:
    """Currie's L_D = 2 k sigma_0 + k^2 (Anal. Chem. 40, 586), for counts that are weighted."""
    with np.errstate(divide="ignore", invalid="ignore"):
        per_count = weights / (weights @ signal)[..., None]
    return np.nan_to_num(2 * _K * np.sqrt(per_count**2 @ variance) + _K**2 * (per_count**2 @ signal), nan=np.inf)
