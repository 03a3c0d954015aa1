import math
import re
from dataclasses import replace

import numpy as np
import pytest

from lowcount import tritium
from lowcount.core.errors import BadValueError, MismatchError, MissingValueError, UnusableDataError
from lowcount.stats import Confidence
from lowcount.tritium import classifiers, origins
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.headers import Timing
from lowcount.tritium.method import Method
from lowcount.tritium.survey import survey_frames

SETUP = tritium.Setup()
RESPONSE = tritium.Response.of(SETUP.sensor)
CM2_H = 2 * 400 * 1600 * 0.0015**2 * 2


def counted(sample, blank, setup=SETUP):
    return count_candidates(*(survey_frames(side, setup.readout).readings for side in (sample, blank)), setup)


def applied(method, sample, blank):
    return method.apply(method.observe(counted(sample, blank)), Confidence())[0]


def with_images(frame, **changes):
    return replace(frame, images=tuple(replace(image, **changes) for image in frame.images))


@pytest.mark.parametrize(
    ("sample", "blank"),
    [
        ({"widths": 1.5}, {"widths": 1.5}),
        ({}, {"noise_e": 12, "exposure_s": 20_000, "shape": (1, 500, 1600)}),
    ],
)
def test_the_activity_is_recovered(draw, sample, blank):
    frames, truths = zip(*(draw(seed, 3000, **sample) for seed in (1, 2, 3)), strict=True)
    result = tritium.assay(frames, blank=draw(4, **blank)[0])["H-3"]
    realised = sum(events for events, _ in truths) / (3 * CM2_H) / origins.deposition_per_cm2(SETUP)
    assert result.detected
    assert result.value == pytest.approx(realised, rel=0.04)
    assert {"counting", "deposition factor", "sensor model", "cluster width"} <= set(result.budget)
    assert any("measured width" in flag for flag in result.flags) == ("widths" in sample)


@pytest.mark.parametrize("noises", [(3.5, 14), (14, 3.5)])
def test_a_blank_of_other_noise_exposure_and_amplifiers_cancels_the_background(draw, noises):
    sample = [draw(seed, noise_e=noises[0], background_per_cm2_h=400)[0] for seed in (5, 6, 7)]
    other = {"noise_e": noises[1], "background_per_cm2_h": 400, "exposure_s": 3000, "shape": (3, 500, 1600)}
    answer = tritium.assay(sample, blank=[draw(seed, **other)[0] for seed in (8, 9, 10)])
    assert answer.measurement.sample_counts > 300
    assert abs(answer[0].value) < 3 * answer[0].counting_uncertainty
    assert answer[0].flags == ()


@pytest.fixture(scope="module")
def method(draw):
    return Method.build(counted([draw(1, 500)[0]], [draw(2)[0]]), SETUP, None, classifiers.builder(None))


def test_without_a_blank_there_is_only_an_upper_limit(draw, method):
    result = applied(method, [draw(1, 500)[0]], [])
    assert not result.detected
    assert math.isnan(result.value)
    assert (result.decision_threshold, result.lower) == (None, 0)
    assert 500 < result.upper < 750


def test_a_higher_background_is_not_taken_for_tritium(draw, method):
    sample, blank = (
        [draw(seed + n, background_per_cm2_h=rate)[0] for n in (0, 1)] for seed, rate in ((1, 400), (3, 200))
    )
    result = applied(method, sample, blank)
    assert abs(result.value) < 3 * result.counting_uncertainty
    assert "times the blank's" in result.flags[0]


@pytest.mark.parametrize("per_cm2_h", [5, 200])
def test_an_fe55_line_is_not_reported_as_tritium(draw, method, per_cm2_h):
    result = applied(method, [draw(1, source="fe55", source_per_cm2_h=per_cm2_h)[0]], [draw(2)[0]])
    assert not result.detected
    assert math.isnan(result.value)
    assert re.search(r"a line at (5\.[89]|6\.0) keV", result.flags[0])


def test_a_weak_line_is_taken_off_the_tritium(draw, method):
    (frame, (events, _)), line = draw(1, 3000), draw(3, source="fe55", source_per_cm2_h=90)[0]
    result = applied(method, [frame, line], [draw(2)[0]])
    assert "was taken off" in result.flags[0]
    assert result.value == pytest.approx(events / (2 * CM2_H) / origins.deposition_per_cm2(SETUP), rel=0.08)


def test_tritium_at_half_its_gain_is_not_reported(draw, method):
    result = applied(method, [with_images(draw(1, 1000, noise_e=7)[0], gains_adu_per_e=(8,))], [draw(2)[0]])
    assert not result.detected
    assert "not reported as tritium" in result.flags[0]


def test_an_excess_in_one_amplifier_is_not_reported(draw, method):
    frame = draw(1, 1000)[0]
    result = applied(method, [replace(frame, images=(frame.images[0], draw(3)[0].images[1]))], [draw(2)[0]])
    assert not result.detected
    assert "mostly in HDU 1" in result.flags[0]


def test_frames_without_events_give_a_limit(draw, method):
    empty = {"background_per_cm2_h": 0, "muons_per_cm2_h": 0}
    result = applied(method, [draw(1, **empty)[0]], [draw(2, **empty)[0]])
    assert (result.value, result.detected) == (0, False)
    assert 3 < result.detection_limit * CM2_H * origins.deposition_per_cm2(SETUP) < 15


def test_the_linear_range_ends_where_tritium_covers_half_of_the_sensor(draw, method):
    def assayed(activity):
        seen = method.observe(counted([draw(1, activity, muons_per_cm2_h=0)[0]], [draw(2)[0]]))
        return method.apply(seen, Confidence())

    end = assayed(100)[1].linear_range_end_mbq_ul
    result, measurement = assayed(1.1 * end)
    assert measurement.pile_up_loss == pytest.approx(1 - 0.5**1.1, abs=0.04)
    assert result.value == pytest.approx(1.1 * end, rel=0.06)
    assert "The linear range ends" in result.flags[0]


def test_each_amplifier_has_its_own_width_in_x(draw):
    smeared = replace(RESPONSE, widths=RESPONSE.widths.scaled(1.1, 1))
    (sharp, (first, _)), (wide, (second, _)) = draw(1, 3000), draw(2, 3000, response=smeared)
    frames = [
        replace(sharp, images=(sharp.images[0], wide.images[1])),
        replace(sharp, images=(sharp.images[1], wide.images[0])),
    ]
    frames = [replace(f, images=tuple(replace(i, hdu=hdu) for hdu, i in enumerate(f.images, 1))) for f in frames]
    count = counted(frames, [draw(3)[0]])
    method = Method.build(count, SETUP, None, classifiers.builder(None))
    laws = method.selection.tuning.widths
    assert [laws[hdu].at(6.0)[0] / laws[hdu].at(6.0)[1] for hdu in (1, 2)] == pytest.approx([1, 1.1], abs=0.01)
    result, _ = method.apply(method.observe(count), Confidence())
    assert result.value == pytest.approx((first + second) / (2 * CM2_H) / origins.deposition_per_cm2(SETUP), rel=0.03)


def test_a_noisy_amplifier_is_left_out(draw):
    frame = draw(1, 500)[0]
    frame = replace(frame, images=(frame.images[0], draw(2, 500, noise_e=9)[0].images[1]))
    count = counted([frame], [])
    assert [reading.problem for reading in count.readings] == [None, "noisy"]
    assert count.noise_e == pytest.approx(3.5, rel=0.03)


def test_the_stated_exposure_does_not_replace_a_blanks_own(draw):
    sample, blank = replace(draw(1)[0], timing=None), replace(draw(2)[0], timing=Timing(500))
    exposure = counted([sample], [blank], tritium.Setup(readout={"exposure_s": 100})).exposure
    assert exposure.blank[0] / exposure.sample[0] == pytest.approx(5, rel=0.03)


def test_frames_that_cannot_give_a_right_number_are_refused(draw):
    frame, other = draw(1, 500)[0], draw(2)[0]
    cases = [
        ([frame], [other, frame], MismatchError, "same frame as the sample"),
        ([frame, frame], [other], BadValueError, "copy of"),
        ([with_images(frame, gains_adu_per_e=())], [other], MissingValueError, "no usable gain"),
        ([with_images(frame, gains_adu_per_e=(0.25, 4))], [other], MissingValueError, "no usable gain"),
        ([with_images(frame, gains_adu_per_e=(0.01,))], [other], BadValueError, "would make the noise"),
        ([replace(frame, timing=None)], [other], MissingValueError, "no exposure time"),
        ([with_images(frame, binned=True)], [other], UnusableDataError, "binned"),
        ([with_images(frame, saturation_adu=1400)], [other], UnusableDataError, "saturate"),
        ([with_images(frame, pixels=np.zeros((400, 1650), np.float32))], [other], UnusableDataError, "dead"),
    ]
    for sample, blank, error, cause in cases:
        with pytest.raises(error, match=cause):
            tritium.assay(sample, blank=blank)
