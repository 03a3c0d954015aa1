"""What `compare` returns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from lowcount.core.display import Displayed, Table
from lowcount.core.files import PathLike, refuse_overwrite
from lowcount.core.jsonable import plain
from lowcount.core.provenance import Provenance
from lowcount.gamma.compton_net.database import COUNT_GROUPS
from lowcount.workflows.gamma_paper.measured import MeasuredResponse
from lowcount.workflows.gamma_paper.methods import BOUND, PAPER, SINGLE_PEAK
from lowcount.workflows.gamma_paper.protocol import Protocol
from lowcount.workflows.gamma_paper.trials import Trials

PUBLISHED = {"accuracy": 0.981, "accuracy_50_100": 0.96, "time_saved": 5}
ACCURACIES = (0.96, 0.98)
GROUPS = tuple(f"{low}-{high}" for low, high in pairwise(COUNT_GROUPS))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """Each method's errors on the same spectra. Apart from `PUBLISHED`, every figure was computed in this run."""

    protocol: Protocol
    clean: Trials
    damaged: Trials
    measured: Sequence[tuple[MeasuredResponse, Trials]]
    left_out: Sequence[str]
    """Why some measured spectra could not be used."""
    provenance: Provenance

    @property
    def before_damage(self) -> Trials:
        """The trials that were damaged, as they were before."""
        pairs = zip(self.clean.every, self.damaged.every, strict=False)
        return Trials([clean for clean, damaged in pairs if damaged.errors])

    def figures(self, method: str) -> dict[str, Any]:
        """A method's figures on the paper's protocol."""
        clean = self.clean
        needed = [[clean.counts_needed(one, level) for one in (SINGLE_PEAK, method)] for level in ACCURACIES]
        return {
            "name": method,
            "accuracy": 1 - clean.error(method),
            "accuracy_uncertainty": clean.error_uncertainty(method),
            "accuracy_50_100": 1 - clean.group(0).error(method),
            "accuracy_by_group": {name: 1 - clean.group(index).error(method) for index, name in enumerate(GROUPS)},
            "error_over_bound": clean.error(method) / clean.error(BOUND),
            **{f"counts_for_{100 * level:.0f}": own for level, (_, own) in zip(ACCURACIES, needed, strict=True)},
            **{
                f"time_saved_{100 * level:.0f}": one / own for level, (one, own) in zip(ACCURACIES, needed, strict=True)
            },
            "accuracy_before_damage": 1 - self.before_damage.error(method),
            "accuracy_after_damage": 1 - self.damaged.error(method),
        }

    def to_dict(self) -> dict[str, Any]:
        *methods, bound = map(self.figures, self.clean.methods)
        measured = [
            {"source": response.tested.source, "nuclide": response.nuclide, "trials": len(trials.done)}
            | {"methods": [_on_measured(trials, method) for method in trials.methods]}
            for response, trials in self.measured
        ]
        refused = sum(len(trials.every) - len(trials.done) for trials in (self.clean, self.damaged))
        rest = {"published": PUBLISHED, "refused": refused, "left_out": self.left_out, "provenance": self.provenance}
        return plain({"methods": methods, "bound": bound, "measured": measured, **rest})

    def tables(self) -> Sequence[Table]:
        return list(self.named_tables().values())

    def named_tables(self) -> dict[str, Table]:
        """Those of the parts that were computed."""
        figures = [self.figures(method) for method in self.clean.methods]
        sizes = [f"{name} ({len(self.clean.group(index).done)})" for index, name in enumerate(GROUPS)]
        by_group = [(row["name"], *map(_percent, row["accuracy_by_group"].values())) for row in figures]
        tables = {
            "overall": self._overall(figures),
            "groups": Table("Accuracy by peak counts (and number of spectra)", ("Method", *sizes), by_group),
            "damage": self._damage(figures[:-1]),
        }
        return tables | ({"measured": self._measured()} if self.measured else {})

    def write_report(self, path: PathLike) -> None:
        """Write the figures and tables as one HTML page that works offline."""
        from lowcount.workflows.gamma_paper.document import page

        refuse_overwrite(path, self.provenance.inputs)
        page(self).write(path)

    def _overall(self, figures: Sequence[dict[str, Any]]) -> Table:
        rows = [
            (
                row["name"],
                _percent(row["accuracy"], 2) + f" +/- {100 * row['accuracy_uncertainty']:.2f}",
                _percent(row["accuracy_50_100"]),
                f"{row['error_over_bound']:.2f}",
                *(_number(row[f"counts_for_{level}"], "{:.0f}") for level in (96, 98)),
                *(_number(row[f"time_saved_{level}"], "{:.1f}x") for level in (96, 98)),
            )
            for row in figures
        ]
        published = _percent(PUBLISHED["accuracy"]), _percent(PUBLISHED["accuracy_50_100"], 0)
        rows.append(("as published", *published, "-", "50-100", "200-300", *[f"{PUBLISHED['time_saved']}x"] * 2))
        header = (
            "Method",
            "Accuracy",
            "at 50-100",
            "Error / bound",
            "Counts for 96 %",
            "for 98 %",
            "Time saved at 96 %",
            "at 98 %",
        )
        notes = [
            f"{len(self.clean.done)} simulated spectra of the demo detector, with no background and an exact response.",
            "Accuracy is one less the relative error. Time saved is against the single peak, by a power law in counts.",
        ]
        notes += [] if PAPER in self.clean.methods else ["The paper's network was not run; --full trains it."]
        return Table("The paper's protocol", header, rows, notes + _refusals(self.clean))

    def _damage(self, figures: Sequence[dict[str, Any]]) -> Table:
        rows = [
            (row["name"], _percent(row["accuracy_before_damage"]), _percent(row["accuracy_after_damage"]))
            for row in figures
        ]
        title = f"Accuracy with a damaged Compton edge ({len(self.damaged.done)} spectra)"
        return Table(title, ("Method", "Before", "After"), rows, _refusals(self.damaged))

    def _measured(self) -> Table:
        methods = [one for one in self.clean.methods if any(one in trials.methods for _, trials in self.measured)]

        def cell(trials: Trials, method: str) -> str:
            figures = _on_measured(trials, method) if method in trials.methods else None
            saved = "{time_saved:.1f} +/- {time_saved_uncertainty:.1f}"
            return f"{_percent(figures['accuracy'])}, {saved.format(**figures)}" if figures else "-"

        rows = [
            [PureWindowsPath(response.tested.source).name, response.nuclide, str(len(trials.done))]
            + [cell(trials, method) for method in methods]
            for response, trials in self.measured
        ]
        notes = [
            "Half of each count gives compton-net its response. The other half is thinned.",
            *["The paper's network knows only the demo detector's responses."] * (PAPER in methods),
            *(f"Left out: {reason}" for reason in self.left_out),
        ]
        title = "Measured responses at 50 to 100 peak counts: accuracy, and time saved"
        return Table(title, ("Spectrum", "Nuclide", "Trials", *methods), rows, notes)


def _on_measured(trials: Trials, method: str) -> dict[str, Any]:
    single, own = (np.abs(trials.errors(one)) for one in (SINGLE_PEAK, method))
    saved, spread = (single.mean() / own.mean()) ** 2, np.std(single / single.mean() - own / own.mean())
    figures = {"time_saved": saved, "time_saved_uncertainty": 2 * saved * spread / math.sqrt(len(own))}
    return {"name": method, "accuracy": 1 - own.mean(), **figures}


def _refusals(trials: Trials) -> list[str]:
    refused = len(trials.every) - len(trials.done)
    return [f"{refused} more were refused by the peak fit, and count for no method."] if refused else []


def _percent(share: float, decimals: int = 1) -> str:
    return _number(100 * share, f"{{:.{decimals}f}} %")


def _number(value: float, form: str) -> str:
    return form.format(value) if math.isfinite(value) else "-"
