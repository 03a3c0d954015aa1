"""A waste's inventory under one rule. It can be judged as it stands, or as a longer count would leave it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from lowcount.gamma.waste import hard_to_measure
from lowcount.gamma.waste.inventory import UNEXPLAINED, Inventory
from lowcount.gamma.waste.sums import Proof, Sum
from lowcount.gamma.waste.verdicts import Share, WasteVerdict

_SEQUENTIAL = (
    "The bounds allow for repeated looks. Non-detections count at the upper limit of their sum, "
    "which can be less than the sum of their own limits."
)


class Limit(NamedTuple):
    """A nuclide's limit as the rule states it, and one of that unit in Bq/g."""

    value: float | None
    unit: str = "Bq/g"
    in_bq_per_g: float = 1.0


@dataclass(frozen=True)
class Finding:
    """What a rule makes of an inventory."""

    verdict: str
    settled: bool
    deciding: Sum
    limit_of: Callable[[str], Limit]
    unlisted: Sequence[str] = ()
    notes: Sequence[str] = ()
    flags: Sequence[str] = ()


class Rule(Protocol):
    """A regulation."""

    @property
    def title(self) -> str: ...

    def find(self, inventory: Inventory, proof: Proof) -> Finding: ...


@dataclass(frozen=True)
class Case:
    """All that a verdict is made from."""

    source: str
    rule: Rule
    inventory: Inventory
    unscreened: Sequence[str] = ()
    """The common nuclides that this spectrum cannot show."""
    flags: Sequence[str] = ()

    def is_settled(self, proof: Proof, times: float = 1.0) -> bool:
        """Whether a count `times` as long, with the same values, would leave room for one verdict only."""
        return self.rule.find(self.inventory.longer(times), proof).settled

    @property
    def is_counted_out(self) -> bool:
        """Whether a longer count would hardly make the deciding sum more certain."""
        return self.rule.find(self.inventory, Proof()).deciding.is_counted_out

    def verdict(self, proof: Proof) -> WasteVerdict:
        """The verdict on the count as it stands."""
        finding = self.rule.find(self.inventory, proof)
        total, inventory = finding.deciding, finding.deciding.inventory
        known = [*inventory.counted_at, *inventory.screened]
        covers = tuple(name for name in known if name not in finding.unlisted)
        others = [*inventory.missing, *finding.unlisted, *self.unscreened, *hard_to_measure.USUAL]
        screened = f"{len(inventory.screened)} common nuclides, not found"
        allowances: Mapping[str, float] = {screened: total.of_screened, UNEXPLAINED: total.of_unexplained}
        missing = [
            f"{name} cannot be measured in this spectrum. Give it with --hard-to-measure." for name in inventory.missing
        ]
        return WasteVerdict(
            source=self.source,
            rule=self.rule.title,
            verdict=finding.verdict,
            sum_of_fractions=total.value,
            uncertainty=total.uncertainty,
            lower=total.lower,
            upper=total.upper,
            settled=finding.settled,
            shares=tuple(_share(name, finding) for name in inventory.counted_at),
            allowances={name: part for name, part in allowances.items() if part},
            covers=covers,
            not_covered=tuple(name for name in dict.fromkeys(others) if name not in covers),
            notes=(*finding.notes, *[_SEQUENTIAL][: proof.repeated]),
            flags=(*finding.flags, *missing, *self.flags),
            case=self,
        )


def _share(name: str, finding: Finding) -> Share:
    inventory, limit = finding.deciding.inventory, finding.limit_of(name)
    amount = inventory.counted_at[name] / limit.in_bq_per_g
    fraction = None if limit.value is None else amount / limit.value
    share = Share(
        name, "upper limit", amount, None, limit.unit, limit.value, fraction, name in finding.deciding.fractions
    )
    if name in inventory.given:
        return replace(share, basis="inferred", uncertainty=inventory.given[name].uncertainty / limit.in_bq_per_g)
    entry = next((entry for entry in inventory.scaled if entry.nuclide == name), None)
    key = entry.key if entry and entry.key else name
    if key not in inventory.upper_limits:
        measured = inventory.measured[key]
        relative = math.hypot(measured.uncertainty / measured.value, entry.uncertainty_percent / 100 if entry else 0.0)
        share = replace(share, basis="measured", uncertainty=relative * amount)
    return replace(share, basis=f"inferred from {key}") if entry else share
