"""The state of a training run after an epoch, as an .npz file of plain arrays."""

from __future__ import annotations

import io
import json
import zipfile
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from lowcount.core.errors import MismatchError, UnreadableFileError
from lowcount.core.files import PathLike, read_bytes, replacing
from lowcount.learn.schedule import Epoch

VERSION = 1
MAX_CHECKPOINT_BYTES = 8_000_000_000
_MEND = "Name another checkpoint file, or delete this one to start again"


@dataclass
class State:
    """All that the next epoch depends on."""

    network: torch.nn.Module
    optimiser: torch.optim.Optimizer
    run: str
    """Differs between runs of other data, networks or schedules."""
    history: list[Epoch] = field(default_factory=list)
    best: dict[str, torch.Tensor] = field(default_factory=dict)
    """The weights with the best validation figure so far."""

    def save(self, path: PathLike) -> None:
        """Write the file whole or not at all."""
        moments = self.optimiser.state_dict()["state"]
        groups = {"weights": self.network.state_dict(), "best": self.best, **moments}
        arrays: dict[str, Any] = {
            f"{group}:{name}": tensor.cpu().numpy()
            for group, tensors in groups.items()
            for name, tensor in tensors.items()
        }
        header = {"version": VERSION, "run": self.run, "history": [epoch.model_dump() for epoch in self.history]}
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, header=json.dumps(header), **arrays)

    def restore(self, path: PathLike) -> None:
        """Take up the state in a file that the same run wrote."""
        header, groups = _read(path)
        if header.get("version") != VERSION or header.get("run") != self.run:
            raise MismatchError("this checkpoint is of other data, settings or versions", _MEND, path)
        self.network.load_state_dict(groups.pop("weights"))
        self.best = groups.pop("best", {})
        moments = {int(index): tensors for index, tensors in groups.items()}
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": moments})
        self.history = [Epoch(**epoch) for epoch in header["history"]]


def _read(path: PathLike) -> tuple[dict[str, Any], dict[str, dict[str, torch.Tensor]]]:
    content = io.BytesIO(read_bytes(path, MAX_CHECKPOINT_BYTES))
    groups: dict[str, dict[str, torch.Tensor]] = {}
    try:
        with np.load(content, allow_pickle=False) as arrays:
            for key in set(arrays.files) - {"header"}:
                group, name = key.split(":")
                groups.setdefault(group, {})[name] = torch.from_numpy(arrays[key])
            return dict(json.loads(str(arrays["header"]))), groups
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
        raise UnreadableFileError("this is not a checkpoint, or it is damaged", _MEND, path) from error
