"""The verdict on one waste, and all that it rests on."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.jsonable import NOT_IN_JSON

if TYPE_CHECKING:
    from lowcount.gamma.waste.cases import Case

CLEAR, NOT_CLEAR, UNDECIDED = "clear", "not clear", "undecided"


@dataclass(frozen=True)
class Share:
    """One nuclide against its limit."""

    nuclide: str
    basis: str
    """`measured`, `upper limit`, `inferred` (a given value) or `inferred from` its key nuclide."""
    concentration: float
    uncertainty: float | None
    unit: str
    limit: float | None
    fraction: float | None
    in_sum: bool
    """False for a nuclide that is judged by itself, belongs to another sum or has no limit."""


@dataclass(frozen=True, repr=False)
class WasteVerdict(Displayed):
    """Whether a waste may be cleared, or which class it is in."""

    source: str
    rule: str
    verdict: str
    """`clear`, `not clear` or `undecided`; or `class A`, `class B`, `class C` or `above class C`."""
    sum_of_fractions: float
    """Of the `shares` that are in the sum, with non-detections at their upper limits."""
    uncertainty: float
    lower: float
    upper: float
    """One-sided bounds on the true sum, which decide. The upper one also holds the `allowances`."""
    settled: bool
    """False if the uncertainty leaves room for another verdict."""
    shares: tuple[Share, ...]
    allowances: Mapping[str, float]
    """For nuclides that were screened for but not found, and for unexplained counts."""
    covers: tuple[str, ...]
    not_covered: tuple[str, ...]
    notes: tuple[str, ...]
    flags: tuple[str, ...]
    case: Case = field(metadata=NOT_IN_JSON, compare=False)

    @property
    def headline(self) -> str:
        """The verdict and its sum in one line."""
        value = _with_uncertainty(self.sum_of_fractions, self.uncertainty)
        if self.upper == self.lower:
            return f"{self.rule}: {self.verdict}. Sum of fractions {value}."
        low, high = (figure(bound, self.uncertainty) for bound in (self.lower, self.upper))
        bounds = f"between {low} and {high}" if self.lower else f"at most {high}"
        bounds = bounds if self.upper < math.inf else "with no upper bound"
        return f"{self.rule}: {self.verdict}. Sum of fractions {value}, {bounds}."

    def columns(self) -> dict[str, float | str | None]:
        """The cells of a spreadsheet's row."""
        return {
            "waste_rule": self.rule,
            "waste_verdict": self.verdict,
            "sum_of_fractions": self.sum_of_fractions,
            "sum_of_fractions_uncertainty": self.uncertainty,
            "sum_of_fractions_upper": self.upper,
            "waste_covers": " ".join(self.covers),
            "waste_flags": " ".join(self.flags),
        }

    def tables(self) -> Sequence[Table]:
        rows = [
            (
                *(share.nuclide, share.basis, _concentration(share), rounded(share.limit), share.unit),
                figure(share.fraction) + ("" if share.in_sum or share.fraction is None else " (not in this sum)"),
            )
            for share in self.shares
        ]
        rows += [(name, "allowance", "", "", "", f"< {figure(part)}") for name, part in self.allowances.items()]
        covers = f"Covers {', '.join(self.covers) or 'no nuclide'}, and no other nuclide."
        omits = f" In particular, it says nothing of {', '.join(self.not_covered)}." if self.not_covered else ""
        notes = [covers + omits, *self.notes, *(f"! {flag}" for flag in self.flags)]
        return [Table(self.headline, ("Nuclide", "Basis", "Concentration", "Limit", "Unit", "Fraction"), rows, notes)]


def figure(value: float | None, uncertainty: float = 0.0) -> str:
    """A number rounded to its uncertainty. Laboratory samples are tiny against some limits, and then get an exponent.

    >>> figure(0.8333), figure(0.8333, 0.12), figure(5.38e-7, 1.1e-8)
    ('0.833', '0.83', '5.4e-07')
    """
    return f"{value:.1e}" if value and abs(value) < 1e-4 else rounded(value, uncertainty)


def _with_uncertainty(value: float, uncertainty: float) -> str:
    return figure(value, uncertainty) + (f" +/- {figure(uncertainty, uncertainty)}" if uncertainty else "")


def _concentration(share: Share) -> str:
    if share.uncertainty is None:
        return f"< {figure(share.concentration)}"
    return _with_uncertainty(share.concentration, share.uncertainty)
