"""The comparison's HTML page."""

from __future__ import annotations

from lowcount.report import classifiers as figures
from lowcount.report.page import Page, Part, Plot, Section
from lowcount.report.sections import record_table
from lowcount.tritium.classifiers.trained import Trained, title
from lowcount.tritium.silicon import PAIR_ENERGY_EV
from lowcount.workflows.tritium_paper.answer import TABLE_IV, Comparison
from lowcount.workflows.tritium_paper.procedure import PAPER_PAIR_ENERGY_EV

_FIELDS = {
    "beam": "The background is the paper's 1 MeV photons, here sent through the entrance face. Most of their events "
    "then lie near the far side, where they are easy to reject.",
    "isotropic": "The background is room photons from all sides, which leave more events near the entrance surface "
    "than a beam of the paper's 1 MeV photons does. All limits are higher in it.",
}
_CONSTANTS = (
    "The constants are the paper's: 1.57 counts/h per mBq/µl, 240 background events/h, 3.6 eV a pair and 3.5 e- of "
    "noise. Each electron is diffused on its own. An assay uses lowcount's own constants, and the limits of ISO 11929."
)
_WIDTH = "The smaller rms width of the pixels above 4 sigma. Tritium drifts furthest, and so forms the upper band."
_COPIES = (
    "The VAE has seen only tritium, so it copies a background cluster as a wider one. Each example has the median "
    "score of its class from 4 to 8 keV. All four share one square-root colour scale."
)
_SCORES = (
    "The share of test clusters in each bin. The dashed line is the cut with the lowest MDA on validation clusters."
)
_ROC = "Dots mark the chosen cuts, and open diamonds the paper's. The dashed line is a random guess."
_DEPTH = "Background that passes the cut (dashed) comes from near the entrance surface, where the tritium is."
_TIME = (
    "By Eq. 2, with the cut chosen anew for each time. Diamonds are the paper's Table IV. The GRAIL goals of 1, 0.1 "
    "and 0.05 pCi per cubic metre of air are converted as the paper does."
)
_SIZE = "Each classifier trained afresh with the fast preset. Bars are the standard deviation between trainings."
_DRIFT = "A change in the true positive rate is the error in activity that an unnoticed drift would cause."


def page(comparison: Comparison) -> Page:
    """The sections of the parts that were computed, in the paper's order."""
    tables, methods, frames = comparison.named_tables(), comparison.methods, comparison.on_frames
    tests = {method.name: method.test for method in methods}
    found = {method.name: method.sensitivity for method in methods}

    widths: list[Part] = [Plot(figures.width_figure(comparison.test, PAPER_PAIR_ENERGY_EV), f"Simulated. {_WIDTH}")]
    vaes = [("Simulated", comparison["vae"].classifier, comparison.test)]
    if frames:
        caption = f"Measured, with {frames.noise_e:.3g} e- of noise."
        widths.append(Plot(figures.width_figure(frames.examples, PAIR_ENERGY_EV), caption))
        vaes += [("Measured", frames.classifiers["vae"], frames.examples)] if "vae" in frames.classifiers else []
    copies = [
        Plot(figures.reconstruction_figure(vae, examples), f"{origin}. {_COPIES}")
        for origin, vae, examples in vaes
        if isinstance(vae, Trained)
    ]
    roc = figures.roc_figure(tests, found, {name: (row.tpr, row.fpr) for name, row in TABLE_IV.items()})
    depth = figures.depth_figure(comparison.test, tests["cnn"], found["cnn"].threshold)
    validations = {method.name: method.validation for method in methods}
    times = figures.time_figure(validations, tests, {name: row.mda for name, row in TABLE_IV.items()})

    sections = [
        Section(
            "Detection limits (the paper's Table IV)",
            [_FIELDS[comparison.field], _CONSTANTS, tables["cut"], tables["shape"]],
        ),
        Section("Width against energy (Fig. 7)", widths),
        Section("The autoencoder's copies (Fig. 11)", copies),
        Section("Scores (Fig. 12)", [Plot(figures.score_figure(tests, found), _SCORES)]),
        Section("ROC curves (Fig. 13)", [Plot(roc, _ROC)]),
    ]
    if "size" in tables:
        plot = Plot(figures.size_figure(comparison.training_size), _SIZE)
        sections.append(
            Section("Training size (Fig. 14) and the BDT's features", [plot, tables["size"], tables["ablation"]])
        )
    sections += [
        Section("The CNN's score against depth (Fig. 15)", [Plot(depth, _DEPTH)]),
        Section("Detection limit against time (Fig. 16)", [Plot(times, _TIME)]),
        Section(
            "PFN against CNN as the noise drifts",
            [Plot(figures.drift_figure(comparison.noise_drift), _DRIFT), tables["drift"]],
        ),
    ]
    headings = {"lists": "Another transport program's events", "frames": "Measured frames"}
    sections += [Section(heading, [tables[name]]) for name, heading in headings.items() if name in tables]
    origins = [(title(method.name), f"from {method.classifier.built_from}") for method in methods]
    sections.append(Section("Models, settings and versions", [record_table(comparison.provenance, origins)]))
    subtitle = "After 'Low Activity Tritium Detection in CCDs Using Deep Learning Techniques' (arXiv:2508.00532)."
    return Page(f"Tritium classifiers in the {comparison.field} field", sections, subtitle)
