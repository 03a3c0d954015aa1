import numpy as np
import pytest

from lowcount.core.errors import SetupError
from lowcount.transport import Detector, Sample, Shield, photon_pulses
from lowcount.transport.setups import check_fit

CRYSTAL = {"diameter_mm": 60, "length_mm": 60}
CAP = {"material": "Al", "diameter_mm": 76, "thickness_mm": 1.5}
BEAKER = {"shape": "Marinelli", "diameter_mm": 112, "height_mm": 85, "material": "water"}
CAVE = {"material": "Pb", "inner_diameter_mm": 280, "inner_height_mm": 400, "thickness_mm": 100}


@pytest.mark.parametrize(
    ("model", "table", "message"),
    [
        (Detector, {"diameter_mm": 60}, "length_mm: is missing"),
        (Detector, {**CRYSTAL, "dead_layer_mm": 30}, "dead_layer_mm leaves no active"),
        (Detector, {**CRYSTAL, "dead_layer_mm": -1}, "dead_layer_mm"),
        (Detector, {**CRYSTAL, "core": {"diameter_mm": 60, "depth_mm": 9}}, "core.diameter_mm"),
        (Detector, {**CRYSTAL, "core": {"diameter_mm": 9, "depth_mm": 61}}, "core.depth_mm"),
        (Detector, {**CRYSTAL, "end_cap": {**CAP, "diameter_mm": 62}}, "end_cap.diameter_mm"),
        (Detector, {**CRYSTAL, "end_cap": {**CAP, "length_mm": 50}}, "end_cap.length_mm"),
        (Detector, {**CRYSTAL, "end_cap": {**CAP, "material": "Alu"}}, "end_cap: 'Alu' is not a known material"),
        (Detector, {"relative_efficiency_percent": 0.33}, "33 for 33 %"),
        (Sample, BEAKER, "needs well"),
        (Sample, {**BEAKER, "well": {"diameter_mm": 112, "depth_mm": 60}}, "well.diameter_mm"),
        (Sample, {**BEAKER, "well": {"diameter_mm": 80, "depth_mm": 90}}, "well.depth_mm"),
        (Sample, {"shape": "point", "height_mm": 3}, "has no height_mm"),
    ],
)
def test_impossible_parts_are_refused_by_name(model, table, message):
    with pytest.raises(SetupError, match=message):
        model.from_table(table)


@pytest.mark.parametrize(
    ("well_mm", "shield", "message"),
    [
        (70, {}, "sample.well.diameter_mm"),
        (80, {"inner_diameter_mm": 100}, "shield.inner_diameter_mm is less than the sample"),
        (80, {"headroom_mm": 10}, "lid"),
        (80, {"headroom_mm": 390}, "floor"),
    ],
)
def test_overlaps_are_refused_by_name(well_mm, shield, message):
    sample = Sample(**BEAKER, well={"diameter_mm": well_mm, "depth_mm": 60})
    with pytest.raises(SetupError, match=message):
        check_fit(Detector(**CRYSTAL, end_cap=CAP), sample, Shield(**CAVE | shield))


@pytest.mark.parametrize("percent", [4, 33, 120])
def test_a_typical_detector_has_its_relative_efficiency(percent):
    detector, n, cone = Detector(relative_efficiency_percent=percent), 200_000, (0.97, 1.0)
    batches = photon_pulses(detector, Sample(shape="point", distance_mm=250), [1332.5], n, cosines=cone)
    peak = sum(np.sum(batch.edep_kev > 1332.4) for batch in batches) / n * (cone[1] - cone[0]) / 2
    assert peak / 1.2e-3 == pytest.approx(percent / 100, rel=0.1)
