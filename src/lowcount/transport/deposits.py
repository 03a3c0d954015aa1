"""Lists of energy deposits in a silicon sensor, event by event."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lowcount.core.arrays import Bools, Floats, Ints
from lowcount.core.errors import TooLargeError, UnreadableFileError
from lowcount.core.files import PathLike, read_bytes, replacing

FORMAT_VERSION = 1
MAX_FILE_BYTES = 2_000_000_000
_COLUMNS = {"x_um": "x_um", "y_um": "y_um", "z_um": "z_um", "edep_kev": "edep_keV"}
_MEND = "Give an .npz file with the arrays event_id, x_um, y_um, z_um, edep_keV and n_primaries"


@dataclass(frozen=True, eq=False)
class Deposits:
    """Deposits in active silicon, before any diffusion or noise. The first five arrays have one entry per deposit."""

    event_id: Ints
    """0, 1, 2, ... in order, with no number left out."""
    x_um: Floats
    """From the source's axis: add a random offset to each event before binning into pixels."""
    y_um: Floats
    z_um: Floats
    """Depth from the entrance surface, dead layer included."""
    edep_kev: Floats
    n_primaries: int
    """The decays or photons simulated, those that left no event included."""
    event_primary_kev: Floats = field(default_factory=lambda: np.empty(0))
    """The energy emitted in each event; empty where it is not known."""

    @property
    def n_events(self) -> int:
        """The number of events."""
        return int(self.event_id[-1]) + 1 if len(self.event_id) else 0

    @property
    def event_edep_kev(self) -> Floats:
        """The total deposit of each event."""
        return self._event_sums(self.edep_kev)

    @property
    def event_depth_um(self) -> Floats:
        """The energy-weighted mean depth of each event."""
        return self._event_sums(self.edep_kev * self.z_um) / self.event_edep_kev

    def _event_sums(self, values: Floats) -> Floats:
        return np.bincount(self.event_id, values, self.n_events).astype(np.float64, copy=False)

    def select(self, events: Bools) -> Deposits:
        """The events where `events` is true, numbered anew. `n_primaries` stays as it is."""
        rows = events[self.event_id]
        columns = {name: getattr(self, name)[rows] for name in _COLUMNS}
        primary_kev = self.event_primary_kev[events] if len(self.event_primary_kev) else self.event_primary_kev
        event_id = (np.cumsum(events) - 1)[self.event_id[rows]]
        return Deposits(event_id, **columns, n_primaries=self.n_primaries, event_primary_kev=primary_kev)

    @classmethod
    def concatenate(cls, batches: Iterable[Deposits]) -> Deposits:
        """One list from one or more batches."""
        parts = list(batches)
        firsts = np.cumsum([0, *(part.n_events for part in parts)])
        event_id = np.concatenate([part.event_id + first for part, first in zip(parts, firsts, strict=False)])
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
        known = all(len(part.event_primary_kev) == part.n_events for part in parts)
        primary_kev = np.concatenate([part.event_primary_kev for part in parts]) if known else np.empty(0)
        n_primaries = sum(part.n_primaries for part in parts)
        return cls(event_id, **columns, n_primaries=n_primaries, event_primary_kev=primary_kev)

    def save(self, path: PathLike) -> None:
        """Write an .npz file that `load` reads."""
        arrays: dict[str, Any] = {key: getattr(self, name).astype(np.float32) for name, key in _COLUMNS.items()}
        arrays |= {"event_id": self.event_id.astype(np.int32), "event_primary_keV": self.event_primary_kev}
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, **arrays, n_primaries=self.n_primaries, version=FORMAT_VERSION)

    @classmethod
    def load(cls, path: PathLike) -> Deposits:
        """Read and check a deposit list from this or another program, such as Geant4.

        The rows may be in any order, and events may have any numbers. Rows without energy are left out.
        """
        arrays = _read_arrays(path)
        for name in ("event_id", *_COLUMNS, "n_primaries"):
            if name not in arrays:
                raise UnreadableFileError(f"it has no array '{_COLUMNS.get(name, name)}'", _MEND, path)
        if problem := _problem(arrays):
            raise UnreadableFileError(problem, _MEND, path)
        rows = np.flatnonzero(arrays["edep_kev"] > 0)
        rows = rows[np.argsort(arrays["event_id"][rows], kind="stable")]
        numbers, event_id = np.unique(arrays["event_id"][rows], return_inverse=True)
        columns = {name: arrays[name][rows].astype(np.float64) for name in _COLUMNS}
        primary_kev = arrays.get("event_primary_kev", np.empty(0)).astype(np.float64)
        if primary_kev.shape != numbers.shape:
            primary_kev = np.empty(0)
        return cls(event_id, **columns, n_primaries=int(arrays["n_primaries"].item()), event_primary_kev=primary_kev)


def _read_arrays(path: PathLike) -> dict[str, Any]:
    content = io.BytesIO(read_bytes(path, MAX_FILE_BYTES))
    try:
        unpacked_bytes = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
        if unpacked_bytes <= MAX_FILE_BYTES:
            content.seek(0)
            with np.load(content, allow_pickle=False) as arrays:
                return {name.lower(): np.asarray(arrays[name]) for name in arrays.files}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise UnreadableFileError("this is not a deposit list, or it is damaged", _MEND, path) from error
    raise TooLargeError(f"it unpacks to more than {MAX_FILE_BYTES / 1e9:g} GB", "Split it into several files", path)


def _problem(arrays: dict[str, Any]) -> str | None:
    """What is wrong with the arrays of a deposit list, if anything."""
    for name in arrays.keys() & {"event_id", *_COLUMNS, "n_primaries", "event_primary_kev", "version"}:
        if arrays[name].dtype.kind not in "iuf" or not np.isfinite(arrays[name]).all():
            return f"'{name}' holds values that are not finite numbers"
    if np.any(arrays.get("version", 0) > FORMAT_VERSION):
        return "a newer version of lowcount wrote it"
    if any(arrays[name].shape != (arrays["event_id"].size,) for name in ("event_id", *_COLUMNS)):
        return "its arrays do not all have one entry per deposit"
    if (arrays["edep_kev"] < 0).any() or not arrays["edep_kev"].any():
        return "its energies are negative, or it holds no deposit"
    if (arrays["z_um"] < 0).any():
        return "it has deposits at negative z_um, which is depth from the sensor's entrance surface"
    if arrays["n_primaries"].size != 1 or arrays["n_primaries"].item() < len(np.unique(arrays["event_id"])):
        return "n_primaries is not one number, at least as large as the number of events"
    return None
