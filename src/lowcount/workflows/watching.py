"""`watch_spectrum` and `watch_frames`: follow a count as it goes on, and say when it can stop."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic, sleep
from typing import Any

from lowcount.core.errors import BadValueError, InputError, MissingValueError
from lowcount.core.files import PathLike
from lowcount.stats import Confidence
from lowcount.stats.goals import Goal
from lowcount.workflows.watch_looks import Look
from lowcount.workflows.watched_files import Counted, Feed, FrameFolder, SpectrumFile

USUAL_GOAL = Goal(precision_percent=5.0)
_SETTLING_S = 1.0
_SINGLE_LOOK = "It passes the threshold for a count of fixed length, but this one was stopped by hand while watched."


@dataclass(frozen=True)
class Pace:
    """How often to look, and how long to go on after the last new data. By default there is no end to that."""

    interval_s: float = 2.0
    idle_s: float | None = None

    def __post_init__(self) -> None:
        if not all(0 < seconds < math.inf for seconds in (self.interval_s, self.idle_s or 1.0)):
            raise BadValueError("the interval or the idle time is not positive", "Give a time such as 10s")


def watch_spectrum(
    path: PathLike,
    goal: Goal | None = None,
    pace: Pace | None = None,
    say: Callable[[str], object] = print,
    **options: Any,
) -> Look:
    """Follow a spectrum file until the count can stop, the file falls idle, or Ctrl-C is pressed.

    `options` are those of `gamma.assay`. With `waste` among them, the count needs a settled verdict; with neither that
    nor a `goal`, a counting uncertainty of 5 %. `say` gets a line for each look. The last look is returned.
    """
    goal = goal or (Goal() if options.get("waste") else USUAL_GOAL)
    if (goal.detection_limit or goal.level) and not options.get("nuclides"):
        raise MissingValueError("a detection limit or a level is that of named nuclides", "Give --nuclides")
    confidence = options.get("confidence") or Confidence()
    judge = partial(Look.of, goal=goal, confidence=confidence, is_search=not options.get("nuclides"))
    feed = SpectrumFile(path, options)
    say(f"Watching {path}. Ctrl-C gives the result so far.")
    return _follow(feed, judge, pace or Pace(), say)


def watch_frames(
    folders: PathLike | Sequence[PathLike],
    goal: Goal | None = None,
    pace: Pace | None = None,
    say: Callable[[str], object] = print,
    **options: Any,
) -> Look:
    """The same for a folder that one sample's CCD frames land in. `options` are those of `tritium.assay`."""
    if goal and options.get("blank") is None:
        raise MissingValueError("without a blank there is only an upper limit, so no goal can be met", "Give --blank")
    feed = FrameFolder([folders] if isinstance(folders, str | os.PathLike) else folders, options)
    judge = partial(Look.of, goal=goal or USUAL_GOAL, confidence=options.get("confidence") or Confidence())
    say(f"Watching {', '.join(map(str, feed.folders))}. Ctrl-C gives the result so far.")
    return _follow(feed, judge, pace or Pace(), say)


def _follow(feed: Feed, judge: Callable[[Counted], Look], pace: Pace, say: Callable[[str], object]) -> Look:
    look: Look | None = None
    seen: Hashable = None
    refusals: list[InputError] = []
    said: set[str] = set()
    changed_at, by_hand = monotonic(), False
    try:
        while True:
            if (state := feed.poll()) != seen:
                seen, counted = state, None if state is None else feed.assay()
                refusals = [counted] if isinstance(counted, InputError) else []
                if isinstance(counted, Counted):
                    new = judge(counted)
                    if new.can_stop:
                        sleep(min(pace.interval_s, _SETTLING_S))
                    if feed.was_whole():
                        look = new
                        say(look.line)
                changed_at = monotonic()
            reasons = {f"{error.source}: {error.cause}" for error in (*refusals, *feed.waiting)}
            for reason in sorted(reasons - said):
                say(f"Waiting for {reason}.")
            said = reasons
            if (look and look.can_stop) or monotonic() - changed_at > (pace.idle_s or math.inf):
                break
            sleep(pace.interval_s)
    except KeyboardInterrupt:
        if look is None:
            raise
        by_hand = True
    if look is None:
        raise (*refusals, *feed.waiting, MissingValueError("no frame came", "Check the folder and the camera"))[0]
    return _concluded(look, tuple(f"Not counted: {reason}." for reason in sorted(said)), by_hand)


def _concluded(look: Look, left_out: tuple[str, ...], by_hand: bool) -> Look:
    """Put what the watch knows where a report and a CSV file show it."""
    results = []
    for result in look.assay:
        # Whoever stops a count when it looks like a detection would make false ones common.
        is_unproven = by_hand and result.detected and result.nuclide not in look.present
        results.append(replace(result, flags=(*result.flags, *left_out, *[_SINGLE_LOOK][:is_unproven])))
    provenance = look.assay.provenance
    provenance = replace(provenance, settings={**provenance.settings, "watch": look.advice})
    return replace(look, assay=replace(look.assay, results=tuple(results), provenance=provenance), left_out=left_out)
