"""`write`: the report of an assay or a calibration."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from lowcount import gamma, tritium
from lowcount.core.errors import UnwritableFileError
from lowcount.core.files import PathLike, refuse_overwrite

if TYPE_CHECKING:
    from lowcount.report.page import Page

    Answer = (
        gamma.GammaAssay
        | gamma.Calibration
        | gamma.Check
        | tritium.TritiumAssay
        | tritium.TritiumBatch
        | tritium.Calibration
    )


def write(answer: Answer, path: PathLike) -> None:
    """Write what `assay` or `calibrate` returned, for gamma or tritium, as one HTML page to read, print and sign.

    The page needs no network and no other file. It is written whole or not at all, and `path` must end in `.html`.
    """
    check_name(path)
    page, record = _page(answer), answer.provenance
    refuse_overwrite(path, record.get("inputs", ()) if isinstance(record, dict) else record.inputs)
    page.write(path)


def check_name(path: PathLike | None) -> None:
    """Refuse a name that no browser would open, such as that of a spectrum which followed `--report` by mistake."""
    if path is not None and Path(path).suffix.lower() not in (".html", ".htm"):
        mend = "Give a name that ends in .html; a browser prints it to PDF"
        raise UnwritableFileError("a report is an HTML page", mend, path)


def _page(answer: Answer) -> Page:
    """Each kind is imported only when it is needed, so that a gamma report waits for none of tritium's modules."""
    if isinstance(answer, gamma.GammaAssay):
        from lowcount.report import gamma_assay

        return gamma_assay.page(answer)
    if isinstance(answer, gamma.Calibration):
        from lowcount.report import gamma_calibration

        return gamma_calibration.page(answer)
    if isinstance(answer, gamma.Check):
        from lowcount.report import control_charts

        return control_charts.page(answer)
    if isinstance(answer, tritium.TritiumAssay | tritium.TritiumBatch):
        from lowcount.report import tritium_assay

        if isinstance(answer, tritium.TritiumBatch):
            return tritium_assay.batch_page(answer)
        return tritium_assay.page(answer)
    if isinstance(answer, tritium.Calibration):
        from lowcount.report import tritium_calibration

        return tritium_calibration.page(answer)
    raise TypeError(f"a report is made of an assay or a calibration, not of a {type(answer).__name__}")
