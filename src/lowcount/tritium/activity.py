"""What a tritium assay returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from lowcount.core.display import Table, rounded, with_uncertainty
from lowcount.core.jsonable import NOT_IN_JSON
from lowcount.stats import Assay, Result
from lowcount.stats.result import results_table
from lowcount.tritium.air import AIR_UNIT
from lowcount.tritium.method import UNIT, Measurement
from lowcount.tritium.setup import Setup
from lowcount.tritium.survey import Amplifier, amplifier_table
from lowcount.tritium.views import TritiumView


@dataclass(frozen=True, repr=False)
class TritiumAssay(Assay):
    """One result for all of the sample's frames, with what it was computed from."""

    conversions: tuple[Result, ...]
    """The same result in Bq/L, and in pCi per cubic metre of air if that was asked for."""
    measurement: Measurement
    amplifiers: tuple[Amplifier, ...]
    view: TritiumView | None = field(default=None, compare=False, metadata=NOT_IN_JSON)
    """What a report draws."""

    def tables(self) -> Sequence[Table]:
        answer = results_table([*self.results, *self.conversions])
        budget = ", ".join(f"{cause} {rounded(part, part)}" for cause, part in self.results[0].budget.items())
        facts = Table("Measurement", ("", ""), [*self.facts(), (f"Uncertainty ({UNIT})", budget or "-")])
        return [answer, facts, amplifier_table(self.amplifiers), *self.failure_tables()]

    def _result_rows(self) -> list[dict[str, object]]:
        """The result in mBq/ul, and a second row for air if that was asked for, each with the measurement."""
        in_air = [result for result in self.conversions if result.unit == AIR_UNIT]
        return [{**result.columns(), **asdict(self.measurement)} for result in (*self.results, *in_air)]

    def facts(self) -> list[tuple[str, str]]:
        """The measurement in words."""
        m = self.measurement
        setup: Setup = self.provenance.settings["setup"]
        blank = f"{m.blank_counts} counts in {rounded(m.blank_exposure_cm2_h)} live cm2 h"
        width = with_uncertainty(m.surface_width_px, m.surface_width_px * m.surface_width_uncertainty)
        layers = f"{setup.sample.ice_um:g} um of ice, {setup.sensor.dead_layer_nm:g} nm dead layer"
        return [
            ("Sample", f"{m.sample_counts} counts in {rounded(m.sample_exposure_cm2_h)} live cm2 h"),
            ("Blank", f"{blank}; its rate taken {m.background_ratio:.2f} times" if m.blank_exposure_cm2_h else "none"),
            ("Sensor", f"{setup.sensor.pixel_um:g} um pixels, {m.noise_e:.3g} e- noise, {width} px width"),
            ("Classifier", f"{m.classifier}, from {m.built_from}"),
            ("Efficiency", f"{m.efficiency:.3f} (simulated)"),
            ("Deposition", f"{rounded(m.deposition_per_cm2_h)} per cm2 h for 1 {UNIT} (simulated: {layers})"),
            (
                "Pile-up",
                f"{m.pile_up_loss:.1%} corrected for; linear up to {rounded(m.linear_range_end_mbq_ul)} {UNIT}",
            ),
        ]
