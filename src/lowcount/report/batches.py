"""What keeps the report of a batch within bounds, however many samples it has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from lowcount.core.display import Table
from lowcount.report.page import Plot, Section

LISTED_SAMPLES, DETAILED_SAMPLES = 1000, 20
_LIST_BYTES = 300_000


def listed(table: Table, order: Iterable[int], why: str) -> Table:
    """A table with a row for each sample or, if they are too many, with those that come first in `order`."""
    chosen, size = [], 0
    for index in islice(order, LISTED_SAMPLES):
        if (size := size + _bytes(table.rows[index])) > _LIST_BYTES:
            break
        chosen.append(index)
    if len(chosen) == len(table.rows):
        return table
    note = f"Only {len(chosen)} of the {len(table.rows)} samples are listed, {why}. --csv has them all."
    rows = [table.rows[index] for index in sorted(chosen)]
    return replace(table, title=f"{table.title}. {note}".removeprefix(". "), rows=rows)


def chapters(samples: Iterable[tuple[str, Sequence[Section]]], total: int, most_bytes: int) -> list[Section]:
    """The first samples under their names, each as its own report has it, as far as there is room."""
    found: list[Section] = []
    size = shown = drawn = 0
    for name, own in islice(samples, DETAILED_SAMPLES):
        parts = [part for section in own for part in section.parts]
        plots = [len(part.json) for part in parts if isinstance(part, Plot)]
        size += sum(plots) + sum(_bytes(row) for part in parts if isinstance(part, Table) for row in part.rows)
        if size > most_bytes:
            break
        found += [Section(name, [], "chapter"), *own]
        shown, drawn = shown + 1, drawn + bool(plots)
    note = f"{shown} of the {total} samples follow in full, {drawn} with plots. Assay one alone for its own report."
    return [Section("", [note]), *found, Section("The whole batch", [], "chapter")]


def _bytes(row: Sequence[str]) -> int:
    """About what a row takes in the page."""
    return 10 + sum(len(cell.encode(errors="replace")) + 21 for cell in row)
