"""Electron and positron transport.

An electron flies straight, losing energy continuously, between random events: a deflection, a knock-on electron
or a bremsstrahlung photon. A flight has no memory, so a boundary simply ends it and thin layers need no special care.
"""

from __future__ import annotations

import math

from lowcount.nuclear.schemes import ELECTRON_MASS_KEV
from lowcount.transport.engine import layout
from lowcount.transport.engine.geometry import locate, moved, safety_mm, way_out_mm
from lowcount.transport.engine.layout import OUTSIDE, VACUUM, Record, Vector, compiled, energy_bin, inlined
from lowcount.transport.engine.sampling import exponential, quick_log, recoil_direction, spread_cosine, turned, uniform
from lowcount.transport.engine.tally import add_row, deposit, release

_LOWEST_OCTAVE = layout.ELECTRON_OCTAVES[0]
NEVER = 1e30
SHALLOW_FLIGHTS = 0.3
"""An electron is near a surface within this many mean flights, about as far as one deflection moves it sideways."""


@compiled
def follow_electron(world: Record, state: Record, particle: Record) -> None:
    """Follow an electron or positron until it stops, leaves or can no longer leave its cell."""
    kev, index = particle.kev, int(particle.cell)
    position, direction = (particle.x, particle.y, particle.z), (particle.u, particle.v, particle.w)
    lifetime = exponential(state) if particle.kind == layout.POSITRON else NEVER  # in annihilation lengths
    tracing = world.scoring == layout.STEPS
    if tracing:
        add_row(state, position, 0.0, kev)
    while index != OUTSIDE and state.edep_kev < world.max_kev:
        cell = world.cells[index]
        if cell.medium == VACUUM and kev > 0:
            position = moved(position, direction, way_out_mm(cell, position, direction))
            index = locate(world, position)
            continue
        if kev <= world.electron_cut_kev or lifetime <= 0:
            break
        medium = world.media[cell.medium]
        here = medium.electron_bins[_bin(kev)]
        safety = safety_mm(cell, position)
        if here.range_mm < safety and (
            here.range_mm < cell.grain_mm or state.edep_kev + kev * cell.gain > world.max_kev
        ):
            kev, lifetime = _slow_down(world, state, index, kev, lifetime, position, direction)
            break

        law = here.deep if safety > SHALLOW_FLIGHTS * here.deep.mean_mm else here.shallow
        flight = exponential(state) * law.mean_mm
        step = min(flight, min(here.longest_step_mm, cell.longest_step_mm))
        crossing = False
        if step >= min(safety, position[2] - cell.z0):
            way_out = way_out_mm(cell, position, direction)
            crossing, step = step >= way_out, min(step, way_out)
        loss_kev = min(here.stopping * step * (1 + here.stopping_growth * step), kev)
        deposit(world, state, cell, moved(position, direction, step / 2), loss_kev)
        position, kev = moved(position, direction, step), kev - loss_kev
        lifetime -= here.annihilation_rate * step
        if crossing:
            index = locate(world, position)
        elif step == flight and kev > world.electron_cut_kev:
            pick = uniform(state)
            if pick < law.elastic_share:
                mu = min(1 / (law.widest + pick * law.spread) - law.screening, 1.0)
                direction = turned(state, direction, law.soft_cosine * (1 - 2 * max(mu, 0.0)))
            elif pick < law.knock_on_share:
                lost_kev, bound_kev = _knock_on(state, medium, index, kev, here.least_knock_on_kev, position, direction)
                deposit(world, state, cell, position, bound_kev)
                kev, loss_kev = kev - lost_kev, loss_kev + bound_kev
            else:
                kev -= _radiate(state, medium, index, kev, here.photon_cosine, position, direction)
        if tracing:
            add_row(state, position, loss_kev, kev)
    if index != OUTSIDE:
        _finish(world, state, index, kev, lifetime, position, direction)


@inlined
def _bin(kev: float) -> int:
    return energy_bin(kev, _LOWEST_OCTAVE, layout.ELECTRON_BITS)


@compiled
def _finish(
    world: Record, state: Record, cell: int, kev: float, lifetime: float, position: Vector, heading: Vector
) -> None:
    """Deposit what is left, and annihilate a positron."""
    if lifetime <= 0 and kev > world.electron_cut_kev:
        _annihilate_in_flight(state, cell, kev, position, heading)
        return
    deposit(world, state, world.cells[cell], position, kev)
    if world.scoring == layout.STEPS:
        add_row(state, position, kev, 0.0)
    if lifetime < NEVER / 2:
        u, v, w = turned(state, heading, 2 * uniform(state) - 1)
        release(state, layout.PHOTON, ELECTRON_MASS_KEV, cell, position, (u, v, w))
        release(state, layout.PHOTON, ELECTRON_MASS_KEV, cell, position, (-u, -v, -w))


@compiled
def _slow_down(
    world: Record, state: Record, cell: int, kev: float, lifetime: float, position: Vector, heading: Vector
) -> tuple[float, float]:
    """Stop a particle on the spot, with the photons of its whole path. Returns its last energy and lifetime.

    A photon's direction is spread by the scattering that the particle has had (Lewis, Phys. Rev. 78 (1950) 526).
    """
    medium = world.media[world.cells[cell].medium]
    bins, index = medium.electron_bins, _bin(kev)
    scattering = bins[index].scattering
    if lifetime < bins[index].annihilations:
        spent = bins[index].annihilations - lifetime
        while bins[index].annihilations > spent:
            index -= 1
        last_kev = bins[index].kev + uniform(state) * (bins[index + 1].kev - bins[index].kev)
        deposit(world, state, world.cells[cell], position, kev - last_kev)
        return last_kev, 0.0
    left_kev = kev
    while kev > medium.least_photon_kev:
        index = _bin(kev)
        low, high = bins[index], bins[index + 1]
        photons = low.photons + (high.photons - low.photons) * (kev - low.kev) / (high.kev - low.kev)
        chance = uniform(state)
        if chance >= photons:
            break
        photons += quick_log(1 - chance)
        if photons <= 0:
            break
        while bins[index].photons >= photons:
            index -= 1
        low, high = bins[index], bins[index + 1]
        kev = low.kev + (high.kev - low.kev) * (photons - low.photons) / (high.photons - low.photons)
        cosine = low.photon_cosine * math.exp(low.scattering - scattering)
        photon_kev = _radiate(state, medium, cell, kev, cosine, position, heading)
        kev, left_kev = kev - photon_kev, left_kev - photon_kev
    return left_kev, lifetime


@compiled
def _knock_on(
    state: Record, medium: Record, cell: int, kev: float, least_kev: float, position: Vector, heading: Vector
) -> tuple[float, float]:
    """Set an electron free by Moller's law. Returns the energy lost, and the binding energy that stays on the spot.

    The primary keeps its direction, because the elastic law already holds its recoil.
    """
    least = least_kev / kev
    if least >= 0.5:
        return 0.0, 0.0
    gamma = 1 + kev / ELECTRON_MASS_KEV
    a, b = ((gamma - 1) / gamma) ** 2, (2 * gamma - 1) / gamma**2
    while True:
        share = least / (1 - uniform(state) * (1 - 2 * least))
        odds = share / (1 - share)
        if uniform(state) * (2 - b + a / 4) < 1 + odds * (odds - b) + a * share * share:
            break
    lost_kev = share * kev
    binding_kev = medium.orbitals[int(uniform(state) * layout.ORBITAL_PICKS)].binding_kev
    if lost_kev <= binding_kev:
        return lost_kev, lost_kev
    cosine = math.sqrt(share * (kev + 2 * ELECTRON_MASS_KEV) / (lost_kev + 2 * ELECTRON_MASS_KEV))
    release(state, layout.ELECTRON, lost_kev - binding_kev, cell, position, turned(state, heading, cosine))
    return lost_kev, binding_kev


@compiled
def _radiate(
    state: Record, medium: Record, cell: int, kev: float, mean_cosine: float, position: Vector, heading: Vector
) -> float:
    """Emit a bremsstrahlung photon, and return its energy."""
    if kev <= medium.least_photon_kev:
        return 0.0
    log_span, row = math.log(kev / medium.least_photon_kev), _bin(kev) // 4
    while True:
        share = math.exp(-uniform(state) * log_span)
        if uniform(state) < medium.photon_shapes[row, min(int(share * layout.SHAPE_BINS), layout.SHAPE_BINS - 1)]:
            break
    release(
        state, layout.PHOTON, share * kev, cell, position, turned(state, heading, spread_cosine(state, mean_cosine))
    )
    return share * kev


@compiled
def _annihilate_in_flight(state: Record, cell: int, kev: float, position: Vector, heading: Vector) -> None:
    """Two photons by Heitler's law, sampled as in Nelson, Hirayama and Rogers, SLAC-265 (1985), section 2.12."""
    gamma = 1 + kev / ELECTRON_MASS_KEV
    momentum = math.sqrt(gamma * gamma - 1)
    least = 1 / (gamma + 1 + momentum)
    while True:
        share = least * ((1 - least) / least) ** uniform(state)
        if uniform(state) < 1 - share + (2 * gamma * share - 1) / (share * (gamma + 1) ** 2):
            break
    total_kev = kev + 2 * ELECTRON_MASS_KEV
    first = turned(state, heading, (gamma + 1 - 1 / share) / momentum)
    second = recoil_direction(heading, momentum * ELECTRON_MASS_KEV, first, share * total_kev)
    release(state, layout.PHOTON, share * total_kev, cell, position, first)
    release(state, layout.PHOTON, (1 - share) * total_kev, cell, position, second)
