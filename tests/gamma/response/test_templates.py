import csv

import numpy as np
import pytest

from lowcount import gamma
from lowcount.gamma.forward import continuum_in
from lowcount.gamma.response.efficiencies import GRID_KEV, Response
from lowcount.gamma.response.geometry import Geometry
from lowcount.gamma.response.templates import Kind, Templates, uncalibrated
from lowcount.gamma.transfer import simulated
from lowcount.nuclear import nuclide, nuclide_names


def templates(response):
    return Templates(response, uncalibrated().covariance)


def area(template, energy_kev):
    return template.per_decay[np.abs(template.energy_kev - energy_kev) < 0.15].sum()


def level(peak, total):
    ones = np.ones((len(peak), len(GRID_KEV)))
    return Response(peak=ones * np.c_[peak], total=ones * np.c_[total], escapes=np.zeros((4, len(GRID_KEV))))


def test_a_cascade_of_two_is_the_closed_form_in_each_region():
    peak, total = np.array([0.02, 0.1]), np.array([0.1, 0.3])
    cobalt = templates(level(peak, total))["Co-60"]
    assert area(cobalt, 1332.492) == pytest.approx(np.mean(peak * (1 - total)), rel=2e-3)
    assert area(cobalt, 2505.72) == pytest.approx(np.mean(peak**2), rel=2e-3)


def test_a_positron_can_spoil_a_line_with_either_photon():
    sodium = templates(level([0.05], [0.2]))["Na-22"]
    assert area(sodium, 1274.537) == pytest.approx(0.05 * (1 - 2 * 0.903 * 0.2), rel=5e-3)


def test_a_long_lived_isomer_does_not_sum_with_what_fed_it():
    cadmium = templates(level([0.3], [0.5]))["Cd-109"]
    assert area(cadmium, 88.034) == pytest.approx(0.3 * 0.0366, rel=0.03)


@pytest.mark.parametrize("name", nuclide_names()[::7])
def test_far_from_the_detector_lines_have_their_intensities(name):
    template = templates(level([1e-6], [2e-6]))[name]
    for line in nuclide(name).lines:
        alone = sum(abs(other.energy_kev - line.energy_kev) < 0.6 for other in nuclide(name).lines) == 1
        if line.kind == "gamma" and line.intensity > 1e-3 and 13 < line.energy_kev < 3500 and alone:
            assert area(template, line.energy_kev) == pytest.approx(1e-6 * line.intensity, rel=0.01)


@pytest.fixture(scope="module")
def in_water():
    """The coaxial detector and water cylinder of the Geant4 reference."""
    aluminium = {"material": "Al", "thickness_mm": 1.5}
    detector = {
        "diameter_mm": 60,
        "length_mm": 60,
        "dead_layer_mm": 0.7,
        "core": {"diameter_mm": 10, "depth_mm": 45},
        "window": aluminium | {"gap_mm": 4},
        "end_cap": aluminium | {"diameter_mm": 76, "length_mm": 75.5},
    }
    setup = gamma.Setup(
        detector=detector, sample={"shape": "cylinder", "diameter_mm": 70, "height_mm": 30, "material": "water"}
    )
    return templates(simulated(Geometry(setup.detector, setup.sample)))


def test_summing_factors_agree_with_geant4(data, in_water):
    with (data / "geant4/I_summing.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["source"] == "water" and row["summing_factor"]]
    compared = 0
    for row in rows:
        template = in_water[row["nuclide"]]
        own = np.argmax(template.per_decay * (np.abs(template.energy_kev - float(row["energy_keV"])) < 0.2))
        if template.kind[own] == Kind.GAMMA:
            compared += 1
            allowed = 0.015 + 3 * float(row["summing_factor_err"])
            assert template.summing_factor[own] == pytest.approx(float(row["summing_factor"]), abs=allowed), row
    assert compared > 20


@pytest.mark.parametrize("name", ["Co-60", "Cs-134", "Eu-152"])
def test_whole_spectra_agree_with_geant4(data, in_water, name):
    reference, edges = np.load(data / "geant4/I_spectra.npz"), np.arange(100.0, 1500.0, 200.0)
    counts = np.diff(np.append(0, np.cumsum(reference[f"water_{name}"]))[edges.astype(int)])
    peaks = np.histogram(in_water[name].energy_kev, edges, weights=in_water[name].per_decay)[0]
    own = (continuum_in(edges, in_water.continuum(name)) + peaks) * reference[f"water_{name}_n"]
    assert (np.abs(own - counts) < 0.04 * counts + 3 * np.sqrt(counts)).all()
