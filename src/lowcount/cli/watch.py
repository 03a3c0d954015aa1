"""`--watch` and its options, for both assays."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lowcount.cli.options import seconds

if TYPE_CHECKING:
    from lowcount.stats.goals import Goal
    from lowcount.workflows.watch_looks import Look
    from lowcount.workflows.watching import Pace

Watch = Annotated[bool, typer.Option("--watch", help="Follow the count as it goes on, and say when it can stop.")]
Precision = Annotated[
    float | None, typer.Option(help="With --watch: stop at this counting uncertainty.  [default without a goal: 5]")
]
DetectionLimit = Annotated[float | None, typer.Option(help="With --watch: stop at this limit, in the results' unit.")]
Level = Annotated[float | None, typer.Option(help="With --watch: stop once the result is below or above this.")]
Interval = Annotated[str | None, typer.Option(metavar="S", help="With --watch: time between looks.  [default: 2]")]
IdleTimeout = Annotated[
    str | None, typer.Option(metavar="S", help="With --watch: end after so long without new data.  [default: never]")
]


@dataclass(frozen=True)
class Follower:
    """Watches a count, with the running result on stderr. `settings` are the assay's keyword arguments."""

    goal: "Goal"
    pace: "Pace"

    def spectrum(self, paths: Sequence[Path] | None, settings: Mapping[str, Any], workers: int | None) -> "Look":
        from lowcount.core.parallel import threads
        from lowcount.workflows.watching import watch_spectrum

        if not paths or len(paths) > 1:
            raise typer.BadParameter("--watch follows one spectrum file")
        with threads(workers) as executor:
            return watch_spectrum(paths[0], self.goal, self.pace, _say, **settings, executor=executor)

    def frames(self, paths: Sequence[Path] | None, settings: Mapping[str, Any], workers: int | None) -> "Look":
        from lowcount.core.parallel import threads
        from lowcount.workflows.watching import watch_frames

        if not paths:
            raise typer.BadParameter("--watch needs the folder that the frames land in")
        with threads(workers) as executor:
            return watch_frames(paths, self.goal, self.pace, _say, **settings, executor=executor)


def follower(
    watch: bool,
    precision_percent: float | None,
    detection_limit: float | None,
    level: float | None,
    interval: str | None,
    idle_timeout: str | None,
) -> Follower | None:
    """What the options describe, or None without --watch."""
    if not watch:
        if any(value is not None for value in (precision_percent, detection_limit, level, interval, idle_timeout)):
            raise typer.BadParameter("a goal, an interval or an idle time needs --watch")
        return None
    from lowcount.stats.goals import Goal
    from lowcount.workflows.watching import Pace

    pace = Pace(seconds(interval) or Pace.interval_s, seconds(idle_timeout))
    return Follower(Goal(precision_percent, detection_limit, level), pace)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
