"""The paper's input (its section 2.2): the spectrum, followed by the channel of the peak that is asked for."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lowcount.gamma.compton_net.responses import CHANNELS, EDGES_KEV

PROMPT_LENGTH = 128


def prompted(counts: ArrayLike, energy_kev: ArrayLike) -> NDArray[np.float32]:
    """One row of 4224 values for each spectrum on the paper's channels and its line.

    >>> prompted(np.zeros((1, 4096)), [661.75])[0, 4095:4098].tolist()
    [0.0, 1323.0, 1323.0]
    """
    centroid = np.interp(np.asarray(energy_kev), EDGES_KEV, np.arange(CHANNELS + 1) - 0.5)
    return np.hstack([np.asarray(counts), np.repeat(centroid[:, None], PROMPT_LENGTH, axis=1)]).astype(np.float32)
