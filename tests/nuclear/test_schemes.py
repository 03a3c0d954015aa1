"""Every scheme is well formed, and emits its nuclide's lines when followed as `schemes` describes."""

from collections import Counter

import numpy as np
import pytest

from lowcount.nuclear import Mode, nuclide, nuclide_names
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV


def rows(table, owner):
    return range(table.start[owner], table.start[owner + 1])


def expected_photons(scheme):
    """Photons per decay by (energy, kind)."""
    branches, levels, feedings, steps, atoms, k_xrays, l_xrays = scheme
    photons, population = Counter(), np.zeros(len(levels.energy_kev))
    for branch, per_decay in enumerate(branches.per_decay):
        k_vacancies = l_vacancies = positrons = 0.0
        for row in rows(feedings, branch):
            rate = per_decay * feedings.probability[row]
            population[feedings.level[row]] += rate
            k_vacancies += rate * feedings.k_capture[row]
            l_vacancies += rate * feedings.l_capture[row]
            positrons += rate * (feedings.mode[row] == Mode.BETA_PLUS)
        for level in reversed(rows(levels, branch)):
            for row in rows(steps, level):
                rate = population[level] * steps.probability[row]
                population[steps.final[row]] += rate
                photons[steps.energy_kev[row], "gamma"] += rate * steps.gamma[row]
                k_vacancies += rate * steps.k_conversion[row]
                l_vacancies += rate * steps.l_conversion[row]
                positrons += rate * steps.pair[row]
        photons[ELECTRON_MASS_KEV, "annihilation"] += 2 * positrons
        l_vacancies += k_vacancies * (1 - atoms.k_yield[branch]) * atoms.l_per_k_auger[branch]
        for row in rows(k_xrays, branch):
            rate = k_vacancies * atoms.k_yield[branch] * k_xrays.share[row]
            photons[k_xrays.energy_kev[row], "xray"] += rate
            l_vacancies += rate * k_xrays.l_vacancies[row]
        for row in rows(l_xrays, branch):
            photons[l_xrays.energy_kev[row], "xray"] += l_vacancies * atoms.l_yield[branch] * l_xrays.share[row]
    return photons


def sums_by_owner(table, values):
    return np.add.reduceat(values, table.start[:-1][np.diff(table.start) > 0]) if len(values) else 1.0


@pytest.mark.parametrize("name", nuclide_names())
def test_a_scheme_is_well_formed_and_emits_the_lines(name):
    scheme = nuclide(name).scheme
    listed = {(line.energy_kev, line.kind): line.intensity for line in nuclide(name).lines}
    emitted = {key: rate for key, rate in expected_photons(scheme).items() if rate > 1.001e-7 or key in listed}
    assert emitted == pytest.approx(listed, rel=1e-6)

    branches, levels, feedings, steps, atoms, k_xrays, l_xrays = scheme
    assert np.all(np.diff(feedings.start) > 0)
    for table in (feedings, steps):
        np.testing.assert_allclose(sums_by_owner(table, table.probability), 1, rtol=1e-12)
    for table, fluorescence in ((k_xrays, atoms.k_yield), (l_xrays, atoms.l_yield)):
        np.testing.assert_allclose(sums_by_owner(table, table.share), 1, rtol=1e-12)
        assert np.array_equal(np.diff(table.start) > 0, fluorescence > 0)
    shares = steps.gamma + steps.k_conversion + steps.l_conversion + steps.outer_conversion + steps.pair
    np.testing.assert_allclose(shares, 1, rtol=1e-9)
    assert all(np.all(column >= 0) and not column.flags.writeable for table in scheme for column in table)
    assert np.all(steps.final < steps.initial)
    assert np.all(feedings.k_capture + feedings.l_capture <= 1 + 1e-12)

    # Energy is conserved: no electron or positron starts with less than nothing, and transitions span their levels.
    branch = np.searchsorted(levels.start, steps.initial, side="right") - 1
    assert np.all(steps.final >= levels.start[branch])
    assert np.all((steps.energy_kev > atoms.k_binding_kev[branch])[steps.k_conversion > 0])
    assert np.all((steps.energy_kev > atoms.l_binding_kev[branch])[steps.l_conversion > 0])
    assert np.all(steps.energy_kev[steps.pair > 0] > 2 * ELECTRON_MASS_KEV)
    gap_kev = levels.energy_kev[steps.initial] - levels.energy_kev[steps.final]
    np.testing.assert_allclose(steps.energy_kev[steps.gamma > 0], gap_kev[steps.gamma > 0], atol=4, rtol=0.01)
    assert branches.per_decay.sum() > 0.9


def test_cobalt_60_is_one_beta_and_two_coincident_gammas():
    scheme = nuclide("Co-60").scheme
    main = scheme.feedings.probability.argmax()
    assert scheme.feedings.mode[main] == Mode.BETA_MINUS
    assert scheme.feedings.energy_kev[main] == pytest.approx(317, abs=1)
    level, cascade = scheme.feedings.level[main], []
    while steps := rows(scheme.transitions, level):
        step = max(steps, key=scheme.transitions.probability.__getitem__)
        cascade.append(round(scheme.transitions.energy_kev[step]))
        level = scheme.transitions.final[step]
    assert cascade == [1173, 1332]


@pytest.mark.parametrize(
    ("name", "level_kev", "half_life_s"), [("Cs-137", 661.66, 153), ("Sr-85", 514, 1.02e-6), ("Ba-133", 81, 6.3e-9)]
)
def test_isomeric_levels_carry_their_half_lives(name, level_kev, half_life_s):
    levels = nuclide(name).scheme.levels
    assert levels.half_life_s[np.abs(levels.energy_kev - level_kev).argmin()] == pytest.approx(half_life_s, rel=0.01)


@pytest.mark.parametrize(
    ("name", "mode", "energy_kev"),
    [("H-3", Mode.BETA_MINUS, 18.59), ("Na-22", Mode.BETA_PLUS, 546.5), ("Am-241", Mode.ALPHA, 5485.6)],
)
def test_the_main_particle_has_its_published_energy(name, mode, energy_kev):
    feedings = nuclide(name).scheme.feedings
    main = feedings.probability.argmax()
    assert (feedings.mode[main], feedings.energy_kev[main]) == (mode, pytest.approx(energy_kev, rel=1e-3))
