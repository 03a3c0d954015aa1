"""The sensor model and the classifier on Geant4's deposits, in place of our own engine's."""

import pytest

from lowcount import tritium
from lowcount.transport.deposits import Deposits
from lowcount.tritium import classifiers, origins
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.selection import choose_selection, find_efficiency
from lowcount.tritium.widths import Widths, fit_scale

SETUP = tritium.Setup(sensor={"thickness_um": 600})
RESPONSE = tritium.Response.of(SETUP.sensor)


def test_counts_per_activity(data):
    conditions = Conditions(SETUP, RESPONSE, width_uncertainty=0.01)
    selection = choose_selection(classifiers.builder(None)(conditions), conditions, background_events=5760)
    deposits = Deposits.load(data / "geant4" / "E_tritium_events.npz")
    clusters, _ = RESPONSE.clusters(deposits, seed=3)
    share = selection.accepts(clusters[clusters.candidates()]).sum() / deposits.n_events
    assert find_efficiency(selection, conditions, 0.01).value == pytest.approx(share, rel=0.03)
    assert origins.deposition_per_cm2(SETUP) * 15.84 == pytest.approx(1.336, rel=0.05)


@pytest.mark.parametrize("name", ["E_tritium", "E_gamma", "H_isotropic"])
def test_the_surface_width_is_found_in_every_field(data, name):
    clusters, _ = RESPONSE.wider(1.1).clusters(Deposits.load(data / "geant4" / f"{name}_events.npz"))
    assert fit_scale(Widths.of(clusters), RESPONSE.widths, 0.1).factor == pytest.approx(1.1, rel=0.02)
