"""The sensor model and the classifier on Geant4's deposits, in place of our own engine's."""

import numpy as np
import pytest

from lowcount import tritium
from lowcount.transport.deposits import Deposits
from lowcount.tritium import classifiers, origins
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.method import Method
from lowcount.tritium.tuning import Tuning
from lowcount.tritium.width_scale import fit_scale
from lowcount.tritium.widths import Widths

SETUP = tritium.Setup(sensor={"thickness_um": 600})
RESPONSE = tritium.Response.of(SETUP.sensor)


def test_counts_per_activity(data):
    conditions = Conditions(SETUP, RESPONSE, width_uncertainty=0.002)
    method = Method.of(Tuning(conditions, {1: RESPONSE.widths}), classifiers.builder(None))
    deposits = Deposits.load(data / "geant4" / "E_tritium_events.npz")
    clusters, _ = RESPONSE.clusters(deposits, seed=3)
    counts = method.templates.bins.counts(method.selection.tally(clusters[clusters.candidates()], 1))
    assert np.cumsum(method.templates.tritium) == pytest.approx(np.cumsum(counts) / deposits.n_events, abs=0.02)
    assert origins.deposition_per_cm2(SETUP) * 15.84 == pytest.approx(1.336, rel=0.05)


@pytest.mark.parametrize("name", ["E_tritium", "E_gamma", "H_isotropic"])
def test_the_surface_width_is_found_in_every_field(data, name):
    clusters, _ = RESPONSE.wider(1.1).clusters(Deposits.load(data / "geant4" / f"{name}_events.npz"))
    assert fit_scale([(Widths.of(clusters), RESPONSE.widths)], 0.1).factor == pytest.approx(1.1, rel=0.02)
