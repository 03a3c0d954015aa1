"""Random numbers and directions."""

from __future__ import annotations

import math

import numpy as np

from lowcount.transport.engine.layout import Record, Vector, inlined

AZIMUTHS = 1024
_ANGLES = 2 * np.pi * (np.arange(AZIMUTHS) + 0.5) / AZIMUTHS
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_LOGS = np.log1p(np.arange(257) / 256)
_STEP, _MIX_1, _MIX_2 = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


@inlined
def _random_bits(state: Record) -> np.uint64:
    """SplitMix64: Steele, Lea and Flood, OOPSLA 2014."""
    bits = state.random + _STEP
    state.random = bits
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(state: Record) -> float:
    """A number between 0 and 1, both excluded."""
    return float(np.int64((_random_bits(state) >> np.uint64(11)) | np.uint64(1))) * 2.0**-53


@inlined
def quick_log(x: float) -> float:
    """The natural logarithm to 2e-6, from the float's exponent and a table. It spares the inner loops a call."""
    bits = int(np.float64(x).view(np.int64))
    row, part = (bits >> 44) & 255, (bits & ((1 << 44) - 1)) * 2.0**-44
    return ((bits >> 52) - 1023) * _LOGS[256] + _LOGS[row] + part * (_LOGS[row + 1] - _LOGS[row])


@inlined
def exponential(state: Record) -> float:
    """A number of mean free paths."""
    return -quick_log(uniform(state))


@inlined
def turned(state: Record, direction: Vector, cosine: float) -> Vector:
    """A direction at this angle from the given one, at a random azimuth.

    The axes across it are the x and y axes, carried by the shortest rotation from the nearer end of the z axis.
    """
    u, v, w = direction
    azimuth = _random_bits(state) % np.uint64(AZIMUTHS)
    sine = math.sqrt(max(1 - cosine * cosine, 0.0))
    first, second = sine * _CIRCLE[azimuth, 0], sine * _CIRCLE[azimuth, 1]
    sign = math.copysign(1.0, w)
    across = first * u + second * v
    along = cosine - across / (1 + abs(w))
    return first + along * u, second + along * v, cosine * w - sign * across


@inlined
def spread_cosine(state: Record, mean: float) -> float:
    """A cosine with this mean, from the law of Henyey and Greenstein (1941)."""
    centred = 2 * uniform(state) - 1
    if mean < 1e-4:
        return centred
    return (1 + mean * mean - ((1 - mean * mean) / (1 + mean * centred)) ** 2) / (2 * mean)


@inlined
def recoil_direction(before: Vector, momentum_before: float, after: Vector, momentum_after: float) -> Vector:
    """The direction of the momentum that a particle has lost."""
    u, v, w = (
        before[0] * momentum_before - after[0] * momentum_after,
        before[1] * momentum_before - after[1] * momentum_after,
        before[2] * momentum_before - after[2] * momentum_after,
    )
    scale = 1 / math.sqrt(u * u + v * v + w * w)
    return u * scale, v * scale, w * scale
