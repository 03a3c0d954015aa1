"""The model file: an ONNX graph, with the conditions that it was trained for. Running it needs no PyTorch."""

from __future__ import annotations

import base64
import hashlib
import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from lowcount.core.errors import MismatchError, UnreadableFileError
from lowcount.core.files import PathLike
from lowcount.core.storage import Record, Stored
from lowcount.learn.schedule import Epoch

ROWS_AT_ONCE = 512


class Range(Record):
    """The value of one condition in training, and the values that the model may be used for."""

    trained: float
    low: float
    high: float
    unit: str = ""

    @classmethod
    def around(cls, trained: float, low_factor: float, high_factor: float, unit: str = "") -> Range:
        """A range between two multiples of the trained value."""
        return cls(trained=trained, low=trained * low_factor, high=trained * high_factor, unit=unit)

    def __str__(self) -> str:
        return f"{self.low:.3g} to {self.high:.3g} {self.unit}".strip()


class Model(Stored):
    """A trained model. Make one with `of`, and ask `misfits` or `check` before `run`."""

    FORMAT: ClassVar[str] = "lowcount model"
    VERSION: ClassVar[int] = 1

    kind: str
    """What it does, and so what its inputs and outputs mean, such as 'tritium cnn'."""
    conditions: dict[str, Range]
    settings: dict[str, Any] = Field(default_factory=dict)
    """What its kind needs to use it or to train it again."""
    history: tuple[Epoch, ...] = ()
    graph_sha256: str
    graph_base64: str = Field(repr=False)

    @model_validator(mode="after")
    def _graph_is_whole(self) -> Self:
        if hashlib.sha256(self.graph).hexdigest() != self.graph_sha256:
            raise ValueError("its weights do not match their checksum")
        return self

    @classmethod
    def of(cls, graph: bytes, **fields: Any) -> Self:
        """A model with this serialised ONNX graph, which has one input."""
        return cls(
            graph_sha256=hashlib.sha256(graph).hexdigest(), graph_base64=base64.b64encode(graph).decode(), **fields
        )

    @property
    def graph(self) -> bytes:
        """The ONNX file, which other programs can run too."""
        return base64.b64decode(self.graph_base64)

    def misfits(self, values: Mapping[str, float]) -> list[str]:
        """A phrase for each of the model's conditions that these values lack or lie outside."""
        found = []
        for name, allowed in self.conditions.items():
            if name not in values:
                found.append(f"the {name} is not known")
            elif not allowed.low <= values[name] <= allowed.high:
                found.append(f"the {name} is {f'{values[name]:.3g} {allowed.unit}'.strip()}, outside {allowed}")
        return found

    def check(self, values: Mapping[str, float], mend: str, source: PathLike | None = None) -> None:
        """Refuse values that the model was not trained for."""
        if misfits := self.misfits(values):
            raise MismatchError(f"the {self.kind} model does not fit: {'; '.join(misfits)}", mend, source)

    def run(self, inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        """The graph's outputs, with one row for each row of the input. Several threads may call it at once."""
        session = _session(self.graph_base64)
        name = session.get_inputs()[0].name
        if not len(inputs):  # an empty batch is more than some operators take
            return [output[:0] for output in self.run(np.ones((1, *inputs.shape[1:])))]
        starts = range(0, len(inputs), ROWS_AT_ONCE)
        parts = [session.run(None, {name: inputs[i : i + ROWS_AT_ONCE].astype(np.float32)}) for i in starts]
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]


@lru_cache(maxsize=16)
def _session(graph_base64: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # callers share out the cores, and sums then keep one order
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(base64.b64decode(graph_base64), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        mend = "Upgrade onnxruntime, or train the model again"
        raise UnreadableFileError(f"the model's graph cannot be run ({error})", mend) from error
