"""`simulate`: ordinary FITS frames of a known sample, through the sensor model."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lowcount.core import defaults
from lowcount.core.choices import known_name, require_positive
from lowcount.core.display import Displayed, Table, rounded
from lowcount.core.errors import BadValueError, TooLargeError, UnwritableFileError
from lowcount.core.files import PathLike, replacing, write_text
from lowcount.core.parallel import Progress, generator, ordered_map
from lowcount.transport.deposits import Deposits
from lowcount.transport.engines import as_engine
from lowcount.transport.silicon import SlabEngine
from lowcount.tritium import event_lists, origins
from lowcount.tritium.frames import MAX_VALUES_PER_FRAME, MIN_SIDE_PX, is_fits
from lowcount.tritium.response import Response
from lowcount.tritium.scenes import OVERSCAN_COLUMNS, Scene, draw_frame
from lowcount.tritium.setup import Setup, as_setup

TRUTH_FILE, TRUTH_VERSION = "truth.json", 1
MAX_EVENTS_PER_PIXEL = 0.02
_FULL_SCALE_ADU = 2**16 - 1


@dataclass(frozen=True, repr=False)
class Simulated(Displayed):
    """The files that were written, and the truth behind them."""

    files: tuple[Path, ...]
    source: str
    activity_mbq_ul: float | None
    """None unless the source is ice."""
    source_events: int
    background_events: int
    """Below 20 keV."""
    field: str
    exposure_s: float
    """Of each frame."""
    area_cm2: float
    noise_e: float
    gain_adu_per_e: float
    seed: int
    source_list: str | None = None
    background_list: str | None = None
    """The file or engine that the events are from, unless it is the built-in engine."""

    def tables(self) -> Sequence[Table]:
        activity = "" if self.activity_mbq_ul is None else f" ({self.activity_mbq_ul:g} mBq/ul)"
        rows = [
            (
                "Frames",
                f"{len(self.files)} of {self.exposure_s:g} s and {rounded(self.area_cm2)} cm2",
            ),
            ("Source", f"{self.source_events} events from {self.source}{activity}"),
            ("Background", f"{self.background_events} events below 20 keV ({self.field}), and muons"),
            ("Readout", f"{self.noise_e:g} e- noise, {self.gain_adu_per_e:g} ADU/e-"),
        ]
        lists = {"source": self.source_list, "background": self.background_list}
        notes = [f"The events of the {name} are from {made_by}." for name, made_by in lists.items() if made_by]
        return [Table(f"Simulated frames in {self.files[0].parent}", ("", ""), rows, notes)]


def simulate(
    folder: PathLike,
    *,
    activity_mbq_ul: float | None = None,
    source: str = defaults.SOURCE,
    events_per_frame: float | None = None,
    frames: int = 1,
    exposure_s: float | None = None,
    field: str = defaults.FIELD,
    background_per_cm2_h: float = defaults.BACKGROUND_PER_CM2_H,
    noise_e: float = defaults.NOISE_E,
    amplifiers: int = defaults.AMPLIFIERS,
    rows: int = defaults.ROWS,
    columns: int = defaults.COLUMNS,
    setup: Setup | PathLike | None = None,
    seed: int = 0,
    engine: str | SlabEngine | None = None,
    deposits: Deposits | PathLike | None = None,
    background_deposits: Deposits | PathLike | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Simulated:
    """Write frames, and their truth as `truth.json`, into a folder that holds no other frames.

    Ice takes an activity in mBq per ul of liquid water; any source takes a mean number of events per frame instead.
    With neither, ice is a blank. A frame lasts 1080 s unless `exposure_s` or the set-up says otherwise.
    Events are drawn from the lists `deposits` and `background_deposits` where given, and else made by `engine`.
    """
    settings, engine = as_setup(setup), as_engine(engine)
    exposure_s = (settings.readout.exposure_s or Scene.exposure_s) if exposure_s is None else exposure_s
    source = known_name(source, origins.SOURCES, "source")
    field = known_name(field, origins.FIELDS, "field")
    require_positive(
        {"number of frames": frames, "exposure": exposure_s, "noise": noise_e, "number of amplifiers": amplifiers}
    )
    strengths = {"activity": activity_mbq_ul, "number of events": events_per_frame, "background": background_per_cm2_h}
    require_positive(strengths, or_zero=True)
    if min(rows, columns) < MIN_SIDE_PX or amplifiers * rows * (columns + OVERSCAN_COLUMNS) > MAX_VALUES_PER_FRAME:
        mend = f"Give at least {MIN_SIDE_PX} rows and columns, and at most {MAX_VALUES_PER_FRAME:,} pixels in all"
        raise BadValueError(f"{amplifiers} amplifiers of {rows} x {columns} pixels cannot be simulated", mend)

    cm2_h = amplifiers * rows * columns * (settings.sensor.pixel_um * 1e-4) ** 2 * exposure_s / 3600
    files = _free_paths(Path(folder), frames)
    _check_strength(source, activity_mbq_ul, events_per_frame, deposits is not None)
    source_list = None if deposits is None else event_lists.imported(deposits, source, settings)
    field_list = None if background_deposits is None else event_lists.imported(background_deposits, field, settings)
    if engine and not source_list and (activity_mbq_ul or events_per_frame):
        source_list = event_lists.simulated(engine, source, settings, generator(seed, 0), executor, progress)
    if engine and not field_list and (drawn := background_per_cm2_h * cm2_h * frames):
        field_list = event_lists.simulated(engine, field, settings, generator(seed, 1), executor, progress, drawn)

    rate = (events_per_frame or 0.0) / cm2_h
    if activity_mbq_ul:
        rate = activity_mbq_ul * event_lists.deposition_per_cm2(source_list, settings)
    if (
        rate + background_per_cm2_h + origins.MUONS_PER_CM2_H
    ) * cm2_h > MAX_EVENTS_PER_PIXEL * amplifiers * rows * columns:
        raise TooLargeError("the events would cover the whole sensor", "Give a weaker source or shorter frames")
    scene = Scene(
        settings,
        Response.of(settings.sensor, noise_e),
        source=source,
        source_per_cm2_h=rate,
        field=field,
        background_per_cm2_h=background_per_cm2_h,
        exposure_s=exposure_s,
        shape=(amplifiers, rows, columns),
        source_list=source_list,
        background_list=field_list,
    )
    origins.reference_events(field, settings)  # once, before the workers all ask for it
    totals = np.zeros(2, np.int64)
    for done, (content, counts) in enumerate(ordered_map(partial(_as_fits, scene, seed), range(frames), executor), 1):
        with replacing(files[done - 1]) as temporary:
            temporary.write_bytes(content)
        totals += counts
        if progress:
            progress(done, frames)

    if source == "ice" and activity_mbq_ul is None:
        activity_mbq_ul = rate and rate / event_lists.deposition_per_cm2(source_list, settings)
    truth = Simulated(
        files=files,
        source=source,
        activity_mbq_ul=activity_mbq_ul,
        source_events=int(totals[0]),
        background_events=int(totals[1]),
        field=field,
        exposure_s=exposure_s,
        area_cm2=scene.area_cm2,
        noise_e=noise_e,
        gain_adu_per_e=scene.gain_adu_per_e,
        seed=seed,
        source_list=source_list.made_by if source_list else None,
        background_list=field_list.made_by if field_list else None,
    )
    record = {"format": "lowcount tritium truth", "version": TRUTH_VERSION, **truth.to_dict()}
    write_text(Path(folder) / TRUTH_FILE, json.dumps(record, indent=1))
    return truth


def _as_fits(scene: Scene, seed: int, number: int) -> tuple[bytes, tuple[int, int]]:
    from astropy.io import fits

    # The scene's rates join the seed, so that a sample and a blank with one seed are still independent.
    kind = np.array([scene.source_per_cm2_h, scene.background_per_cm2_h, scene.exposure_s]).view(np.uint32).tolist()
    frame, counts = draw_frame(scene, generator(seed, number, *kind))
    _, rows, columns = scene.shape
    primary = fits.PrimaryHDU()
    primary.header["EXPTIME"] = scene.exposure_s, "[s]"
    primary.header["COMMENT"] = "Simulated by lowcount. This is not a measurement."
    hdus = [primary]
    full_scale, dtype = (_FULL_SCALE_ADU, np.uint16) if scene.gain_adu_per_e <= 10 else (2**31 - 2**8, np.int32)
    for image in frame.images:
        hdus.append(fits.ImageHDU(np.clip(image.pixels, 0, full_scale).astype(dtype), name=f"AMP{image.hdu}"))
        hdus[-1].header["GAIN"] = 1 / scene.gain_adu_per_e, "[e-/ADU]"
        hdus[-1].header["DATASEC"] = f"[1:{columns},1:{rows}]"
        hdus[-1].header["BIASSEC"] = f"[{columns + 1}:{columns + OVERSCAN_COLUMNS},1:{rows}]"
    content = io.BytesIO()
    fits.HDUList(hdus).writeto(content)
    return content.getvalue(), counts


def _check_strength(source: str, activity_mbq_ul: float | None, events: float | None, listed: bool) -> None:
    if activity_mbq_ul is not None and events is not None:
        raise BadValueError("both an activity and a number of events are given", "Give one of them")
    if source != "ice" and events is None:
        raise BadValueError(f"the source '{source}' has no activity per ul", "Give its number of events per frame")
    if listed and activity_mbq_ul is None and events is None:
        raise BadValueError("a deposit list is given, but no activity", "Give an activity, or the events per frame")


def _free_paths(folder: Path, frames: int) -> tuple[Path, ...]:
    """The files to write. Other frames beside them would join the sample, and measured ones must not be lost."""
    files = tuple(folder / f"frame-{number:04d}.fits" for number in range(1, frames + 1))
    replaceable = set(files) if (folder / TRUTH_FILE).is_file() else set()
    if folder.is_dir() and any(is_fits(path) and path not in replaceable for path in folder.iterdir()):
        raise UnwritableFileError("the folder already holds other frames", "Choose a new or empty folder", folder)
    return files
