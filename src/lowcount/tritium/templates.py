"""The distributions of the score that the fit compares the frames with, from simulation."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from lowcount.core.arrays import Floats, Ints
from lowcount.core.errors import UnusableDataError
from lowcount.core.parallel import ordered_map
from lowcount.transport.deposits import Deposits
from lowcount.tritium import origins
from lowcount.tritium.clustering import Clusters
from lowcount.tritium.labelling import STAMP_PX
from lowcount.tritium.response import COMPANION_REACH_PX
from lowcount.tritium.selection import Selection, Tally

WIDTH, GAIN = "cluster width", "gain"
_EDGE_SHARES = np.array([0.002, 0.01, 0.03, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.5, 0.65, 0.8])
_MIN_EFFICIENCY = 0.02
_PAIRS = 8000
_SEED = 2_000_003


@dataclass(frozen=True, eq=False)
class Bins:
    """Bins of the score, which follow tritium's quantiles so that they suit any classifier."""

    lower_edges: Floats

    def index(self, tally: Tally) -> Ints:
        """Each candidate's bin, or -1 where its score is lower than that of any tritium."""
        return np.searchsorted(self.lower_edges, tally.score, side="right") - 1

    def counts(self, tally: Tally) -> Floats:
        """The candidates in each bin, and as a last entry the bulk events."""
        by_bin = np.bincount(self.index(tally) + 1, minlength=len(self.lower_edges) + 1)[1:]
        return np.append(by_bin, tally.bulk.sum()).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Templates:
    """Counts as `Bins.counts` gives them, for each event that deposits any energy."""

    bins: Bins
    tritium: Floats
    """The mean over the widths that are possible."""
    variations: Mapping[str, Floats]
    """By cause: columns with the change of `tritium` for one standard deviation."""
    merged_px: Floats
    """Pairs of tritium events that pass for one, per event, if there were one event in each pixel."""
    blocked_px: float
    """The area that one tritium event takes from the others."""
    background: Floats
    simulated: Tally
    """The candidates behind `tritium`."""

    @classmethod
    def simulate(cls, selection: Selection, gain_uncertainty: float, executor: Executor | None = None) -> Templates:
        """Draw tritium at the tuned widths, and with the same random numbers at two others (a Gauss-Hermite rule)."""
        conditions = selection.tuning.conditions
        deposits = origins.reference_events("ice", conditions.setup)
        factor = float(np.exp(np.sqrt(3) * conditions.width_uncertainty))
        found = list(ordered_map(_Drawing(selection, deposits), (1.0, 1 / factor, factor), executor))
        regained = {hdu: clusters.in_electrons(1 + gain_uncertainty) for hdu, clusters in found[0].items()}
        pairs = _Drawing(selection, deposits, paired=True)(1.0)
        *tallies, merged = (_tally(selection, each) for each in (*found, regained, pairs))

        scores = tallies[0].score[tallies[0].score >= 0]
        if len(scores) < _MIN_EFFICIENCY * deposits.n_events:
            cause = f"only {len(scores) / deposits.n_events:.1%} of tritium events would be counted in these frames"
            raise UnusableDataError(cause, "Check the gain and the sensor's set-up")
        bins = Bins(np.unique(np.quantile(scores, _EDGE_SHARES, method="lower")))
        nominal, narrower, wider, other_gain = (bins.counts(tally) / deposits.n_events for tally in tallies)
        by_width = np.column_stack([(wider - narrower) / np.sqrt(12), (wider + narrower - 2 * nominal) / np.sqrt(18)])

        mean_amplifier = Selection(
            selection.classifier, replace(selection.tuning, widths={0: conditions.response.widths})
        )
        background = bins.counts(mean_amplifier.tally(conditions.background, 0)) + 1
        pixels = np.concatenate([clusters.pixels for clusters in found[0].values()])
        return cls(
            bins=bins,
            tritium=(narrower + 4 * nominal + wider) / 6,
            variations={WIDTH: by_width, GAIN: (other_gain - nominal)[:, None]},
            merged_px=_merged_px(bins.counts(merged), nominal, len(pixels) / deposits.n_events, deposits),
            blocked_px=float(np.sum((STAMP_PX - 1 + np.sqrt(pixels)) ** 2) / deposits.n_events),
            background=background / len(conditions.background),
            simulated=tallies[0],
        )


@dataclass(frozen=True)
class _Drawing:
    """Shares the events among the amplifiers, and gives the candidates of each."""

    selection: Selection
    deposits: Deposits
    paired: bool = False

    def __call__(self, width_factor: float) -> dict[int, Clusters]:
        tuning, number = self.selection.tuning, np.arange(self.deposits.n_events)
        pairs, found = _pairs(self.deposits), {}
        for share, (hdu, law) in enumerate(tuning.widths.items()):
            response = replace(tuning.conditions.response, widths=law).wider(width_factor)
            own = number % len(tuning.widths) == share
            if self.paired:
                first, second = own & (number < pairs), np.roll(own & (number < pairs), pairs)
                clusters, _ = response.clusters(
                    self.deposits.select(first), _SEED + share, self.deposits.select(second)
                )
            else:
                clusters, _ = response.clusters(self.deposits.select(own), _SEED + share)
            found[hdu] = clusters[clusters.candidates()]
        return found


def _pairs(deposits: Deposits) -> int:
    return min(_PAIRS, deposits.n_events // 2)


def _tally(selection: Selection, by_hdu: Mapping[int, Clusters]) -> Tally:
    return Tally.join([selection.tally(clusters, hdu) for hdu, clusters in by_hdu.items()])


def _merged_px(counts: Floats, single: Floats, seen_share: float, deposits: Deposits) -> Floats:
    """The live area takes both events of a close pair for lost, unless one of them is too faint to be seen."""
    per_pair = counts / _pairs(deposits) - 2 * (1 - seen_share) * single
    return per_pair * (2 * COMPANION_REACH_PX) ** 2 / 2
