from dataclasses import replace

import numpy as np
import pytest

from lowcount.tritium import Frame
from lowcount.tritium.exposure import find_exposure
from lowcount.tritium.headers import Timing
from lowcount.tritium.live_area import live_areas
from lowcount.tritium.setup import Readout
from lowcount.tritium.survey import survey_frames


def area_of(image, timing=None):
    return live_areas(survey_frames([replace(Frame.from_arrays(image), timing=timing)], Readout()).readings)[0]


@pytest.mark.parametrize("idle", [(700, 800), (0, 100), (350, 450)])
def test_overscan_is_found_from_the_events(rng, add_spots, idle):
    xs = rng.choice(np.delete(np.arange(800), slice(*idle)), 400)
    area = area_of(add_spots(rng.normal(0, 4, (400, 800)), xs, rng.uniform(0, 400, 400)))
    assert not area.columns[slice(*idle)].any()
    assert area.columns.sum() > 660


def test_overscan_is_found_from_the_dark_charge(rng):
    image = rng.normal(0, 4, (400, 800))
    image[:340, :700] += 3
    area = area_of(image)
    assert np.flatnonzero(area.columns)[-1] == pytest.approx(694, abs=2)
    assert np.flatnonzero(area.rows)[-1] == pytest.approx(334, abs=2)


def test_the_live_area_is_where_a_new_event_is_counted(rng, add_spots):
    image = add_spots(rng.normal(0, 4, (600, 800)), rng.uniform(0, 800, 700), rng.uniform(0, 600, 700), 5000)
    image[:, 300] += 500
    image[100:150, 500:600] = np.nan
    xs, ys = (grid.ravel() + rng.uniform(6, 12, 1200) for grid in np.mgrid[0:800:20, 0:600:20])
    xs = (xs + 7 * (ys // 20)) % 800
    live_share = area_of(image).pixels / image.size
    area = area_of(add_spots(image, xs, ys, 1000))
    found = area.reading.clusters
    counted = np.sum(area.holds & found.isolated & (found.total_charge < 1200) & (found.total_charge > 800))
    assert live_share < 0.75
    assert counted / 1200 == pytest.approx(live_share, abs=0.035)


@pytest.mark.parametrize(
    ("timing", "first_row_s", "flipped"),
    [
        (Timing(1000, 800), 200, False),
        (Timing(1000, 800), 200, True),
        (Timing(1000, 800), 1000, False),
        (Timing(1000, None), 1000, False),
        (Timing(1000, None), 0, False),
    ],
)
def test_the_events_tell_the_exposure_during_readout(rng, add_spots, timing, first_row_s, flipped):
    by_row = np.linspace(first_row_s, 1000, 500)
    ys = rng.choice(500, 900, p=by_row / by_row.sum())
    image = add_spots(rng.normal(0, 4, (500, 1200)), rng.uniform(0, 1200, 900), ys)
    area = area_of(image[::-1] if flipped else image, timing)
    exposure = find_exposure([area], [], pixel_um=1e4)
    cm2_h, uncertainty = exposure.best(exposure.sample)
    assert cm2_h * 3600 / area.pixels == pytest.approx(by_row[:: -1 if flipped else 1][area.rows].mean(), rel=0.06)
    assert uncertainty < 0.06
