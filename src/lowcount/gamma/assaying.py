"""`assay`: the activities in one or more gamma spectra."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from lowcount.core.errors import MissingValueError
from lowcount.core.files import PathLike
from lowcount.core.parallel import Progress
from lowcount.core.provenance import Provenance
from lowcount.gamma.assayer import Assayer
from lowcount.gamma.batch import Batch
from lowcount.gamma.calibration import Calibration, as_calibration
from lowcount.gamma.fills import Fills
from lowcount.gamma.inputs import Overrides, SpectrumLike, as_list, given_blank
from lowcount.gamma.members import members_of
from lowcount.gamma.requests import chosen_method, counted_sample, request_of
from lowcount.gamma.results import GammaAssay
from lowcount.gamma.sample_sheets import SampleSheet
from lowcount.gamma.waste.judging import WasteRules, as_rules
from lowcount.nuclear import table_version
from lowcount.stats import Confidence

if TYPE_CHECKING:
    from lowcount.learn import Model


def assay(
    spectra: SpectrumLike | Sequence[SpectrumLike] = (),
    calibration: Calibration | PathLike | None = None,
    *,
    background: SpectrumLike | Literal[False] | None = None,
    sample: PathLike | Mapping[str, Any] | None = None,
    sheet: PathLike | None = None,
    nuclides: str | Iterable[str] | None = None,
    mass: str | float | None = None,
    mass_uncertainty_percent: float = 0.0,
    reference_time: datetime | str | None = None,
    separated: str | Iterable[str] | None = None,
    method: str | None = None,
    model: Model | PathLike | None = None,
    waste: WasteRules | PathLike | None = None,
    live_s: float | None = None,
    real_s: float | None = None,
    start: datetime | str | None = None,
    record: int | None = None,
    energy_coefficients: Sequence[float] | None = None,
    background_live_s: float | None = None,
    confidence: Confidence | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> GammaAssay:
    """The activity of each nuclide in each spectrum, with its uncertainty and ISO 11929 limits.

    Of several spectra, those that cannot be assayed are listed in the answer's `failed`, and do not stop the others.

    Args:
        spectra: Files, folders, `Spectrum` objects or arrays of counts.
        calibration: From `calibrate`. Without one, results are the net counts of each line.
        background: The blank. By default it is the one in the spectrum's own file, or else the calibration's;
            False subtracts none.
        sample: Keys of `[sample]` that differ from the calibration's, or a file of them.
        sheet: A CSV file with a row for each file: its mass, density and reference time. They take the place of the
            values given here. Without `spectra`, the files that it names are assayed.
        nuclides: Each gets a result, detected or not. By default, the results are the nuclides that are identified.
        mass: In kg, or as text with its unit. Results are then in Bq/kg.
        reference_time: When the activities hold; by default, at the start of the count.
        separated: Members of natural chains that lack their parents, such as Rn-222 in water. They decay by their own
            half-lives, and their progeny with them.
        method: `spectrum` fits peaks and continua, and is the default where the calibration has a detector.
            `peak` fits peaks on a free continuum. `compton-net` runs a network.
        model: A network from `train`. It implies `compton-net`.
        waste: `iaea`, `nrc`, a CSV file of clearance levels, or `WasteRules`. Each spectrum then gets a verdict, which
            needs its mass.
        live_s, real_s, start, record, energy_coefficients, background_live_s: What the files lack or have wrong.
        executor: From `lowcount.cluster` or `lowcount.threads`. By default, all local cores are used.
    """
    stored = as_calibration(calibration)
    method = chosen_method(method, stored, model is not None)
    rules = as_rules(waste)
    rows = None if sheet is None else SampleSheet.load(sheet)
    confidence = confidence or Confidence()
    request = request_of(nuclides, mass, mass_uncertainty_percent, reference_time, separated, confidence, bool(rows))
    described = counted_sample(stored, sample, bool(request.mass_kg or request.reference_time or rows))
    if background_live_s and (background is None or background is False):
        raise MissingValueError("there is a live time for the blank, but no blank", "Give --background")
    own = stored.blank.spectrum if stored and stored.blank else None
    blank = own if background is None or background is False else given_blank(background, background_live_s)
    members = members_of(as_list(spectra), blank, rows, described)

    assayer = Assayer(stored, method, None if background is False else blank, rules)
    fills = Fills(assayer, described, model, {member.details.density_g_cm3 for member in members}, executor)
    overrides = Overrides(live_s, real_s, start, record, energy_coefficients)
    assayed, failed = Batch(members, fills, request, overrides, background is None).run(executor, progress)

    settings = {"method": method, **asdict(request), **vars(overrides), "background_live_s": background_live_s}
    settings |= {"sample": sample, "subtract_blank": background is not False}
    settings["waste"] = rules.settings if rules else None
    if rows:
        settings |= {"sheet": sheet, "unused_columns": rows.sheet.unused}
    files = [member.given for member in members if isinstance(member.given, str | os.PathLike)]
    inputs = [*(path for path in files if os.access(path, os.R_OK)), calibration, background, sample, sheet, model]
    inputs += rules.files if rules else ()
    return GammaAssay(
        tuple(result for one in assayed for result in one.results),
        Provenance.of(inputs, settings, decay_data=table_version()),
        tuple(one.summary for one in assayed),
        waste=tuple(one.verdict for one in assayed if one.verdict),
        failed=failed,
    )
