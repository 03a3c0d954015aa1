"""What all reports share: the results, their budget, the flags, the provenance and the signatures."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from lowcount.core.display import Table, rounded
from lowcount.core.jsonable import plain
from lowcount.core.provenance import Provenance
from lowcount.report.page import Callout, Page, Part, Section, Signatures
from lowcount.stats import Assay, Confidence, Result
from lowcount.stats.estimate import BLANK_COUNTING, BLANK_VARIATION, COUNTING, MISMATCH

_MEANINGS = {
    COUNTING: "chance in the sample's counts; a longer count lowers it",
    BLANK_COUNTING: "chance in the blank's counts; a longer blank lowers it",
    BLANK_VARIATION: "how the background changes from one count to the next",
    MISMATCH: "how far real peaks and continua depart from the fitted shapes",
    "efficiency": "the calibration, with the certificates of its standards",
    "coincidence summing": "photons of one decay that are recorded as one",
    "nuclear data": "the photons emitted per decay",
    "count rate": "dead time, and pulses that overlap",
    "decay": "the half-life, over the time to the reference",
    "ingrowth": "what a parent added since the reference time",
    "mass": "the weighing",
    "deposition factor": "the simulated share of decays that reach the silicon",
    "sensor model": "how far real clusters depart from simulated ones",
    "cluster width": "the width of clusters from the surface",
    "gain": "the charge per unit of the converter",
    "exposure time": "how long the pixels collected events, readout included",
    "live area": "which pixels were active",
    "pile-up": "pairs of events that pass for one",
    "other line": "a line that was taken off the excess",
}
LISTED_FLAGS, _FLAGS_BESIDE_ANSWER = 100, 3
_BUDGET_COLUMNS, _EXPLAINED_COLUMNS = 8, 4
_LISTED_FAILURES, _LISTED_INPUTS, _LISTED_SETTINGS, _LONGEST_SETTING = 100, 24, 60, 300


def document(title: str, subject: str, sections: Sequence[Section], provenance: object) -> Page:
    """A report: these sections, then the provenance and a place to sign."""
    written = datetime.now().astimezone().isoformat(" ", "minutes")
    signing = Section("Approval", [Signatures(("Measured by", "Approved by"))])
    return Page(title, [*sections, _provenance(plain(provenance)), signing], f"{subject} · written {written}")


def answer_table(results: Sequence[Result], confidence: Confidence) -> Table:
    """Each result as a certificate states it, with its limits."""
    coverage = f"{100 * math.erf(confidence.coverage_factor / math.sqrt(2)):.4g} %"
    rows = [
        (
            *(result.nuclide or "net", result.reported, result.unit, _finding(result)),
            result.interval if result.detected else "",
            *(rounded(result.decision_threshold), rounded(result.detection_limit)),
        )
        for result in results
    ]
    header = ("Nuclide", "Result", "Unit", "Finding", f"{coverage} interval", "Decision threshold", "Detection limit")
    note = (
        f"± is one standard deviation, from all causes. < is the upper end of the {coverage} interval "
        f"(k = {confidence.coverage_factor:.3g}). The limits follow ISO 11929, with a chance of "
        f"{100 * confidence.alpha:g} % for a false detection and of {100 * confidence.beta:g} % for a miss."
    )
    return Table("", header, list(map(_grouped, rows)), [note] * bool(rows))


def _grouped(row: Sequence[str]) -> list[str]:
    """A row whose result has six digits or more, with the digits of its numbers in threes.

    >>> [cell.replace("\\u202f", "_") for cell in _grouped(["drum 12345", "201000 +/- 20000", "0.00012"])]
    ['drum 12345', '201_000 +/- 20_000', '0.00012']
    """

    def in_threes(digits: re.Match[str]) -> str:
        return f"{int(digits[0]):,}".replace(",", "\u202f")

    if not re.search(r"(?<![.\d])\d{6}", row[1]):
        return list(row)
    return [row[0], *(re.sub(r"(?<![.\d])\d{4,}", in_threes, cell) for cell in row[1:])]


def _finding(result: Result) -> str:
    if result.detected:
        return "detected"
    return "not detected" if result.decision_threshold is not None else "limit only" * result.measurable


def budget_section(results: Sequence[Result]) -> Section:
    """The uncertainty of each result by cause."""
    known = sorted((result for result in results if result.budget), key=lambda result: not result.detected)
    if not known:
        return Section("Uncertainty budget", ["There is no measured value, and so no budget."])
    groups = [known[start : start + _BUDGET_COLUMNS] for start in range(0, len(known), _BUDGET_COLUMNS)]
    tables = [_budget_table(group, len(known) <= _EXPLAINED_COLUMNS) for group in groups]
    notes = ["The parts add in quadrature. Each is one standard deviation, as a share of the value."]
    if not all(result.detected for result in known):
        notes[0] += f" For a nuclide that was not detected it is in {known[0].unit}."
    if len(known) > _EXPLAINED_COLUMNS:
        causes = {cause for result in known for cause in result.budget}
        notes.append(" ".join(f"{cause.capitalize()}: {text}." for cause, text in _MEANINGS.items() if cause in causes))
    return Section("Uncertainty budget", [*tables[:-1], replace(tables[-1], notes=notes)])


def _budget_table(results: Sequence[Result], explained: bool) -> Table:
    weights: dict[str, float] = {}
    for result in results:
        for cause, part in result.budget.items():
            weights[cause] = weights.get(cause, 0.0) + (part / result.uncertainty) ** 2

    def cell(result: Result, part: float) -> str:
        if result.detected:
            percent = 100 * part / result.value
            return f"{rounded(percent, max(percent, 1.0))}\u00a0%" if percent >= 0.05 else "-"
        return rounded(part, result.uncertainty) if part >= 0.05 * result.uncertainty else "-"

    rows = []
    for cause in sorted(weights, key=lambda cause: -weights[cause]):
        cells = [cell(result, result.budget.get(cause, 0.0)) for result in results]
        if set(cells) != {"-"}:
            rows.append((cause.capitalize(), *cells, *[_MEANINGS.get(cause, "")] * explained))
    rows.append(("Total", *(cell(result, result.uncertainty) for result in results), *[""] * explained))
    return Table("", ("Cause", *(result.nuclide or "net" for result in results), *[""] * explained), rows)


def flag_notice(flags: Sequence[str]) -> list[Part]:
    """What stands beside the answer, so that no flag is missed."""
    if len(flags) > _FLAGS_BESIDE_ANSWER:
        return [Callout(f"There are {len(flags)} flags further down. Read them before signing.", "doubt")]
    return [Callout(flag, "doubt") for flag in flags]


def flag_section(flags: Sequence[str]) -> Section:
    """The flags, which are plain sentences already."""
    rows = [(f"{number}.", flag) for number, flag in enumerate(flags, 1)]
    return Section(
        "Flags", [shortened(Table("", (), rows), LISTED_FLAGS, "--csv lists") if rows else "None was raised."]
    )


def failures(answer: Assay) -> list[Part]:
    """The files that could not be used, below a notice that cannot be missed."""
    tables = [shortened(replace(table, title=""), _LISTED_FAILURES, "--csv lists") for table in answer.failure_tables()]
    return [Callout(f"{len(answer.failed)} of the files could not be used.", "bad"), *tables] if tables else []


def shortened(table: Table, most: int, where: str) -> Table:
    """The first rows of a table, with a note on `where` the others are."""
    if len(table.rows) <= most:
        return table
    return replace(table, rows=table.rows[:most], notes=[f"{where} the other {len(table.rows) - most}.", *table.notes])


def record_table(record: Provenance, first: Sequence[tuple[str, str]] = ()) -> Table:
    """The settings, versions and inputs of a study, below any rows of its own."""
    known = {**record.settings, **record.versions, **record.inputs}
    return Table("", ("", ""), [*first, *((name, str(value)) for name, value in known.items())])


def in_words(value: Any) -> str:
    """A setting on one line.

    >>> in_words({"shape": "point", "well": None, "container": {"material": "Al", "thickness_mm": 1.50}})
    'shape = point, container = (material = Al, thickness_mm = 1.5)'
    """
    if isinstance(value, Mapping):
        given = {key: member for key, member in value.items() if _is_given(member)}
        texts = {
            key: f"({in_words(one)})" if isinstance(one, Mapping | list) else in_words(one)
            for key, one in given.items()
        }
        return ", ".join(f"{key} = {text}" for key, text in texts.items())
    if isinstance(value, list):
        return ", ".join(map(in_words, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _is_given(value: Any) -> bool:
    return value is not None and value != [] and not (isinstance(value, Mapping) and not in_words(value))


def _provenance(record: Mapping[str, Any]) -> Section:
    inputs, notes = list(record.get("inputs", {}).items()), []
    if len(inputs) > _LISTED_INPUTS:
        joint = hashlib.sha256("".join(sorted(f"{digest}\n" for _, digest in inputs)).encode()).hexdigest()
        notes = [f"--json lists all {len(inputs)} files. Their hashes, sorted and one to a line, hash to {joint}."]
        inputs = [*inputs[: _LISTED_INPUTS // 2], ("…", ""), *inputs[-_LISTED_INPUTS // 2 :]]
    versions = ", ".join(f"{name.replace('_', ' ')} {number}" for name, number in record.get("versions", {}).items())
    settings = [("software", versions or "not recorded"), *_settings(record.get("settings", {}))]
    tables = [
        Table("", ("Input file", "SHA-256"), inputs, notes if inputs else ["No input came from a file."]),
        shortened(Table("", ("Setting", ""), settings), _LISTED_SETTINGS, "--json has"),
    ]
    return Section("Provenance", tables, "fine")


def _settings(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if _is_given(value):
            text = in_words(value)
            yield key, text if len(text) <= _LONGEST_SETTING else f"{text[:_LONGEST_SETTING]}… (--json has it all)"
