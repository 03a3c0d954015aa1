"""Trained networks and trees as ONNX graphs."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from lowcount.core.errors import MismatchError

OPSET = 18
Network = TypeVar("Network", bound=torch.nn.Module)


def network_graph(network: torch.nn.Module, example: NDArray[Any]) -> bytes:
    """The graph of a network with one input, for batches of any size. The example needs at least two rows."""
    inputs, shapes = (torch.from_numpy(example.astype(np.float32)),), ({0: torch.export.Dim.DYNAMIC},)
    with _quiet():
        program = torch.onnx.export(
            network.eval(), inputs, dynamo=True, dynamic_shapes=shapes, opset_version=OPSET, verbose=False
        )
    assert program is not None
    exported = program.model_proto
    graph = exported.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that trained it
    return exported.SerializeToString()


def with_weights(network: Network, graph: bytes) -> Network:
    """Give a network the weights that `network_graph` stored of one like it."""
    import onnx

    stored = {
        tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load_from_string(graph).graph.initializer
    }
    for name, weights in network.named_parameters():
        if name not in stored or stored[name].shape != weights.shape:
            raise MismatchError("the model to start from has other layers", "Train a new one")
        weights.data.copy_(torch.tensor(stored[name]))
    return network


def trees_graph(classifier: Any, example: NDArray[Any]) -> bytes:
    """The graph of a scikit-learn classifier. Its outputs are the label and each class's probability."""
    from skl2onnx import to_onnx

    return to_onnx(
        classifier, example.astype(np.float32), target_opset=OPSET, options={"zipmap": False}
    ).SerializeToString()


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter remarks on optional libraries and on its own deprecations, about which users can do nothing."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
