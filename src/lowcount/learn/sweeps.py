"""A search over hyperparameters, by Optuna."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.errors import UnusableDataError
from lowcount.core.parallel import Progress


@dataclass(frozen=True)
class Between:
    """Any number in a range, on a logarithmic scale unless the range begins at zero."""

    low: float
    high: float


Space: TypeAlias = Mapping[str, Between | Sequence[int | float | str]]
"""For each hyperparameter, a range or a list of choices."""


@dataclass(frozen=True)
class Trial:
    """One training. Its figure is None if it failed."""

    settings: Mapping[str, Any]
    figure: float | None


@dataclass(frozen=True, repr=False)
class Sweep(Displayed):
    """The trials in the order in which they ran."""

    figure_name: str
    space: Space
    trials: Sequence[Trial]

    @property
    def ranked(self) -> list[Trial]:
        """The trials from the lowest figure to the highest, and then those that failed."""
        return sorted(self.trials, key=lambda trial: math.inf if trial.figure is None else trial.figure)

    def tables(self) -> Sequence[Table]:
        rows = [
            [rounded(trial.figure), *(rounded(v) if isinstance(v, float) else str(v) for v in trial.settings.values())]
            for trial in self.ranked[:10]
        ]
        return [Table(f"The best of {len(self.trials)} trials", [self.figure_name, *self.space], rows)]


def sweep(
    objective: Callable[[dict[str, Any]], float],
    space: Space,
    trials: int,
    *,
    figure_name: str = "validation",
    seed: int = 0,
    progress: Progress | None = None,
) -> Sweep:
    """Minimise `objective(settings)` with Optuna's Parzen estimator. A training that diverges is passed over."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=min(10, max(trials // 2, 1)))
    study, done = optuna.create_study(sampler=sampler), []
    for number in range(1, trials + 1):
        trial = study.ask()
        settings = {
            name: trial.suggest_float(name, values.low, values.high, log=values.low > 0)
            if isinstance(values, Between)
            else trial.suggest_categorical(name, values)
            for name, values in space.items()
        }
        try:
            figure = objective(settings)
        except UnusableDataError:
            figure = math.inf
        study.tell(trial, figure if math.isfinite(figure) else math.inf)
        done.append(Trial(settings, figure if math.isfinite(figure) else None))
        if progress:
            progress(number, trials)
    if all(trial.figure is None for trial in done):
        raise UnusableDataError(f"none of the {trials} trials gave a result", "Give more trials or more examples")
    return Sweep(figure_name, space, done)
