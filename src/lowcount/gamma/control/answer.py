"""What a check returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.files import PathLike, refuse_overwrite
from lowcount.core.provenance import Provenance
from lowcount.core.spreadsheet import write_csv
from lowcount.gamma.control.charts import BASELINE_COUNTS, Judged, Point, Status
from lowcount.gamma.control.history import Quantity
from lowcount.stats.result import FailedFile

_CAUSES: dict[Quantity, str] = {
    "centroid": "A peak has moved: check the gain, the high voltage and the room's temperature.",
    "width": "A peak's width has changed: check the cooling, and look for noise and vibration.",
    "efficiency": "A peak's rate has changed: check that the right source is in its place, and the live time.",
    "background": "The background has changed: check that the shield is shut and empty, and the ventilation.",
    "contamination": "The blank shows more of a nuclide than it did: clean the end cap and the shield.",
}


@dataclass(frozen=True, repr=False)
class Check(Displayed):
    """A detector's state, and the history that it was judged by."""

    status: Status
    """The worst of those in `latest`."""
    in_control: bool
    latest: tuple[Judged, ...]
    """Of the source and of the blank: the last count that was given or, if none was, the last in the history."""
    history: tuple[Judged, ...]
    notes: tuple[str, ...]
    failed: tuple[FailedFile, ...]
    provenance: Provenance

    @property
    def headline(self) -> str:
        """The verdict in one sentence."""
        if self.status == "baseline":
            return "The baseline has begun. The next count is the first that can be judged."
        near = ", but near a limit" if self.status == "warning" else ""
        return f"The detector is in control{near}." if self.in_control else "The detector is OUT OF CONTROL."

    def tables(self) -> Sequence[Table]:
        return [Table(self.headline, (), [], self.notes), *map(count_table, self.latest)]

    def write_csv(self, path: PathLike) -> None:
        """Write the whole history, with a row for each point of each chart."""
        refuse_overwrite(path, self.provenance.inputs)
        rows = [
            {"start": count.start.isoformat(" ", "seconds"), "source": count.source, "kind": count.kind}
            | {"period": count.period, "live_s": count.live_s, "count_status": count.status, **asdict(point)}
            for count in self.history
            for point in count.points
        ]
        write_csv(path, list(rows[0]), (list(row.values()) for row in rows))


def count_table(count: Judged) -> Table:
    """One count against its limits, with what to look at if it is outside them."""
    rows = [
        (point.name, with_uncertainty(point.value, point.uncertainty), point.unit, _limits(point), point.status)
        for point in count.points
    ]
    notes = [f"! No peak was found for {name}. Check the source, the high voltage and the gain." for name in count.lost]
    out = [point for point in count.points if point.status == "out of control" and point.line not in count.lost]
    notes += dict.fromkeys(f"! {_CAUSES[point.quantity]}" for point in out)
    if any((point.lower or -float("inf")) <= point.value <= (point.upper or 0.0) for point in out):
        notes.append("! Two of the last three counts lie past the same warning limit.")
    if 0 < count.baseline_counts < BASELINE_COUNTS:
        notes.append(f"The limits are provisional: they rest on {count.baseline_counts} of {BASELINE_COUNTS} counts.")
    title = f"{count.kind.capitalize()} of {count.start.isoformat(' ', 'minutes')}: {count.source}"
    return Table(title, ("Quantity", "Value (1 sigma)", "Unit", "Action limits", "Status"), rows, notes)


def _limits(point: Point) -> str:
    if point.upper is None:
        return "-"
    upper = rounded(point.upper, point.sigma)
    return f"up to {upper}" if point.lower is None else f"{rounded(point.lower, point.sigma)} to {upper}"
