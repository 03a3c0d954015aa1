"""The report of a gamma assay: of one spectrum, or of a batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import PureWindowsPath
from typing import Literal

from lowcount.core.display import Table, duration, rounded, with_uncertainty
from lowcount.gamma import overview
from lowcount.gamma.results import Assayed, GammaAssay, GammaResult, SpectrumSummary, unexplained_table
from lowcount.gamma.waste.verdicts import CLEAR, NOT_CLEAR, UNDECIDED
from lowcount.report import batches, sections, spectra
from lowcount.report.page import Callout, Page, Part, Section
from lowcount.stats import Confidence

_LISTED_PEAKS, _LINES_EACH = 40, 6
_CHAPTER_BYTES = 600_000
"""With Plotly's script, a report then stays under 6 MB."""
_METHODS = {
    "spectrum": "spectrum (peaks and continua)",
    "peak": "peak (peaks on a free continuum)",
    "compton-net": "compton-net (a trained network; the plots show the fit of the peaks)",
}
_TONES: dict[str, Literal["good", "doubt", "bad"]] = {
    CLEAR: "good",
    UNDECIDED: "doubt",
    NOT_CLEAR: "bad",
    "above class C": "bad",
}


def page(answer: GammaAssay) -> Page:
    """The answer first, then what it rests on."""
    samples, confidence = answer.samples(), answer.confidence
    if len(samples) == 1 and not answer.failed:
        title = f"Gamma assay of {_name(samples[0].summary)}"
        return sections.document(title, samples[0].summary.source, _sample(samples[0], confidence), answer.provenance)
    files = len(samples) + len(answer.failed)
    title, subject = f"Gamma assay of {files} files", f"{len(samples)} assayed, {len(answer.failed)} failed"
    own = ((sample.summary.name or sample.summary.source, _sample(sample, confidence)) for sample in samples)
    parts = [*_batch(answer, samples), *batches.chapters(own, len(samples), _CHAPTER_BYTES)]
    return sections.document(title, subject, parts, answer.provenance)


def _name(summary: SpectrumSummary) -> str:
    """The last part of a path. A name with no suffix is no path, and may hold a slash of its own."""
    path = PureWindowsPath(summary.source)
    return summary.name or (path.name if path.suffix else summary.source)


def _sample(sample: Assayed, confidence: Confidence) -> list[Section]:
    summary, results, verdict = sample.summary, sample.results, sample.verdict
    answer: list[Part] = []
    if verdict:
        answer += [Callout(verdict.headline, _TONES.get(verdict.verdict, "plain")), verdict.tables()[0].notes[0]]
    if not results:
        answer.append(Callout("No nuclide was identified. Name nuclides with --nuclides to get their limits."))
    elif results[0].unit == "counts":
        answer.append(Callout("There is no calibration, so these are the net counts of each main line.", "doubt"))
    answer += [sections.answer_table(results, confidence), *sections.flag_notice(sample.flags), _facts(sample)]

    figures: list[Part] = []
    if summary.view:
        detected_first = sorted(results, key=lambda result: not result.detected)
        figures = [spectra.spectrum_plot(summary.view, summary.unexplained_peaks)]
        figures += spectra.line_plots(summary.view, [str(result.nuclide) for result in detected_first])
    peaks = unexplained_table(summary, _LISTED_PEAKS)
    peaks = replace(peaks, notes=[*peaks.notes, "They add to no result." if peaks.rows else "None was found."])
    return [
        Section("", answer, "answer"),
        *([Section("Waste verdict", verdict.tables())] if verdict else []),
        Section("Spectrum", [*figures, peaks, _lines(results), _by_peaks(results)]),
        sections.budget_section(results),
        sections.flag_section(sample.flags),
    ]


def _facts(sample: Assayed) -> Table:
    def when(time: datetime | None) -> str | None:
        return time.isoformat(" ", "seconds") if time else None

    summary, in_counts = sample.summary, any(result.unit == "counts" for result in sample.results)
    dead = f", dead time {1 - summary.live_s / summary.real_s:.1%}" if summary.live_s and summary.real_s else ""
    drift = "" if summary.gain_drift is None else f", gain {summary.gain_drift:+z.2%} from the calibration"
    amount = (("{:g} kg", summary.mass_kg), ("{:g} g/cm3", summary.density_g_cm3))
    chi_square = summary.reduced_chi_square
    fit = "too few counts for a chi-square" if chi_square is None else f"reduced chi-square {chi_square:.2f}"
    facts = {
        "Activities hold at": None if in_counts else when(summary.reference_time) or "the start of the count",
        "File": summary.name and summary.source,
        "Count": ", ".join(filter(None, [when(summary.start), f"live time {duration(summary.live_s)}{dead}"])),
        "Sample": ", ".join(form.format(value) for form, value in amount if value),
        "Blank": summary.background or "none was subtracted",
        "Method": _METHODS.get(summary.method, summary.method),
        "Fit": f"{fit}, FWHM {summary.fwhm_1332_kev:.2f} keV at 1332 keV{drift}",
    }
    return Table("", (), [(key, text) for key, text in facts.items() if text])


def _lines(results: Sequence[GammaResult]) -> Table:
    detected = [result for result in results if result.detected]
    calibrated, most = any(result.unit != "counts" for result in detected), _LINES_EACH if len(detected) < 9 else 3
    rows = []
    for result in detected:
        for line in sorted(result.lines[:most], key=lambda line: line.energy_kev):
            row = [str(result.nuclide), f"{line.energy_kev:.2f}", with_uncertainty(line.net_counts, line.uncertainty)]
            if line.value is not None and line.net_counts:
                alone = with_uncertainty(line.value, abs(line.value / line.net_counts) * line.uncertainty)
                row += [alone, rounded(line.summing_factor)]
            rows.append(row)
    header = ["Nuclide", "keV", "Net counts"]
    note = f"Up to {most} lines of each detected nuclide. The uncertainties are those of the net counts alone."
    header += [f"By this line ({detected[0].unit})", "Summing factor"] if calibrated else []
    return Table("Lines", header, rows, [note] * bool(rows))


def _by_peaks(results: Sequence[GammaResult]) -> Table:
    rows = [
        (str(result.nuclide), result.reported, rounded(result.value_by_peaks, result.uncertainty), f"{saved:.1f} times")
        for result in results
        if result.detected and (saved := result.time_saved or 1.0) > 1.05
    ]
    header = ("Nuclide", "Result", "By peaks alone", "Peaks would need a count longer by")
    return Table("What the continuum added", header, rows)


def _batch(answer: GammaAssay, samples: Sequence[Assayed]) -> list[Section]:
    summary: list[Part] = []
    for (rule, verdict), count in Counter((one.rule, one.verdict) for one in answer.waste).most_common():
        summary.append(Callout(f"{rule}: {verdict} for {count} of {len(samples)}.", _TONES.get(verdict, "plain")))
    if answer.waste:
        omitted = ", ".join(dict.fromkeys(name for verdict in answer.waste for name in verdict.not_covered))
        omits = f" Some or all say nothing of {omitted}." * bool(omitted)
        summary.append(f"A verdict covers only the nuclides that its own section, or the CSV, names.{omits}")
    if flagged := sum(bool(sample.flags) for sample in samples):
        summary.append(Callout(f"{flagged} of the spectra have flags. Read them before signing.", "doubt"))
    flags = sections.shortened(replace(overview.flag_table(samples), title=""), sections.LISTED_FLAGS, "--csv lists")
    return [
        Section("", [*summary, overview.nuclide_table(samples), *sections.failures(answer)]),
        *([Section("Results", [_listed(samples)])] if samples else []),
        Section("Flags", [flags if flags.rows else "None was raised."]),
    ]


def _listed(samples: Sequence[Assayed]) -> Table:
    """Every spectrum or, if there are too many, first those that are not clear and then those with most to read."""
    table = overview.sample_table(samples)

    def urgency(index: int) -> tuple[bool, int]:
        sample = samples[index]
        passes = sample.verdict is None or sample.verdict.verdict in (CLEAR, "class A")
        return passes, -len(sample.flags) - len(sample.summary.unexplained_peaks)

    order = sorted(range(len(samples)), key=urgency)
    return batches.listed(table, order, "chosen by their verdict, flags and unexplained peaks")
