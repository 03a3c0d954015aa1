"""The packaged table against values of the Decay Data Evaluation Project (DDEP; LNHB, Monographie BIPM-5).

None of these values enters the table. Intensities are per 100 decays, and each value has its standard uncertainty.
"""

import math

import pytest

from lowcount.nuclear import nuclide

HALF_LIVES_D = [
    ("H-3", 4496.862, 9.1),
    ("Be-7", 53.22, 0.06),
    ("Na-22", 950.68892, 0.29),
    ("Cr-51", 27.704, 0.004),
    ("Mn-54", 312.19, 0.03),
    ("Fe-55", 1003.3203, 2.9),
    ("Co-57", 271.81, 0.04),
    ("Co-60", 1925.2282, 0.29),
    ("Zn-65", 244.01, 0.09),
    ("Y-88", 106.63, 0.05),
    ("Tc-99m", 0.25027917, 4.2e-05),
    ("Cd-109", 461.9, 0.4),
    ("I-131", 8.0233, 0.0019),
    ("Xe-131m", 11.962, 0.02),
    ("Ba-133", 3849.2875, 2.2),
    ("Cs-134", 754.006, 0.51),
    ("Cs-137", 10963.84, 8),
    ("Eu-152", 4938.805, 5.8),
    ("Pb-210", 8119.3341, 44),
    ("Rn-222", 3.8232, 0.0008),
    ("Am-241", 158003.78, 2.2e02),
]
GAMMA_LINES = [
    ("Be-7", 477.6035, 10.44, 0.04),
    ("Na-22", 1274.537, 99.94, 0.13),
    ("K-40", 1460.822, 10.55, 0.11),
    ("Cr-51", 320.0835, 9.89, 0.02),
    ("Co-57", 122.06065, 85.49, 0.14),
    ("Co-60", 1173.228, 99.85, 0.03),
    ("Zn-65", 1115.539, 50.22, 0.11),
    ("Y-88", 898.042, 93.7, 0.3),
    ("Nb-95m", 204.117, 2.28, 0.1),
    ("Tc-99m", 140.511, 88.5, 0.2),
    ("Ru-106", 621.9, 9.87, 0.15),
    ("Ag-108m", 433.938, 90.09, 0.6),
    ("Ag-110m", 657.76, 94.4, 0.08),
    ("Cd-109", 88.0336, 3.66, 0.05),
    ("Sn-113", 391.698, 64.97, 0.17),
    ("Sb-125", 427.874, 29.55, 0.24),
    ("I-131", 364.489, 81.2, 0.5),
    ("Ba-133", 80.9979, 33.31, 0.3),
    ("Ba-133", 356.0129, 62.05, 0.19),
    ("Cs-134", 604.72, 97.63, 0.08),
    ("Cs-137", 661.655, 85.05, 0.29),
    ("Ce-144", 696.505, 1.41, 0.07),
    ("Eu-152", 121.7817, 28.41, 0.13),
    ("Eu-152", 344.2785, 26.59, 0.12),
    ("Eu-152", 1408.013, 20.85, 0.08),
    ("Eu-154", 1274.429, 34.89, 0.3),
    ("Ir-192", 316.50618, 82.73, 0.21),
    ("Tl-208", 583.187, 85.0, 0.3),
    ("Pb-210", 46.539, 4.252, 0.04),
    ("Pb-212", 238.632, 43.6, 0.5),
    ("Pb-214", 351.932, 35.6, 0.07),
    ("Bi-212", 727.33, 6.651, 0.04),
    ("Bi-214", 609.312, 45.48, 0.19),
    ("Ra-226", 186.211, 3.555, 0.019),
    ("Ac-228", 911.196, 26.2, 0.8),
    ("Th-234", 63.3, 3.75, 0.08),
    ("Pa-234m", 1001.026, 0.84742, 0.008),
    ("U-235", 185.72, 57.0, 0.3),
    ("Pu-239", 129.296, 0.00631, 4e-05),
    ("Pu-241", 148.567, 0.00018628, 8e-07),
    ("Am-241", 59.5409, 35.92, 0.17),
]
POSITRONS = [("F-18", 96.86, 0.19), ("Na-22", 90.355, 0.09), ("Co-58", 14.94, 0.16), ("Zn-65", 1.421, 0.007)]
K_ALPHA_1 = [
    ("Fe-55", 5.89875, 16.57, 0.27),
    ("Co-57", 6.40391, 33.5, 0.5),
    ("Cd-109", 22.16317, 55.1, 0.5),
    ("I-125", 27.4726, 73.2, 0.8),
    ("Ba-133", 30.9731, 62.4, 0.7),
    ("Cs-137", 32.1939, 3.66, 0.06),
    ("Eu-152", 40.1186, 37.7, 0.5),
    ("Tl-201", 70.82, 46.4, 0.7),
    ("Pb-212", 77.1088, 16.9, 0.3),
]


def assert_agrees(ours, our_uncertainty, theirs, their_uncertainty):
    """Within three sigma, and not by way of an uncertainty of ours that is far too large."""
    assert abs(ours - theirs) <= 3 * math.hypot(our_uncertainty, their_uncertainty)
    assert our_uncertainty <= max(5 * their_uncertainty, 0.05 * theirs)


def strongest_near(name, kind, energy_kev, window_kev):
    near = [
        line for line in nuclide(name).lines if line.kind == kind and abs(line.energy_kev - energy_kev) < window_kev
    ]
    return max(near, key=lambda line: line.intensity)


@pytest.mark.parametrize(("name", "days", "uncertainty"), HALF_LIVES_D)
def test_half_lives(name, days, uncertainty):
    assert_agrees(nuclide(name).half_life_s / 86400, nuclide(name).half_life_uncertainty_s / 86400, days, uncertainty)


@pytest.mark.parametrize(("name", "energy_kev", "percent", "uncertainty"), GAMMA_LINES)
def test_gamma_lines(name, energy_kev, percent, uncertainty):
    line = strongest_near(name, "gamma", energy_kev, 0.05)
    assert_agrees(100 * line.intensity, 100 * line.intensity_uncertainty, percent, uncertainty)


@pytest.mark.parametrize(("name", "energy_kev", "percent", "uncertainty"), K_ALPHA_1)
def test_x_rays(name, energy_kev, percent, uncertainty):
    line = strongest_near(name, "xray", energy_kev, 0.02)
    assert_agrees(100 * line.intensity, 100 * line.intensity_uncertainty, percent, uncertainty)


@pytest.mark.parametrize(("name", "positrons", "uncertainty"), POSITRONS)
def test_annihilation(name, positrons, uncertainty):
    line = strongest_near(name, "annihilation", 511, 0.01)
    assert_agrees(100 * line.intensity, 100 * line.intensity_uncertainty, 2 * positrons, 2 * uncertainty)
