"""What a comparison found, as tables and as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.files import PathLike, refuse_overwrite
from lowcount.core.jsonable import plain
from lowcount.core.provenance import Provenance
from lowcount.stats.currie import currie_mds
from lowcount.tritium.classifiers.interface import Classifier
from lowcount.tritium.classifiers.trained import title
from lowcount.tritium.sensitivity import PAPER, Cut, Scores, Sensitivity
from lowcount.tritium.training.examples import Labelled
from lowcount.tritium.training.studies import Ablation, Drift, SizePoint
from lowcount.workflows.tritium_paper.frames import Accepted, in_window


class Published(NamedTuple):
    """A row of the paper's Table IV."""

    mda: float
    tpr: float
    fpr: float
    auc: float
    parameters: int


TABLE_IV = {
    "classical": Published(4.6, 0.808, 0.148, 0.9108, 42_300),
    "bdt": Published(3.7, 0.653, 0.062, 0.9433, 3000),
    "cnn": Published(1.8, 0.437, 0.006, 0.9804, 9697),
    "pfn": Published(1.9, 0.484, 0.009, 0.9789, 56_500),
    "vae": Published(5.6, 0.824, 0.235, 0.8583, 12_000),
}


@dataclass(frozen=True, eq=False)
class Method:
    """One classifier, with its scores on the validation and the test clusters."""

    classifier: Classifier
    parameters: int | None
    validation: Scores
    test: Scores
    sensitivity: Sensitivity

    @property
    def name(self) -> str:
        """As `--classifier` takes it."""
        return self.classifier.name

    @property
    def false_positives(self) -> float:
        """In 24 h."""
        return self.sensitivity.fpr * PAPER.background_per_h * PAPER.hours


@dataclass(frozen=True, eq=False)
class OnFrames:
    """The measured candidates, the classifiers that fit them, and the shares that these accept."""

    examples: Labelled
    noise_e: float
    classifiers: Mapping[str, Classifier]
    accepted: Sequence[Accepted]
    notes: Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """Limits are in mBq/ul for 24 h, with the paper's constants. A part that was not asked for is empty."""

    field: str
    methods: Sequence[Method]
    test: Labelled
    noise_drift: Sequence[Drift]
    provenance: Provenance
    on_lists: Mapping[str, Cut]
    training_size: Sequence[SizePoint]
    ablation: Sequence[Ablation]
    on_frames: OnFrames | None

    def __getitem__(self, name: str) -> Method:
        return {method.name: method for method in self.methods}[name]

    def to_dict(self) -> dict[str, Any]:
        methods = [
            {
                "name": method.name,
                **asdict(method.sensitivity),
                "parameters": method.parameters,
                "built_from": method.classifier.built_from,
                "paper": TABLE_IV[method.name]._asdict() if method.name in TABLE_IV else None,
            }
            for method in self.methods
        ]
        parts = {
            "noise_drift": self.noise_drift,
            "event_lists": [{"name": name, **asdict(cut)} for name, cut in self.on_lists.items()],
            "training_size": self.training_size,
            "ablation": self.ablation,
            "measured": self.on_frames and self.on_frames.accepted,
        }
        computed = {key: part for key, part in parts.items() if part}
        return plain({"field": self.field, "methods": methods, **computed, "provenance": self.provenance})

    def tables(self) -> Sequence[Table]:
        return list(self.named_tables().values())

    def named_tables(self) -> dict[str, Table]:
        """The tables of the parts that were computed."""
        tables = {
            "cut": self._cut_table(),
            "shape": self._shape_table(),
            "drift": self._drift_table(),
            "lists": self._lists_table(),
            "size": self._size_table(),
            "ablation": self._ablation_table(),
            **({"frames": _frames_table(self.on_frames)} if self.on_frames else {}),
        }
        return {name: table for name, table in tables.items() if table.rows}

    def write_report(self, path: PathLike) -> None:
        """Write the figures and tables as one HTML page that works offline."""
        from lowcount.workflows.tritium_paper.document import page

        refuse_overwrite(path, self.provenance.inputs)
        page(self).write(path)

    def _cut_table(self) -> Table:
        rows = []
        for method in self.methods:
            found, paper = method.sensitivity, TABLE_IV.get(method.name)
            cells = [f"{found.mda:.2f}", f"{100 * found.tpr:.1f}", f"{100 * found.fpr:.2f}", f"{found.auc:.4f}"]
            if paper:
                theirs = (paper.mda, 100 * paper.tpr, 100 * paper.fpr, paper.auc)
                cells = [f"{ours} ({value:g})" for ours, value in zip(cells, theirs, strict=True)]
            counts = (f"{method.false_positives:.0f}", f"{currie_mds(method.false_positives):.0f}")
            size = f"{method.parameters:,} ({paper.parameters:,})" if method.parameters and paper else "-"
            rows.append((title(method.name), *cells, *counts, size))
        notes = [
            f"Simulated, in the {self.field} field. The paper's Table IV is in brackets. Each cut was chosen on "
            f"validation clusters and scored on {len(self.test.tritium):,} test clusters of each class.",
            "The paper does not give its photons' direction, so a gain over the brackets is no gain in method.",
        ]
        header = ("Method", "MDA", "TPR (%)", "FPR (%)", "AUC", "False positives", "MDS", "Parameters")
        return Table("One cut: mBq/ul in 24 h by the paper's Eq. 2", header, rows, notes)

    def _shape_table(self) -> Table:
        found = {title(method.name): method.sensitivity for method in self.methods}
        rows = [
            (name, *(f"{mda:.2f}" for mda in (s.mda_shape_fit, s.mda_long_blank, s.mda_known_background)))
            for name, s in found.items()
        ]
        header = ("Method", "Blank of 24 h", "Blank of 240 h", "Background known")
        note = "Eq. 2 assumes a blank as long as the count, so only the first column compares with it."
        return Table("A fit to the scores' distribution: mBq/ul in 24 h", header, rows, [note])

    def _drift_table(self) -> Table:
        names = dict.fromkeys(point.name for point in self.noise_drift)
        rows: dict[float, list[str]] = {}
        for point in self.noise_drift:
            rows.setdefault(point.noise_e, [f"{point.noise_e:g}"]).extend(
                [f"{100 * point.tpr:.1f}", f"{point.mda:.2f}"]
            )
        header = ["Noise (e-)", *(f"{title(name)} {what}" for name in names for what in ("TPR (%)", "MDA"))]
        note = "Models, cuts and the PFN's threshold stay as made for 3.5 e-, as if the drift went unnoticed."
        return Table("Noise drift", header, list(rows.values()), [note])

    def _lists_table(self) -> Table:
        rows = []
        for name, cut in self.on_lists.items():
            own = self[name].sensitivity.mda
            rates = (f"{100 * cut.tpr:.1f}", f"{100 * cut.fpr:.2f}")
            rows.append((title(name), *rates, f"{cut.mda:.2f}", f"{own:.2f}", f"{100 * (cut.mda / own - 1):+.1f}"))
        header = ("Method", "TPR (%)", "FPR (%)", "MDA", "On our events", "Loss (%)")
        return Table("On the deposit lists", header, rows, ["With the models and cuts from our own simulation."])

    def _size_table(self) -> Table:
        rows: dict[str, list[str]] = {}
        for point in self.training_size:
            spread = f" +/- {point.mda_spread:.2f}" if point.mda_spread >= 0 else ""
            rows.setdefault(point.name, [title(point.name)]).append(f"{point.mda:.2f}{spread}")
        for name, cpu_seconds in {point.name: point.cpu_seconds for point in self.training_size}.items():
            rows[name].append(f"{cpu_seconds:.1f}")
        header = ["Method", *dict.fromkeys(f"{point.clusters:,}" for point in self.training_size), "CPU time (s)"]
        note = "The mean and standard deviation of trainings with the fast preset. The time is that of the largest."
        return Table("MDA by the training clusters of each class", header, list(rows.values()), [note])

    def _ablation_table(self) -> Table:
        rows = [(row.features, f"{row.auc:.4f}", f"{row.mda:.2f}") for row in self.ablation]
        return Table("The BDT's features", ("Features", "AUC", "MDA"), rows)


def _frames_table(found: OnFrames) -> Table:
    rows = [
        (title(row.name), *(rounded(100 * share) for share in list(asdict(row).values())[1:])) for row in found.accepted
    ]
    source, blank = (len(in_window(side)) for side in (found.examples.tritium, found.examples.background))
    note = (
        f"Of {source:,} and {blank:,} measured candidates, with {found.noise_e:.3g} e- of noise. The simulation has "
        "the frames' widths and noise, tritium in ice and the isotropic field."
    )
    header = ("Method", "Simulated tritium", "Measured source", "Simulated background", "Measured background")
    return Table("Candidates of 2 to 18 keV that pass the cut (%)", header, rows, [note, *found.notes])
