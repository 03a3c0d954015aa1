"""The comparison's HTML page."""

from __future__ import annotations

from pathlib import PureWindowsPath

import numpy as np

from lowcount.gamma.compton_net.responses import EDGES_KEV
from lowcount.report.page import Page, Part, Plot, Section
from lowcount.report.sections import record_table
from lowcount.report.training import learning_figure
from lowcount.workflows.gamma_paper import figures
from lowcount.workflows.gamma_paper.answer import Comparison
from lowcount.workflows.gamma_paper.figures import Panel
from lowcount.workflows.gamma_paper.methods import FAST, PAPER
from lowcount.workflows.gamma_paper.protocol import DAMAGED_SHARES_OF_EDGE
from lowcount.workflows.gamma_paper.trials import Trial

_CAUTION = (
    "The paper tests on noisy copies of the spectra that it trained on, with no background. A real sample has a "
    "background and a response that is known to a few percent, and there every method saves less time."
)
_SCATTER = "One dot for each test spectrum, coloured by the energy of its line."
_EXAMPLES = "The best, the median and the worst result of compton-net near 60 peak counts, and near 400."
_GROUPS = "Bars are the uncertainty from the number of spectra. Dotted lines mark 96 % and 98 %."
_DAMAGE = (
    "From {:.0%} to {:.0%} of the Compton edge's energy, each channel has a tenth of its counts or ten times them."
)
_MEASURED = "One short count of each, with the accuracy that compton-net has on it."
_SHOWN_RESPONSES = 6


def page(comparison: Comparison) -> Page:
    """The sections of the parts that were computed, in the paper's order."""
    tables, clean = comparison.named_tables(), comparison.clean
    networks = [method for method in (FAST, PAPER) if method in clean.methods]
    damage = _DAMAGE.format(*DAMAGED_SHARES_OF_EDGE)
    sections = [
        Section("", [tables["overall"], _CAUTION]),
        Section("Accuracy against counts and energy (Fig. 4)", [Plot(figures.scatter(clean, networks), _SCATTER)]),
        Section("Test spectra (Fig. 5)", [Plot(figures.spectra(_examples(comparison), 3), _EXAMPLES)]),
        Section("The seven groups (Fig. 6)", [Plot(figures.groups(clean), _GROUPS), tables["groups"]]),
        Section(
            "Damage to the Compton edge (Figs. 7 and 8)",
            [
                Plot(figures.spectra(_damaged(comparison), 2), damage),
                Plot(figures.scatter(comparison.damaged, networks), f"After the damage. {_SCATTER}"),
                tables["damage"],
            ],
        ),
    ]
    if comparison.measured:
        parts: list[Part] = [Plot(figures.spectra(_measured(comparison), 2), _MEASURED), tables["measured"]]
        sections.append(Section("Measured spectra (Fig. 9)", parts))
    if paper := comparison.protocol.methods.paper:
        hours = paper.model.history[-1].cpu_seconds / 3600 if paper.model.history else 0.0
        curve = Plot(learning_figure(paper.model.history, "mean relative error"), f"{hours:.2f} hours of CPU in all.")
        sections.append(Section("The training of the paper's network", [curve]))
    sections.append(Section("Settings and versions", [record_table(comparison.provenance)]))
    subtitle = (
        "After 'HPGe-Compton Net: A Physics-Guided CNN for Fast Gamma Spectra Analysis via Compton Region Learning'."
    )
    return Page("Gamma methods at low counts", sections, subtitle)


def _title(trial: Trial, *more: Trial) -> str:
    accuracies = " to ".join(f"{1 - abs(one.errors[FAST]):.1%}" for one in (trial, *more))
    return f"{trial.nuclide}, {trial.area:.0f} counts: {accuracies}"


def _examples(comparison: Comparison) -> list[Panel]:
    every, panels = comparison.clean.every, []
    done = [index for index, trial in enumerate(every) if trial.errors]
    for area in 60, 400:
        near = sorted(done, key=lambda index: abs(np.log(every[index].area / area)))[: max(len(done) // 15, 3)]
        ranked = sorted(near, key=lambda index: abs(every[index].errors[FAST]))
        for index in ranked[0], ranked[len(ranked) // 2], ranked[-1]:
            counts = comparison.protocol.counts(index, damaged=False)
            panels.append(Panel(_title(every[index]), EDGES_KEV, counts, every[index].energy_kev))
    return panels


def _damaged(comparison: Comparison) -> list[Panel]:
    before, after, protocol = comparison.clean.every, comparison.damaged.every, comparison.protocol
    ranked = sorted(
        (i for i, trial in enumerate(after) if trial.errors and before[i].errors), key=lambda i: after[i].area
    )
    chosen = [ranked[int(share * len(ranked))] for share in (0.1, 0.4, 0.65, 0.9)] if ranked else []
    return [
        Panel(
            _title(before[i], after[i]),
            EDGES_KEV,
            protocol.counts(i, False),
            after[i].energy_kev,
            protocol.counts(i, True),
        )
        for i in chosen
    ]


def _measured(comparison: Comparison) -> list[Panel]:
    panels = []
    # One of each nuclide comes first.
    nuclides = [response.nuclide for response, _ in comparison.measured]
    for index in sorted(range(len(nuclides)), key=lambda i: nuclides[:i].count(nuclides[i]))[:_SHOWN_RESPONSES]:
        response, trials = comparison.measured[index]
        shape = response.methods.detector.shape
        if shape and trials.every[0].errors:
            title = f"{PureWindowsPath(response.tested.source).name[:32]}: {_title(trials.every[0])}"
            panels.append(Panel(title, shape.edges_kev, response.short(0)[0].counts, response.line_kev))
    return panels
