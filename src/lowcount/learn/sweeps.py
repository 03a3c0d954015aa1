"""A search over hyperparameters, by Optuna."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.errors import UnusableDataError
from lowcount.core.parallel import Progress, is_elsewhere, ordered_map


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
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Minimise `objective(settings)` with Optuna's Parzen estimator. A training that diverges is passed over.

    Trials are chosen in rounds whose size depends only on their number, so a cluster's `executor`, which runs those of
    a round side by side, finds what one machine does. Local cores take them in turn, as a training uses them all.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    startup = min(10, max(trials // 2, 1))
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=startup, constant_liar=True)
    study, judge = optuna.create_study(sampler=sampler), partial(_figure, objective)
    done: list[Trial] = []
    while len(done) < trials:
        size = max(2, trials // 8) if done else startup
        asked = [study.ask() for _ in range(min(size, trials - len(done)))]
        chosen = [_settings(trial, space) for trial in asked]
        figures = ordered_map(judge, chosen, executor) if is_elsewhere(executor) else map(judge, chosen)
        for trial, settings, figure in zip(asked, chosen, figures, strict=True):
            study.tell(trial, math.inf if figure is None else figure)
            done.append(Trial(settings, figure))
            if progress:
                progress(len(done), trials)
    if all(trial.figure is None for trial in done):
        raise UnusableDataError(f"none of the {trials} trials gave a result", "Give more trials or more examples")
    return Sweep(figure_name, space, done)


def _settings(trial: Any, space: Space) -> dict[str, Any]:
    return {
        name: trial.suggest_float(name, values.low, values.high, log=values.low > 0)
        if isinstance(values, Between)
        else trial.suggest_categorical(name, values)
        for name, values in space.items()
    }


def _figure(objective: Callable[[dict[str, Any]], float], settings: dict[str, Any]) -> float | None:
    try:
        figure = objective(settings)
    except UnusableDataError:
        return None
    return figure if math.isfinite(figure) else None
