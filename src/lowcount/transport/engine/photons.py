"""Photon transport: photoelectric effect, bound Compton scattering, Rayleigh scattering and pair production."""

from __future__ import annotations

import math

from lowcount.nuclear.atoms import LOWEST_PHOTON_KEV
from lowcount.nuclear.schemes import ELECTRON_MASS_KEV
from lowcount.transport.engine import layout
from lowcount.transport.engine.geometry import free_radius_mm, locate, moved, way_out_mm
from lowcount.transport.engine.layout import OUTSIDE, VACUUM, Record, Vector, compiled, energy_bin, inlined
from lowcount.transport.engine.sampling import exponential, quick_log, recoil_direction, spread_cosine, turned, uniform
from lowcount.transport.engine.tally import deposit, release

_LOWEST_OCTAVE = layout.PHOTON_OCTAVES[0]


@compiled
def follow_photon(world: Record, state: Record, particle: Record) -> None:
    """Follow a photon until it is absorbed or leaves. What it sets free goes on the stack."""
    kev, index, depth = particle.kev, int(particle.cell), particle.depth
    position, direction = (particle.x, particle.y, particle.z), (particle.u, particle.v, particle.w)
    if depth < 0:
        depth = exponential(state)
    while index != OUTSIDE:
        cell = world.cells[index]
        distance = way_out_mm(cell, position, direction)
        if cell.medium != VACUUM:
            medium = world.media[cell.medium]
            node = _node_below(medium, max(kev, LOWEST_PHOTON_KEV))
            low, high = medium.nodes[node], medium.nodes[node + 1]
            if kev < LOWEST_PHOTON_KEV or high.reach_mm < free_radius_mm(cell, position):
                deposit(world, state, cell, position, kev)
                return
            part = (kev - low.kev) * low.inverse_width
            total = low.total + part * (high.total - low.total)
            if depth < total * distance:
                position = moved(position, direction, depth / total)
                pick = uniform(state) * total
                if pick < low.photo + part * (high.photo - low.photo):
                    deposit(world, state, cell, position, _absorb(world, state, index, node, kev, position, direction))
                    return
                if pick < low.compton + part * (high.compton - low.compton):
                    kev, direction, local_kev = _compton(world, state, index, kev, position, direction)
                    deposit(world, state, cell, position, local_kev)
                elif pick < low.pair + part * (high.pair - low.pair):
                    _make_pair(state, index, kev, position, direction)
                    return
                else:
                    direction = turned(state, direction, _rayleigh_cosine(state, medium, kev, high.rayleigh_area))
                depth = exponential(state)
                continue
            depth -= total * distance
        position = moved(position, direction, distance)
        index = locate(world, position)


@inlined
def _node_below(medium: Record, kev: float) -> int:
    node = int(medium.first_node[energy_bin(kev, _LOWEST_OCTAVE, layout.PHOTON_BITS)])
    while kev >= medium.nodes[node + 1].kev:
        node += 1
    return node


@compiled
def _absorb(world: Record, state: Record, cell: int, node: int, kev: float, position: Vector, heading: Vector) -> float:
    """The photoelectric effect. Returns the energy left on the spot."""
    medium = world.media[world.cells[cell].medium]
    element, pick = 0, uniform(state)
    while element < medium.atom_count - 1 and pick > medium.atom_shares[node, element]:
        element += 1
    atom, local_kev = medium.atoms[element], 0.0
    for shell in range(layout.SHELLS):
        if kev > atom.binding_kev[shell] and uniform(state) < atom.photo_share[shell]:
            kev -= atom.binding_kev[shell]
            local_kev = _relax(world, state, cell, atom, shell, position)
            break
    if kev <= world.electron_cut_kev:
        return local_kev + kev
    # The leading term of Sauter's law is a dipole in the electron's frame, and the median of three is its cosine.
    a, b, c = uniform(state), uniform(state), uniform(state)
    dipole = 2 * max(min(a, b), min(max(a, b), c)) - 1
    beta = math.sqrt(kev * (kev + 2 * ELECTRON_MASS_KEV)) / (kev + ELECTRON_MASS_KEV)
    release(state, layout.ELECTRON, kev, cell, position, turned(state, heading, (dipole + beta) / (1 + beta * dipole)))
    return local_kev


@compiled
def _relax(world: Record, state: Record, cell: int, atom: Record, shell: int, position: Vector) -> float:
    """Fill an inner vacancy by X-rays or an Auger electron. Returns what they leave of its binding energy."""
    left_kev, radius_mm = atom.binding_kev[shell], free_radius_mm(world.cells[cell], position)
    while shell >= 0 and atom.reach_mm[shell] >= radius_mm:
        pick, line = uniform(state), 0
        if pick < atom.lines[shell, layout.LINES - 1].cumulative:
            while pick > atom.lines[shell, line].cumulative:
                line += 1
            kind, kev, shell = layout.PHOTON, atom.lines[shell, line].kev, atom.lines[shell, line].next_shell
            followed = kev >= LOWEST_PHOTON_KEV
        else:
            kind, kev, shell = layout.ELECTRON, atom.auger_kev[shell], -1
            followed = kev > world.electron_cut_kev
        if followed and kev <= left_kev:
            release(state, kind, kev, cell, position, turned(state, (0.0, 0.0, 1.0), 2 * uniform(state) - 1))
            left_kev -= kev
    return left_kev


@compiled
def _compton(
    world: Record, state: Record, cell: int, kev: float, position: Vector, heading: Vector
) -> tuple[float, Vector, float]:
    """Scatter on a bound electron. Returns the photon's energy and direction, and the energy left on the spot.

    In the impulse approximation, refusing the transfers that cannot free the electron gives the binding correction.
    """
    medium = world.media[world.cells[cell].medium]
    k = kev / ELECTRON_MASS_KEV
    least = 1 / (1 + 2 * k)
    log_span, square_span = -math.log(least), (1 - least * least) / 2
    while True:
        # Klein-Nishina, as by Butcher and Messel, Nucl. Phys. 20 (1960) 15.
        pick = uniform(state) * (log_span + square_span)
        ratio = math.exp(-pick) if pick < log_span else math.sqrt(1 - 2 * (pick - log_span))
        cosine = 1 - (1 - ratio) / (k * ratio)
        if uniform(state) * (1 + ratio * ratio) < ratio * (1 - cosine * cosine):
            continue
        orbital = medium.orbitals[int(uniform(state) * layout.ORBITAL_PICKS)]
        scattered_kev = kev * _doppler_ratio(state, ratio, cosine, orbital.momentum_scale)
        if 0 < scattered_kev < kev - orbital.binding_kev:
            break
    direction = turned(state, heading, cosine)
    electron_kev, local_kev = kev - scattered_kev - orbital.binding_kev, orbital.binding_kev
    if orbital.shell == 0:
        local_kev = _relax(world, state, cell, medium.atoms[orbital.atom], int(orbital.shell), position)
    if electron_kev <= world.electron_cut_kev:
        return scattered_kev, direction, local_kev + electron_kev
    release(
        state, layout.ELECTRON, electron_kev, cell, position, recoil_direction(heading, kev, direction, scattered_kev)
    )
    return scattered_kev, direction, local_kev


@inlined
def _doppler_ratio(state: Record, ratio: float, cosine: float, momentum_scale: float) -> float:
    """E' / E on a moving electron, or 0 if there is none: Brusa et al., Nucl. Instrum. Meth. A 379 (1996) 167."""
    signed = 2 * uniform(state) - 1
    momentum = momentum_scale * (math.sqrt(0.25 - quick_log(abs(signed) + 1e-300) / 2) - 0.5)
    t = momentum * momentum
    if t >= 1:
        return 0.0
    a, b = 1 - t * ratio * ratio, 1 - t * ratio * cosine
    return ratio / a * (b + math.copysign(math.sqrt(max(b * b - a * (1 - t), 0.0)), signed))


@compiled
def _rayleigh_cosine(state: Record, medium: Record, kev: float, greatest_area: float) -> float:
    """Draw the momentum transfer from the squared form factor, and accept it by Thomson's law."""
    while True:
        area = uniform(state) * greatest_area
        low, high = 0, layout.MOMENTA - 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if medium.rayleigh_areas[middle] < area else (low, middle)
        part = (area - medium.rayleigh_areas[low]) / (medium.rayleigh_areas[high] - medium.rayleigh_areas[low])
        transfer = medium.transfer_kev2[low] + part * (medium.transfer_kev2[high] - medium.transfer_kev2[low])
        cosine = 1 - 2 * transfer / (kev * kev)
        if cosine >= -1 and 2 * uniform(state) < 1 + cosine * cosine:
            return cosine


@compiled
def _make_pair(state: Record, cell: int, kev: float, position: Vector, heading: Vector) -> None:
    """Near the threshold the energy is shared almost evenly. Each particle leaves with a mean cosine of its v / c."""
    shared_kev = max(kev - 2 * ELECTRON_MASS_KEV, 0.0)
    own_kev = uniform(state) * shared_kev
    for kind in range(layout.ELECTRON, layout.POSITRON + 1):
        beta = math.sqrt(own_kev * (own_kev + 2 * ELECTRON_MASS_KEV)) / (own_kev + ELECTRON_MASS_KEV)
        release(state, kind, own_kev, cell, position, turned(state, heading, spread_cosine(state, beta)))
        own_kev = shared_kev - own_kev
