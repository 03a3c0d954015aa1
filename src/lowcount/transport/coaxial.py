"""A germanium set-up as the engine's volumes, and where in its sample decays happen."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.nuclear.materials import Material
from lowcount.transport.engine.geometry import Volume
from lowcount.transport.engine.media import Detail
from lowcount.transport.setups import Detector, Sample, Shield, check_fit

GERMANIUM = Material.of("Ge")
DETAIL = Detail(electron_cut_kev=10.0, least_knock_on_kev=50.0, least_photon_kev=10.0, deflection=0.25)
_POINT_MM = 1e-6
"""A point source lies this far in front of the surface that it rests on."""


def coaxial_volumes(detector: Detector, sample: Sample, shield: Shield | None) -> tuple[Volume, ...]:
    """The volumes of a set-up, which is first checked for overlaps."""
    check_fit(detector, sample, shield)
    return (*_shield(shield), *_sample(sample, detector), *_detector(detector))


def _shield(shield: Shield | None) -> Iterator[Volume]:
    if shield is None:
        return
    liner_mm = shield.liner.thickness_mm if shield.liner else 0.0
    liner = shield.liner.substance if shield.liner else None
    for material, beyond_mm in ((shield.substance, liner_mm + shield.thickness_mm), (liner, liner_mm), (None, 0.0)):
        z0_mm, z1_mm = shield.lid_z_mm - beyond_mm, shield.lid_z_mm + shield.inner_height_mm + beyond_mm
        yield Volume(material, shield.inner_diameter_mm / 2 + beyond_mm, z0_mm, z1_mm)


def _sample(sample: Sample, detector: Detector) -> Iterator[Volume]:
    z0_mm, z1_mm = sample.z_range_mm(detector)
    wall_mm, wall = sample.wall_mm, sample.container.substance if sample.container else None
    if sample.diameter_mm is None:
        yield Volume(None, detector.outer_radius_mm, z0_mm - 2 * _POINT_MM, z1_mm)
        yield Volume(wall, detector.outer_radius_mm, z1_mm, z1_mm + wall_mm)
        return
    yield Volume(wall, sample.diameter_mm / 2 + wall_mm, z0_mm - wall_mm, z1_mm + wall_mm)
    yield Volume(sample.substance, sample.diameter_mm / 2, z0_mm, z1_mm)
    if sample.well:
        top_mm = z1_mm - sample.well.depth_mm
        yield Volume(wall, sample.well.diameter_mm / 2 + wall_mm, top_mm, z1_mm + wall_mm)
        yield Volume(None, sample.well.diameter_mm / 2, top_mm + wall_mm, z1_mm + wall_mm)


def _detector(detector: Detector) -> Iterator[Volume]:
    radius_mm, length_mm, dead = detector.diameter_mm / 2, detector.length_mm, detector.dead_layer_mm
    front_mm, outer_mm = detector.front_z_mm, detector.outer_radius_mm
    if cap := detector.end_cap:
        yield Volume(cap.substance, outer_mm, front_mm, detector.back_z_mm, outer_mm - cap.thickness_mm)
    if window := detector.window:
        bore_mm = outer_mm - (cap.thickness_mm if cap else 0.0)
        yield Volume(window.substance, bore_mm, front_mm, front_mm + window.thickness_mm)
    if detector.holder:
        yield Volume(detector.holder.substance, detector.holder_radius_mm, 0.0, length_mm, radius_mm)
    yield Volume(GERMANIUM, radius_mm, 0.0, length_mm)
    yield Volume(GERMANIUM, radius_mm - dead.side, dead.front, length_mm - dead.back, gain=(1.0, 1.0))
    if core := detector.core:
        tip_mm = length_mm - core.depth_mm
        yield Volume(GERMANIUM, core.diameter_mm / 2 + dead.core, max(tip_mm - dead.core, 0.0), length_mm)
        yield Volume(None, core.diameter_mm / 2, tip_mm, length_mm)


def emission_points(detector: Detector, sample: Sample, n: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The radius and z in mm of `n` points spread evenly through the sample."""
    z0_mm, z1_mm = sample.z_range_mm(detector)
    if sample.diameter_mm is None:
        return np.zeros(n), np.full(n, z0_mm - _POINT_MM)
    # The fill is a disc, and in a Marinelli beaker also a tube below it. Areas are in units of pi mm2.
    disc_area = (sample.diameter_mm / 2) ** 2
    tube_mm = sample.well.depth_mm if sample.well else 0.0
    tube_area = disc_area - (sample.well.diameter_mm / 2 + sample.wall_mm) ** 2 if sample.well else disc_area
    disc_volume = disc_area * (z1_mm - tube_mm - z0_mm)
    volume = random.random(n) * (disc_volume + tube_area * tube_mm)
    in_tube = volume > disc_volume
    z_mm = z1_mm - tube_mm + (volume - disc_volume) / np.where(in_tube, tube_area, disc_area)
    return np.sqrt(disc_area - random.random(n) * np.where(in_tube, tube_area, disc_area)), z_mm
