"""The method `compton-net`: a model file, checked against a calibration and made ready for its spectra."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Protocol

from pydantic import ValidationError

from lowcount.core.errors import MismatchError, UnreadableFileError
from lowcount.core.files import PathLike
from lowcount.core.setup import describe
from lowcount.gamma.calibration import Calibration
from lowcount.gamma.compton_net.fast import FastNetwork
from lowcount.gamma.compton_net.paper import PaperNetwork
from lowcount.gamma.compton_net.traits import traits
from lowcount.gamma.fitting.fitted import Fitted
from lowcount.gamma.response.templates import Templates
from lowcount.learn.model_file import Model
from lowcount.stats import Estimate

SHIPPED = Path(__file__).with_name("demo-detector.json")
_MEND = "Use --method spectrum, or train a model for this detector with `lowcount gamma train`"


class Network(Protocol):
    """A trained network of either preset."""

    def refine(
        self, fitted: Fitted, by_peaks: Mapping[str, Estimate], asked: Collection[str] | None, source: str
    ) -> tuple[dict[str, Estimate], dict[str, str]]:
        """Each nuclide's decays, by the network where it applies, and a flag for some of those where it does not."""


def loaded(model: Model | PathLike | None) -> FastNetwork | PaperNetwork:
    """The network in a model or its file; by default, the one that is shipped."""
    path = model if isinstance(model, str | os.PathLike) else None
    stored = model if isinstance(model, Model) else Model.load(path) if path else _shipped()
    for preset in FastNetwork, PaperNetwork:
        if stored.kind == preset.KIND:
            try:
                return preset.of(stored)
            except ValidationError as error:
                raise UnreadableFileError(f"the model is damaged ({describe(error)})", _MEND, path) from error
    raise MismatchError(
        f"this is a {ascii(stored.kind[:60])[1:-1]} model", "Give one from `lowcount gamma train`", path
    )


def network_for(model: Model | PathLike | None, calibration: Calibration, templates: Templates) -> Network:
    """The network for spectra with these `templates`, unless it was trained for another kind of detector."""
    network, found = loaded(model), traits(templates, calibration.shape)
    # A calibration without a spectrum has no peak width, and the peak fit takes whatever each spectrum has.
    known = {name: allowed.trained for name, allowed in network.model.conditions.items()} | found
    network.model.check(known, _MEND, None if model is None or isinstance(model, Model) else model)
    return network.for_detector(found) if isinstance(network, FastNetwork) else network


@cache
def _shipped() -> Model:
    return Model.load(SHIPPED)
