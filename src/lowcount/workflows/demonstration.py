"""`demo`: both assays on simulated files, which stay behind as templates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from lowcount import gamma, report, tritium
from lowcount.core.display import Displayed, Table, rounded, with_uncertainty
from lowcount.core.errors import UnwritableFileError
from lowcount.core.files import PathLike, write_text
from lowcount.core.parallel import Progress
from lowcount.gamma import demo_detector
from lowcount.stats import Result

TRUTH = {"Cs-137": 2.0, "Co-60": 1.0, "Mn-54": 0.0, "H-3": 200.0}
"""In Bq, and for tritium in mBq/ul."""

_ROOM_BQ = {"K-40": 4.0, "Pb-214": 0.3, "Bi-214": 0.3, "Tl-208": 0.1}
"""The laboratory's background, stood in for by natural nuclides at the sample's place."""
_MARK = ".lowcount-demo"
_REPORTS = ("gamma-report.html", "tritium-report.html")
_STEPS = 6


@dataclass(frozen=True, repr=False)
class Demo(Displayed):
    """The results of the demonstration, the true values, and the pages to open in a browser."""

    folder: Path
    results: tuple[Result, ...]
    truth: Mapping[str, float]
    reports: tuple[Path, ...] = ()

    def tables(self) -> Sequence[Table]:
        rows = [
            (
                str(result.nuclide),
                f"{self.truth[str(result.nuclide)]:g}",
                with_uncertainty(result.value, result.uncertainty),
                result.unit,
                "yes" if result.detected else "no",
                rounded(result.decision_threshold),
                rounded(result.detection_limit),
            )
            for result in self.results
        ]
        header = ("Nuclide", "Truth", "Measured", "Unit", "Detected", "Threshold", "Detection limit")
        notes = [
            "",
            f"Open the reports in a browser: {' and '.join(map(str, self.reports))}",
            f"The input files are in {self.folder}, as templates for your own. There, these commands repeat the work:",
            "  lowcount gamma calibrate gamma.toml -o gamma.cal",
            "  lowcount gamma assay sample.n42 --calibration gamma.cal --report gamma-report.html",
            "  lowcount tritium assay frames --blank blank-frames --setup tritium.toml --report tritium-report.html",
        ]
        return [Table("Simulated data: a germanium count of one hour, and two CCD frames", header, rows, notes)]


def demo(
    folder: PathLike = "lowcount-demo",
    *,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Demo:
    """Simulate a small example of each kind in `folder`, assay the files as any others, and write both reports."""
    out, steps = Path(folder), iter(range(1, _STEPS + 1))

    def advance() -> None:
        if progress:
            progress(next(steps), _STEPS)

    _write_setups(out)
    setup = gamma.Setup.load(out / "gamma.toml")
    in_sample = {name: bq for name, bq in TRUTH.items() if name != "H-3"}
    counts = {
        "standard.n42": (setup.standard[0].activity_bq, 300),
        "blank.n42": ({}, 86400),
        "sample.n42": (in_sample, 3600),
    }
    for index, (name, (activities, live_s)) in enumerate(counts.items()):
        start, stream = f"2026-01-0{index + 5}T09:00", 8 * seed + index
        gamma.simulate(
            setup,
            {**_ROOM_BQ, **activities},
            live_s,
            out / name,
            start=start,
            channels=demo_detector.CHANNELS,
            top_kev=demo_detector.TOP_KEV,
            seed=stream,
            executor=executor,
        )
    advance()
    gamma.calibrate(out / "gamma.toml", out / "gamma.cal", executor=executor)
    advance()
    of_gamma = gamma.assay(out / "sample.n42", out / "gamma.cal", nuclides=in_sample)
    advance()
    for index, (name, activity) in enumerate({"frames": TRUTH["H-3"], "blank-frames": 0.0}.items(), 3):
        tritium.simulate(
            out / name,
            setup=out / "tritium.toml",
            activity_mbq_ul=activity,
            frames=2,
            exposure_s=3600,
            seed=8 * seed + index,
            executor=executor,
        )
        advance()
    of_tritium = tritium.assay(
        out / "frames", blank=out / "blank-frames", setup=out / "tritium.toml", executor=executor
    )
    pages = tuple(out / name for name in _REPORTS)
    report.write(of_gamma, pages[0])
    report.write(of_tritium, pages[1])
    advance()
    return Demo(out, (*of_gamma, *of_tritium), TRUTH, pages)


def _write_setups(out: Path) -> None:
    """Start the folder, unless that would replace anything that a user put there or changed."""
    mend = "Give another folder with --out"
    if out.exists() and not (out / _MARK).exists() and (out.is_file() or any(out.iterdir())):
        raise UnwritableFileError("it already holds other files", mend, out)
    originals = {"gamma.toml": demo_detector.SETUP_FILE, "tritium.toml": files(__package__) / "templates/tritium.toml"}
    setups = {name: original.read_bytes() for name, original in originals.items()}
    for name, content in setups.items():
        if (out / name).exists() and (out / name).read_bytes() != content:
            raise UnwritableFileError("it has been edited, and the demo would replace it", mend, out / name)
    write_text(out / _MARK, "The files in this folder were simulated by 'lowcount demo'.\n")
    for name, content in setups.items():
        write_text(out / name, content.decode())
