"""`write`: the report of an assay or a calibration."""

from __future__ import annotations

from lowcount.core.display import Displayed
from lowcount.core.files import PathLike
from lowcount.report.page import Page, Section


def write(answer: Displayed, path: PathLike) -> None:
    """Write one self-contained HTML page, whole or not at all."""
    Page("Report", [Section("", answer.tables())]).write(path)
