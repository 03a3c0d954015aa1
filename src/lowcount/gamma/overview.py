"""The tables that sum up a batch of spectra."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from statistics import median
from typing import TYPE_CHECKING

from lowcount.core.display import Table, rounded

if TYPE_CHECKING:
    from lowcount.gamma.results import Assayed, GammaResult

NOTHING = "no nuclide identified"
_MOST_COLUMNS = 5
_NAMED_FILES = 3


def sample_table(samples: Sequence[Assayed]) -> Table:
    """One row for each spectrum. A few nuclides get a column each, and many share one."""
    nuclides = list(dict.fromkeys(str(result.nuclide) for sample in samples for result in sample.results))
    folder = _common_folder(samples)
    columns = {
        "File": [sample.summary.source.removeprefix(folder) for sample in samples],
        "Sample": [sample.summary.name or "" for sample in samples],
        "Verdict": [sample.verdict.verdict if sample.verdict else "" for sample in samples],
        "Sum of fractions": [rounded(sample.verdict.sum_of_fractions) if sample.verdict else "" for sample in samples],
    }
    stated = [{str(result.nuclide): result.reported for result in sample.results} for sample in samples]
    if 0 < len(nuclides) <= _MOST_COLUMNS:
        columns |= {name: [cells.get(name, "-") for cells in stated] for name in nuclides}
    else:
        columns["Results"] = ["; ".join(map(" ".join, cells.items())) or NOTHING for cells in stated]
    columns["Unit"] = [sample.results[0].unit if sample.results else "" for sample in samples]
    columns["Unexplained peaks"] = [str(len(sample.summary.unexplained_peaks) or "") for sample in samples]
    columns["Flags"] = [str(len(sample.flags) or "") for sample in samples]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    notes = [
        "Uncertainties are 1 sigma. < is the upper limit of a non-detection, and - a nuclide that was not identified."
    ]
    if any(result.unit != "counts" for sample in samples for result in sample.results):
        notes.append(_when(samples))
    title = f"{len(samples)} spectra" + (f" in {folder}" if folder else "")
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)), notes)


def nuclide_table(samples: Sequence[Assayed]) -> Table:
    """How often each nuclide was detected, and where it is highest."""
    detections: dict[tuple[str, str], list[GammaResult]] = {}
    for result in (result for sample in samples for result in sample.results if result.detected):
        detections.setdefault((str(result.nuclide), result.unit), []).append(result)
    folder, rows = _common_folder(samples), []
    for (nuclide, unit), results in sorted(detections.items(), key=lambda item: -len(item[1])):
        highest, typical = max(results, key=lambda result: result.value), median(result.value for result in results)
        where = str(highest.source).removeprefix(folder)
        rows.append((nuclide, f"{len(results)} of {len(samples)}", rounded(typical), highest.reported, unit, where))
    return Table("Detections", ("Nuclide", "Detected in", "Median of these", "Highest", "Unit", "Highest in"), rows)


def flag_table(samples: Sequence[Assayed]) -> Table:
    """Each flag with the files that carry it, the commonest first."""
    folder = _common_folder(samples)
    carriers: dict[str, list[str]] = {}
    for sample in samples:
        for flag in sample.flags:
            carriers.setdefault(flag, []).append(sample.summary.source.removeprefix(folder))

    def listed(files: list[str]) -> str:
        more = f" and {len(files) - _NAMED_FILES} more" * (len(files) > _NAMED_FILES)
        return "all" if len(files) == len(samples) else ", ".join(files[:_NAMED_FILES]) + more

    rows = [(flag, listed(files)) for flag, files in sorted(carriers.items(), key=lambda item: -len(item[1]))]
    return Table("Flags", ("Flag", "Files"), rows)


def _when(samples: Sequence[Assayed]) -> str:
    summaries = [sample.summary for sample in samples]
    if all(summary.reference_time == summary.start for summary in summaries):
        return "Activities at the start of each count."
    if len(times := {summary.reference_time for summary in summaries}) == 1 and (time := times.pop()):
        return f"Activities at {time.isoformat(' ', 'minutes')}."
    return "Activities at each sample's own reference time, which --csv gives."


def _common_folder(samples: Sequence[Assayed]) -> str:
    """With its last separator, which may be that of another system."""
    folders = zip(*(re.findall(r"[^/\\]*[/\\]", sample.summary.source) for sample in samples), strict=False)
    return "".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, folders))
