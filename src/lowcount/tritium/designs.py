"""`design`: the sensor with the lowest limit for tritium, at a fixed area and in a fixed photon field.

The depletion voltage goes with the doping and with the square of the thickness.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from lowcount.core import defaults
from lowcount.core.arrays import Floats
from lowcount.core.choices import known_name, require_positive
from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.errors import BadValueError, UnusableDataError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress, generator, ordered_map
from lowcount.core.provenance import Provenance
from lowcount.tritium import origins
from lowcount.tritium.classifiers import likelihood
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.response import Response
from lowcount.tritium.sensitivity import PAPER, Experiment, Scores, Sensitivity, best_cut
from lowcount.tritium.setup import Sensor, Setup, as_setup

Range: TypeAlias = float | tuple[float, float]
"""The least and the most, or one fixed value."""

LEAST_OVERDEPLETION = 1.2
"""The bias over the depletion voltage. Any closer, and an uneven doping would decide the width."""
_STEPS = {"thickness_um": 5, "bias_v": 4, "pixel_um": 4, "noise_e": 3, "dead_layer_nm": 2, "veto_efficiency": 2}
_PASSES = 2
_LEAST_GAIN = 0.99
_BATCH_EVENTS = 20_000
_LABELS = {
    "thickness_um": "Thickness (um)",
    "bias_v": "Bias (V)",
    "depletion_v": "Depletion (V)",
    "pixel_um": "Pixel (um)",
    "noise_e": "Noise (e-)",
    "dead_layer_nm": "Dead layer (nm)",
    "veto_efficiency": "Veto efficiency",
}


@dataclass(frozen=True)
class Option:
    """A sensor that the search may try."""

    thickness_um: float
    bias_v: float
    depletion_v: float
    pixel_um: float
    noise_e: float
    dead_layer_nm: float
    veto_efficiency: float
    """The share of the photon background that a veto removes, at no cost in live time."""

    def conditions(self, start: Setup, field: str) -> Conditions:
        """The starting set-up with this sensor."""
        own = {key: value for key, value in vars(self).items() if key in Sensor.model_fields}
        sensor = Sensor.from_table({**start.sensor.model_dump(), **own})
        return Conditions(start.model_copy(update={"sensor": sensor}), Response.of(sensor, self.noise_e), field=field)


@dataclass(frozen=True)
class Tried:
    """A sensor of the search, with its limit by Eq. 2 on the events that its classifier was built from."""

    sensor: Option
    mda: float


@dataclass(frozen=True)
class Assessed:
    """A sensor's rates, and its figures on events that had no part in the search."""

    sensor: Option
    rates: Experiment
    figures: Sensitivity


@dataclass(frozen=True, repr=False)
class Design(Displayed):
    """The best sensor that was found, beside the one that the search started from."""

    best: Assessed
    start: Assessed
    mda_ratio: float
    """The best sensor's limit over the starting one's, by Eq. 2."""
    field: str
    tried: tuple[Tried, ...]
    provenance: Provenance

    def tables(self) -> Sequence[Table]:
        both = self.start, self.best
        rows = [(label, *(f"{getattr(a.sensor, key):.4g}" for a in both)) for key, label in _LABELS.items()]
        rows += [
            ("Tritium (per h, for 1 mBq/ul)", *(rounded(a.rates.deposition_factor) for a in both)),
            ("Background (per h)", *(rounded(a.rates.background_per_h) for a in both)),
            ("Limit: a cut, the paper's Eq. 2", *(rounded(a.figures.mda) for a in both)),
            ("Limit: shape fit, equal blank", *(rounded(a.figures.mda_shape_fit) for a in both)),
            ("Limit: shape fit, tenfold blank", *(rounded(a.figures.mda_long_blank) for a in both)),
            ("Limit: shape fit, known background", *(rounded(a.figures.mda_known_background) for a in both)),
        ]
        notes = [
            f"Simulated. Currie's limits in mBq/ul for {self.best.rates.hours:g} h on {defaults.AREA_CM2} cm2, "
            f"{self.field} field.",
            "The rates are the paper's for its own sensor, and are scaled to any other by transport.",
            "For the limit that an assay would report, give the sensor to `lowcount tritium plan`.",
        ]
        tried = [(*(f"{getattr(t.sensor, key):.4g}" for key in _LABELS), rounded(t.mda)) for t in self.tried]
        return [
            Table(f"The best sensor has {self.mda_ratio:.2f} times the limit", ("", "Start", "Best"), rows, notes),
            Table("Sensors tried", (*_LABELS.values(), "Eq. 2 (rough)"), tried),
        ]


def design(
    *,
    thickness_um: Range = defaults.THICKNESS_UM,
    bias_v: Range = defaults.BIAS_V,
    pixel_um: Range = defaults.PIXEL_UM,
    noise_e: Range = defaults.DESIGN_NOISE_E,
    dead_layer_nm: Range = defaults.DEAD_LAYER_NM,
    veto_efficiency: Range = 0.0,
    doping: float = 1.0,
    field: str = defaults.FIELD,
    hours: float = defaults.HOURS,
    events: int = defaults.DESIGN_EVENTS,
    setup: Setup | PathLike | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Design:
    """Search these ranges, one quantity at a time, for the fully depleted sensor with the lowest limit.

    Each sensor gets its own transport, sensor model and likelihood classifier. The winner and the set-up's sensor are
    then measured on fresh `events` of each class. `doping` is the silicon's, over that of the set-up's sensor.
    """
    require_positive({"time": hours, "number of events": events, "doping": doping})
    settings, field = as_setup(setup), known_name(field, origins.FIELDS, "field")
    ranges = dict(zip(_STEPS, (thickness_um, bias_v, pixel_um, noise_e, dead_layer_nm, veto_efficiency), strict=True))
    volts_per_um2 = doping * settings.sensor.depletion_v / settings.sensor.thickness_um**2
    space = _Space({name: _ends(name, given) for name, given in ranges.items()}, volts_per_um2)
    paper = _per_primary(Conditions(Setup(), Response.of(Sensor()), field=field))
    judge = _Judge(settings, field, hours, paper)

    tried = _search(space, judge, executor, progress)
    own = {key: getattr(settings.sensor, key) for key in _LABELS if key in Sensor.model_fields}
    start, best = (
        judge.assessed(option, events, seed, executor)
        for option in (Option(**own, noise_e=Response.noise_e, veto_efficiency=0.0), min(tried, key=tried.__getitem__))
    )
    record = Provenance.of([setup], {**space.ends, "doping": doping, "events": events, "seed": seed, "setup": settings})
    listed = tuple(Tried(*pair) for pair in sorted(tried.items(), key=lambda pair: pair[1]))
    return Design(best, start, best.figures.mda / start.figures.mda, field, listed, record)


def _ends(name: str, given: Range) -> tuple[float, float]:
    low, high = (given, given) if isinstance(given, int | float) else given
    allowed = {"veto_efficiency": (0, 0.999), "noise_e": (0.03, 100), "bias_v": (0.1, 1000)}.get(name)
    for value in (low, high):
        if allowed is None:
            Sensor.from_table({name: value})
        elif not allowed[0] <= value <= allowed[1]:
            raise BadValueError(f"{name} is {value:g}", f"Give a value from {allowed[0]} to {allowed[1]}")
    return min(low, high), max(low, high)


@dataclass(frozen=True)
class _Space:
    """The ranges. A place in them is a share of each range, from 0 to 1."""

    ends: Mapping[str, tuple[float, float]]
    depletion_v_per_um2: float

    def option(self, place: Mapping[str, float]) -> Option | None:
        """None where no bias in the range depletes the sensor."""
        values = {name: _between(*ends, place[name]) for name, ends in self.ends.items()}
        depletion_v = self.depletion_v_per_um2 * values["thickness_um"] ** 2
        low, high = self.ends["bias_v"]
        low = max(low, LEAST_OVERDEPLETION * depletion_v)
        values["bias_v"] = _between(low, high, place["bias_v"])
        return Option(**values, depletion_v=depletion_v) if low <= high else None


def _between(low: float, high: float, share: float) -> float:
    value = low * (high / low) ** share if low > 0 else high * share
    return float(f"{value:.4g}")


def _search(space: _Space, judge: _Judge, executor: Executor | None, progress: Progress | None) -> dict[Option, float]:
    """Coordinate descent on a grid, from the thinnest and quietest sensor with the best veto."""
    place = dict.fromkeys(_STEPS, 0.0) | {"pixel_um": 2 / 3, "veto_efficiency": 1.0}
    if space.option(place) is None:
        raise BadValueError("no bias in the range depletes even the thinnest sensor", "Allow a higher bias")
    limits: dict[Option | None, float] = {None: np.inf}
    for turn, name in enumerate([*_STEPS] * _PASSES, 1):
        line = {share: space.option({**place, name: share}) for share in np.linspace(0, 1, _STEPS[name]).tolist()}
        new = [option for option in dict.fromkeys(line.values()) if option and option not in limits]
        limits |= zip(new, ordered_map(judge.rough_limit, new, executor), strict=True)
        best = min(line, key=lambda share: limits[line[share]])
        if limits[line[best]] < _LEAST_GAIN * limits.get(space.option(place), np.inf):
            place[name] = best
        if progress:
            progress(turn, _PASSES * len(_STEPS))
    tried = {option: limit for option, limit in limits.items() if option and np.isfinite(limit)}
    if not tried:
        raise UnusableDataError("no sensor that was tried would show tritium", "Allow less noise or other pixels")
    return tried


def _per_primary(conditions: Conditions) -> Floats:
    """The candidates for each cm2 of ice at one activity, and for each photon that enters."""
    photons = origins.reference_events(conditions.field, conditions.setup).n_primaries
    seen = len(conditions.tritium) / origins.reference_events("ice", conditions.setup).n_events
    return np.array([seen * origins.deposition_per_cm2(conditions.setup), len(conditions.background) / photons])


@dataclass(frozen=True, eq=False)
class _Judge:
    start: Setup
    field: str
    hours: float
    paper_per_primary: Floats

    def rates(self, option: Option, conditions: Conditions) -> Experiment:
        tritium, background = (_per_primary(conditions) / self.paper_per_primary).tolist()
        background *= 1 - option.veto_efficiency
        return Experiment(PAPER.background_per_h * background, PAPER.deposition_factor * tritium, self.hours)

    def rough_limit(self, option: Option) -> float:
        conditions = option.conditions(self.start, self.field)
        try:
            classifier = likelihood.build(conditions)
        except UnusableDataError:
            return np.inf
        scores = Scores(classifier.score(conditions.tritium), classifier.score(conditions.background))
        return best_cut(scores, experiment=self.rates(option, conditions)).mda

    def assessed(self, option: Option, events: int, seed: int, executor: Executor | None) -> Assessed:
        conditions = option.conditions(self.start, self.field)
        scoring = _Scoring(conditions, likelihood.build(conditions))
        batches = 2 * -(-events // (2 * _BATCH_EVENTS))
        count, seeds = max(events // batches, 1000), generator(seed).integers(2**62, size=batches).tolist()
        signal, background = (
            [*ordered_map(scoring, ((origin, count, each) for each in seeds), executor)]
            for origin in ("ice", self.field)
        )
        validation, test = (
            Scores(np.concatenate(signal[half::2]), np.concatenate(background[half::2])) for half in (0, 1)
        )
        rates = self.rates(option, conditions)
        return Assessed(option, rates, Sensitivity.of(validation, test, rates))


@dataclass(frozen=True, eq=False)
class _Scoring:
    conditions: Conditions
    classifier: likelihood.Likelihood

    def __call__(self, job: tuple[str, int, int]) -> Floats:
        origin, count, seed = job
        clusters, _ = self.conditions.response.clusters(
            origins.events(origin, self.conditions.setup, count, seed), seed
        )
        return self.classifier.score(clusters[clusters.candidates()])
