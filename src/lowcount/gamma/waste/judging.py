"""`WasteRules` and `waste_verdict`: from a fitted spectrum, or from known concentrations, to a verdict."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from lowcount.core.errors import BadValueError, MissingValueError
from lowcount.core.files import PathLike
from lowcount.core.units import parse_volume_cm3
from lowcount.gamma import checks
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.reporting import Report, Request
from lowcount.gamma.waste.cases import Case, Rule
from lowcount.gamma.waste.clearance import Clearance, iaea_levels
from lowcount.gamma.waste.concentrations import in_bq_per_g
from lowcount.gamma.waste.disposal import Disposal
from lowcount.gamma.waste.hard_to_measure import Inferred, checked
from lowcount.gamma.waste.inventory import Given, Inventory
from lowcount.gamma.waste.sums import Proof
from lowcount.gamma.waste.unexplained import unexplained_bq
from lowcount.gamma.waste.user_tables import read_inferred, read_levels
from lowcount.gamma.waste.verdicts import WasteVerdict
from lowcount.stats import Confidence, Estimate
from lowcount.transport.setups import Sample

KEY_NUCLIDES = ("Co-60", "Cs-137")
SCREENED = ("Na-22", "Mn-54", "Zn-65", "Nb-94", "Ag-110m", "Sb-125", "Cs-134", "Eu-152", "Eu-154", "Am-241")
"""What a verdict covers where the user names no nuclides: the common gamma emitters whose level is 0.1 Bq/g."""
_LIGHTEST_G_CM3, _DENSEST_G_CM3 = 0.02, 23.0


class WasteRules:
    """How a waste is to be judged.

    Args:
        scheme: `iaea` for clearance, `nrc` for the class of 10 CFR 61.55, or a CSV file of the user's own levels.
        limits: With `iaea`: levels that add to or replace its own, as a CSV file or in Bq/g by nuclide.
        hard_to_measure: Values and scaling factors of nuclides that the spectrum does not show, or a CSV file of them.
        volume: What the counted mass fills, in litres or as text with its unit. By default it is the sample's.
        activated_metal: Selects those rows of 10 CFR 61.55.
    """

    def __init__(
        self,
        scheme: PathLike = "iaea",
        *,
        limits: PathLike | Mapping[str, float] | None = None,
        hard_to_measure: PathLike | Iterable[Inferred] | None = None,
        volume: str | float | None = None,
        activated_metal: bool = False,
    ) -> None:
        is_named = str(scheme).lower() in ("iaea", "nrc")
        self.scheme = str(scheme).lower() if is_named else str(scheme)
        if not is_named and not Path(scheme).suffix and not Path(scheme).exists():
            raise BadValueError(
                f"there is no waste rule '{scheme}'", "Give iaea, nrc or a CSV file of clearance levels"
            )
        if limits is not None and self.scheme != "iaea":
            raise BadValueError("further limits can only join the IAEA's", "Use --waste iaea with --waste-limits")
        if activated_metal and self.scheme != "nrc":
            raise BadValueError("only 10 CFR 61.55 has limits for activated metal", "Leave out --activated-metal")
        self.volume_cm3 = (
            parse_volume_cm3(volume if isinstance(volume, str) else f"{volume}l") if volume is not None else None
        )
        self.activated_metal = activated_metal
        self._expected: Sequence[str] = ()
        self.own_levels = _levels(limits if is_named else scheme)
        self._levels = (iaea_levels() if self.scheme == "iaea" else {}) | self.own_levels
        is_file = isinstance(hard_to_measure, str | os.PathLike)
        self.inferred = read_inferred(hard_to_measure) if is_file else checked(hard_to_measure or ())  # type: ignore[arg-type]
        given = (limits if is_named else scheme), hard_to_measure
        self.files = tuple(Path(path) for path in given if isinstance(path, str | os.PathLike))

    @property
    def settings(self) -> dict[str, Any]:
        """For a result's provenance."""
        keys = "scheme", "own_levels", "inferred", "volume_cm3", "activated_metal"
        return {key: getattr(self, key) for key in keys}

    def expecting(self, nuclides: Sequence[str]) -> WasteRules:
        """These rules, with some more nuclides that count whether they are found or not."""
        rules = copy(self)
        rules._expected = nuclides
        return rules

    def check(self, request: Request, calibration: Calibration | None, sample: Sample | None) -> None:
        """Refuse, before any fit, what could give no verdict."""
        if calibration is None or request.mass_kg is None:
            lacking = "--calibration" if calibration is None else "--mass, such as --mass 0.5kg"
            raise MissingValueError("a waste verdict needs activities per mass", f"Give {lacking}")
        self.case("", Inventory(request.confidence), self._density(request.mass_kg, sample))

    def to_fit(self, nuclides: Sequence[str] | None) -> list[str]:
        """The nuclides that the verdict needs a number for, found or not."""
        return list(dict.fromkeys([*self._named(nuclides), *(() if nuclides else SCREENED)]))

    def judge(self, report: Report) -> WasteVerdict:
        """The verdict on one spectrum. It counts all that was identified, whether that was asked for or not."""
        request = report.request
        assert request.mass_kg is not None
        named = list(dict.fromkeys([*self._named(request.nuclides), *report.identified]))
        others = [name for name in self.to_fit(request.nuclides) if name not in named]
        results = replace(report, request=replace(request, nuclides=[*named, *others])).results()
        known = {
            result.nuclide: Estimate(result.value, result.budget, result.variance).times(1e-3)
            for result in results
            if result.variance and (result.nuclide in named or result.detection_limit is not None)
        }
        unexplained = unexplained_bq(report)
        inventory = Inventory(
            request.confidence,
            measured={name: known[name] for name in named if name in known},
            screened={name: known[name] for name in others if name in known},
            unexplained=unexplained and unexplained.times(1e-3 / request.mass_kg),
            missing=[name for name in named if name not in known],
        )
        source, density = report.analysis.survey.spectrum.source, self._density(request.mass_kg, report.sample)
        case = self.case(source, inventory, density)
        flags = [*case.flags, *(doubt.flag for doubt in checks.of_mass(request.mass_kg, report.sample))]
        return replace(case, unscreened=[name for name in others if name not in known], flags=flags).verdict(Proof())

    def case(self, source: str, inventory: Inventory, density_g_cm3: float | None) -> Case:
        """What was measured, with what is inferred. Of a nuclide that is both, the larger amount counts."""
        measured, given, scaled, flags = dict(inventory.measured), dict(inventory.given), [], []
        missing = [name for name in inventory.missing if all(entry.nuclide != name for entry in self.inferred)]
        for entry in self.inferred:
            name = entry.nuclide
            if entry.key and entry.key not in inventory.counted_at:
                missing.append(name)
                continue
            unit = inventory.counted_at[entry.key] if entry.key else in_bq_per_g(entry.unit, density_g_cm3)
            amount = (entry.value or entry.factor or 0.0) * unit
            if inventory.is_present(name) and inventory.counted_at[name] > amount:
                flags.append(f"More {name} is measured than is inferred, so the measurement counts.")
                continue
            measured.pop(name, None)
            if entry.key in measured:
                scaled.append(entry)
            else:
                given[name] = Given(amount, amount * entry.uncertainty_percent / 100)
        screened = {
            name: own for name, own in inventory.screened.items() if all(e.nuclide != name for e in self.inferred)
        }
        inventory = replace(
            inventory, measured=measured, screened=screened, given=given, scaled=scaled, missing=missing
        )
        return Case(source, self._rule(density_g_cm3), inventory, flags=flags)

    def _named(self, nuclides: Sequence[str] | None) -> list[str]:
        return [*(nuclides or KEY_NUCLIDES), *self._expected, *(entry.key for entry in self.inferred if entry.key)]

    def _density(self, mass_kg: float, sample: Sample | None) -> float | None:
        """A drum's mass or volume, given for the jar that was taken from it, would dilute the activity."""
        counted_cm3 = sample.volume_cm3 if sample and sample.substance else None
        if counted_cm3 and 1000 * mass_kg / counted_cm3 > _DENSEST_G_CM3:
            cause = f"{mass_kg:g} kg in the sample's {counted_cm3:.4g} cm3 is denser than any material"
            raise BadValueError(cause, "Give the mass of what was counted or, with --sample, its size")
        if not (volume_cm3 := self.volume_cm3 or counted_cm3):
            return None
        density = 1000 * mass_kg / volume_cm3
        if self.volume_cm3 and not _LIGHTEST_G_CM3 <= density <= _DENSEST_G_CM3:
            cause = f"{mass_kg:g} kg in {volume_cm3:.4g} cm3 is {density:.2g} g/cm3, which no waste is"
            raise BadValueError(cause, "Check --mass and --waste-volume: both are those of what was counted")
        return density

    def _rule(self, density_g_cm3: float | None) -> Rule:
        if self.scheme == "nrc":
            in_bq_per_g("Ci/m3", density_g_cm3)
            return Disposal(density_g_cm3 or math.nan, self.activated_metal)
        if self.scheme != "iaea":
            return Clearance(f"Clearance by {Path(self.scheme).name}", self._levels, includes_progeny=False)
        title = "IAEA clearance" + (", with the user's levels" if self.own_levels else "")
        return Clearance(title, self._levels, includes_progeny=True)


def as_rules(waste: WasteRules | PathLike | None) -> WasteRules | None:
    """Rules from the name of a scheme or from a file of levels."""
    return waste if waste is None or isinstance(waste, WasteRules) else WasteRules(waste)


def waste_verdict(
    concentrations: Mapping[str, float],
    rules: WasteRules | PathLike = "iaea",
    *,
    unit: str = "Bq/g",
    density_g_cm3: float | None = None,
) -> WasteVerdict:
    """The verdict on concentrations that are taken as exact. 10 CFR 61.55 needs the density.

    >>> waste_verdict({"Sr-90": 50, "Cs-137": 22}, "nrc", unit="Ci/m3", density_g_cm3=1.5).headline
    '10 CFR 61.55: class B. Sum of fractions 0.833.'
    """
    entries = checked(Inferred(name, value, unit) for name, value in concentrations.items())
    if not entries or not (density_g_cm3 is None or 0 < density_g_cm3 < math.inf):
        raise BadValueError("there is no nuclide, or the density is not positive", "Check both")
    given = {entry.nuclide: Given((entry.value or 0.0) * in_bq_per_g(unit, density_g_cm3)) for entry in entries}
    rules = rules if isinstance(rules, WasteRules) else WasteRules(rules)
    return rules.case("given concentrations", Inventory(Confidence(), given=given), density_g_cm3).verdict(Proof())


def _levels(limits: PathLike | Mapping[str, float] | None) -> dict[str, float]:
    if isinstance(limits, str | os.PathLike):
        return read_levels(limits)
    entries = checked(Inferred(name, level) for name, level in (limits or {}).items())
    if not all(entry.value for entry in entries):
        raise BadValueError("a limit is zero", "Give positive limits in Bq/g")
    return {entry.nuclide: entry.value or 0.0 for entry in entries}
