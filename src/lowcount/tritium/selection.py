"""The cut on the score, and the share of tritium events that pass it."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.core.errors import UnusableDataError
from lowcount.core.parallel import ordered_map
from lowcount.stats.currie import currie_mds
from lowcount.transport.deposits import Deposits
from lowcount.tritium import origins
from lowcount.tritium.classifiers.interface import Classifier, Conditions
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.response import Response
from lowcount.tritium.silicon import KEV_PER_ELECTRON

MIN_KEV = 0.3
"""Below this, hot pixels and dark charge make clusters that a blank of another exposure would not match."""
MODEL_UNCERTAINTY = 0.05
"""What the sensor model misses of real clusters' shapes; see docs/validation/tritium.md."""
_PILE_UP_WIDTH = 1.08
_LIMIT_GIVEN_UP = 1.05
_MIN_EFFICIENCY = 0.02
_EVENTS_FOR_WIDTHS = 6000


@dataclass(frozen=True)
class Selection:
    """Accepts the candidates whose score reaches the cut."""

    classifier: Classifier
    conditions: Conditions
    cut: float

    def accepts(self, candidates: Clusters) -> Bools:
        """Which candidates are counted as tritium."""
        return _scores(self.classifier, self.conditions, candidates) >= self.cut


@dataclass(frozen=True, eq=False)
class Efficiency:
    """The share of the events that deposit any energy which are counted, with its relative uncertainties."""

    value: float
    budget: Mapping[str, float]
    accepted_e: Floats
    """The charge above threshold of the simulated events that were counted."""


def choose_selection(classifier: Classifier, conditions: Conditions, background_events: float) -> Selection:
    """The loosest cut whose detection limit is within 5 % of the best, as a looser one leans less on the model.

    It is chosen on simulated clusters, so the sample's own fluctuations cannot steer it.
    """
    tritium, background = (
        np.sort(_scores(classifier, conditions, c)) for c in (conditions.tritium, conditions.background)
    )
    if not (tritium >= 0).any():
        raise UnusableDataError("tritium would not show above this noise", "Check the gain and the sensor's set-up")
    cuts = np.quantile(tritium[tritium >= 0], np.linspace(0.02, 0.9, 45))
    tpr, fpr = (1 - np.searchsorted(scores, cuts) / max(len(scores), 1) for scores in (tritium, background))
    limits = currie_mds(background_events * fpr) / tpr  # arXiv:2508.00532, Eq. 2
    return Selection(classifier, conditions, float(cuts[np.argmax(limits <= _LIMIT_GIVEN_UP * limits.min())]))


def find_efficiency(
    selection: Selection, conditions: Conditions, gain_uncertainty: float, executor: Executor | None = None
) -> Efficiency:
    """Simulate tritium afresh; and part of it again at two other widths, which make a Gauss-Hermite rule."""
    deposits = origins.reference_events("ice", conditions.setup)
    part = deposits.select(np.arange(deposits.n_events) < _EVENTS_FOR_WIDTHS)
    factor = float(np.exp(np.sqrt(3) * conditions.width_uncertainty))
    jobs = [(conditions.response.wider(f), d) for f, d in ((1.0, deposits), (1 / factor, part), (factor, part))]
    (nominal, event), (narrower, _), (wider, _) = ordered_map(_candidates, jobs, executor)

    accepted = selection.accepts(nominal)
    share = accepted.sum() / deposits.n_events
    if share < _MIN_EFFICIENCY:
        mend = "Check the gain and the sensor's set-up"
        raise UnusableDataError(f"only {share:.1%} of tritium events would be counted in these frames", mend)
    counts = [selection.accepts(narrower).sum(), accepted[event < part.n_events].sum(), selection.accepts(wider).sum()]
    relative, weights = np.array(counts) / counts[1], np.array([1, 4, 1]) / 6
    mean = float(weights @ relative)
    other_gain = selection.accepts(nominal.in_electrons(1 + gain_uncertainty)).sum()
    budget = {
        "cluster width": float(np.sqrt(weights @ (relative / mean - 1) ** 2)),
        "gain": float(abs(other_gain / accepted.sum() - 1)),
        "sensor model": float(np.sqrt(MODEL_UNCERTAINTY**2 + max(1 - share, 0) / accepted.sum())),
    }
    return Efficiency(float(share * mean), budget, nominal.charge[accepted].astype(np.float64))


def _scores(classifier: Classifier, conditions: Conditions, candidates: Clusters) -> Floats:
    """The classifier's scores, and -1 for clusters that are too faint, or so wide that they are two events in one."""
    kev = candidates.total_charge.astype(np.float64) * KEV_PER_ELECTRON
    margin = _PILE_UP_WIDTH + 2 * np.hypot(conditions.width_uncertainty, conditions.response.width_scatter)
    widest_x, widest_y = (margin * np.sqrt(px**2 + 1 / 12) for px in conditions.response.widths.at(kev))
    single = (candidates.rms_x < widest_x) & (candidates.rms_y < widest_y)
    return np.where(single & (candidates.charge * KEV_PER_ELECTRON >= MIN_KEV), classifier.score(candidates), -1.0)


def _candidates(job: tuple[Response, Deposits]) -> tuple[Clusters, Ints]:
    clusters, event = job[0].clusters(job[1], seed=1)
    return clusters[clusters.candidates()], event[clusters.candidates()]
