"""Many frames, read and reduced a few at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lowcount.core.display import Table, rounded
from lowcount.core.errors import InputError
from lowcount.core.parallel import Progress, is_elsewhere, ordered_map
from lowcount.core.provenance import Provenance, sha256
from lowcount.stats.failures import failed_files
from lowcount.stats.result import FailedFile
from lowcount.tritium.calibration import Calibration
from lowcount.tritium.faults import grouped, mark_faults
from lowcount.tritium.frames import Frame, chosen_hdus, read_frame
from lowcount.tritium.reduction import ELECTRON_PEAKS, Reading, reduce_image
from lowcount.tritium.setup import Readout

_Read: TypeAlias = tuple[Frame, dict[str, str]] | InputError


@dataclass(frozen=True)
class Amplifier:
    """What is reported of one amplifier in one frame."""

    source: str
    hdu: int
    usable: bool
    problem: str | None
    smeared: bool
    gain_adu_per_e: float | None
    gain_origin: str | None
    noise_e: float | None
    """The read noise. It includes that of the dark charge unless single electrons are resolved."""
    noise_adu: float
    masked_columns: tuple[int, ...]
    clusters: int

    @classmethod
    def of(cls, reading: Reading) -> Amplifier:
        """The summary of a reading."""
        gain = reading.gain_adu_per_e
        return cls(
            source=reading.source,
            hdu=reading.hdu,
            usable=reading.problem is None,
            problem=reading.problem,
            smeared=reading.smeared,
            gain_adu_per_e=gain,
            gain_origin=reading.gain_origin,
            noise_e=reading.read_noise_adu / gain if gain else None,
            noise_adu=reading.read_noise_adu,
            masked_columns=reading.masked_columns,
            clusters=len(reading.clusters),
        )


def amplifier_table(amplifiers: Sequence[Amplifier], notes: Sequence[str] = ()) -> Table:
    """One row for each amplifier and state, over all frames."""
    groups: dict[tuple[int, str], list[Amplifier]] = {}
    for a in amplifiers:
        groups.setdefault((a.hdu, a.problem or ("smeared" if a.smeared else "good")), []).append(a)
    rows = []
    for (hdu, state), group in sorted(groups.items()):
        gains, noises = [a.gain_adu_per_e for a in group if a.gain_adu_per_e], [a.noise_e for a in group if a.noise_e]
        masked = sorted({column for a in group for column in a.masked_columns})
        rows.append(
            (
                *(str(hdu), state, str(len(group)), str(sum(a.clusters for a in group))),
                f"{np.median(gains):.4g} ({group[0].gain_origin})" if gains else "unknown",
                f"{rounded(float(np.median(noises)))} e-" if noises else f"{rounded(group[0].noise_adu)} ADU",
                ", ".join(map(str, masked[:8])) + (f" and {len(masked) - 8} more" if len(masked) > 8 else ""),
            )
        )
    header = ("HDU", "State", "Frames", "Clusters", "Gain (ADU/e-)", "Noise", "Masked columns")
    return Table("Amplifiers", header, rows, notes)


@dataclass(frozen=True)
class Survey:
    """The readings of a set of frames, and the SHA-256 of each file."""

    readings: Sequence[Reading]
    hashes: Mapping[str, str]
    failed: tuple[FailedFile, ...] = ()


def survey_frames(
    frames: Sequence[Path | Frame],
    readout: Readout,
    calibration: Calibration | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    *,
    keep_going: bool = False,
) -> Survey:
    """Reduce every frame. Only a few are in memory at once; about 250 bytes stay for each cluster.

    With `keep_going`, files that cannot be read are listed in `failed`, unless all are such.
    """
    readings: list[Reading] = []
    hashes: dict[str, str] = {}
    names: set[str] = set()
    errors: list[tuple[str, Exception]] = []
    work = partial(_reduce_frame, readout=readout, calibration=calibration)
    jobs = (_read(frame, readout) for frame in frames) if is_elsewhere(executor) else frames
    for done, outcome in enumerate(ordered_map(work, jobs, executor), 1):
        if isinstance(outcome, InputError):
            if not keep_going:
                raise outcome
            errors.append((str(frames[done - 1]), outcome))
        else:
            reduced, digest = outcome
            name = reduced[0].source if reduced[0].source not in names else f"{reduced[0].source} {done}"
            names.add(name)
            readings += [replace(reading, source=name) for reading in reduced]
            hashes |= digest
        if progress:
            progress(done, len(frames))
    return Survey(mark_faults(_share_gains(readings)), hashes, failed_files(errors, bool(readings)))


def provenance(surveys: Sequence[Survey], other_inputs: Sequence[object], settings: Mapping[str, Any]) -> Provenance:
    """The record of a run, with the frames' hashes as they were taken while the files were read."""
    record = Provenance.of(other_inputs, settings)
    hashes = {path: digest for survey in surveys for path, digest in survey.hashes.items()}
    return replace(record, inputs={**hashes, **record.inputs})


def _read(frame: Path | Frame, readout: Readout) -> _Read:
    """A frame with its file's hash, or why it cannot be read."""
    try:
        return (
            (read_frame(frame, readout.hdus), {str(frame): sha256(frame)}) if isinstance(frame, Path) else (frame, {})
        )
    except InputError as error:
        return error


def _reduce_frame(
    job: Path | Frame | _Read, readout: Readout, calibration: Calibration | None
) -> tuple[list[Reading], dict[str, str]] | InputError:
    read = _read(job, readout) if isinstance(job, Path | Frame) else job
    if isinstance(read, InputError):
        return read
    frame, digest = read
    hdus = chosen_hdus([image.hdu for image in frame.images], readout.hdus, frame.source)
    return [reduce_image(frame, image, readout, calibration) for image in frame.images if image.hdu in hdus], digest


def _share_gains(readings: list[Reading]) -> list[Reading]:
    """Give a frame with too little dark charge to show its gain that of the amplifier's other frames of like noise."""
    shared = {}
    for amplifier in grouped(readings, lambda reading: reading.layout):
        if measured := [reading for reading in amplifier if reading.gain_origin == ELECTRON_PEAKS]:
            gain, noise = np.median([(r.gain_adu_per_e or 0.0, r.read_noise_adu) for r in measured], axis=0)
            for reading in amplifier:
                if reading.gain_origin is None and 0.7 < reading.pedestal.noise / noise < 1.4:
                    shared[reading] = replace(reading, gain_adu_per_e=float(gain), gain_origin=ELECTRON_PEAKS)
    return [shared.get(reading, reading) for reading in readings]
