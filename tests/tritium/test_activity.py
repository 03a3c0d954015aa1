import math
from dataclasses import replace

import numpy as np
import pytest

from lowcount import tritium
from lowcount.core.errors import BadValueError, MismatchError, MissingValueError, UnusableDataError
from lowcount.stats import Confidence
from lowcount.tritium import classifiers, origins
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.counting import count_candidates
from lowcount.tritium.headers import Timing
from lowcount.tritium.method import Method
from lowcount.tritium.survey import survey_frames

SETUP = tritium.Setup()


def counted(sample, blank, setup=SETUP):
    return count_candidates(*(survey_frames(side, setup.readout).readings for side in (sample, blank)), setup)


def with_images(frame, **changes):
    return replace(frame, images=tuple(replace(image, **changes) for image in frame.images))


@pytest.mark.parametrize(
    ("sample", "blank"),
    [
        ({}, {}),
        ({"widths": 1.5}, {"widths": 1.5}),
        ({}, {"noise_e": 12, "exposure_s": 20_000, "shape": (1, 500, 1600)}),
    ],
)
def test_the_activity_is_recovered(draw, sample, blank):
    frames, truths = zip(*(draw(seed, 3000, **sample) for seed in (1, 2, 3)), strict=True)
    result = tritium.assay(frames, blank=draw(4, **blank)[0])["H-3"]
    cm2_h = 3 * 2 * 400 * 1600 * 0.0015**2 * 2
    realised = sum(events for events, _ in truths) / cm2_h / origins.deposition_per_cm2(SETUP)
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
    result, _ = method.apply(counted([draw(1, 500)[0]], []), Confidence())
    assert not result.detected
    assert math.isnan(result.value)
    assert (result.decision_threshold, result.lower) == (None, 0)
    assert 500 < result.upper < 750


def test_a_higher_background_is_not_taken_for_tritium(draw, method):
    sample, blank = (
        [draw(seed + n, background_per_cm2_h=rate)[0] for n in (0, 1)] for seed, rate in ((1, 400), (3, 200))
    )
    result, _ = method.apply(counted(sample, blank), Confidence())
    assert not result.detected
    assert "times the blank's" in result.flags[0]


def test_an_fe55_line_is_flagged(draw, method):
    result, _ = method.apply(counted([draw(1, source="fe55", source_per_cm2_h=60)[0]], [draw(2)[0]]), Confidence())
    assert "not that of tritium" in result.flags[0]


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


def test_classical_scores_are_uniform_for_tritium_and_low_for_background():
    conditions = Conditions(SETUP, tritium.Response.of(SETUP.sensor))
    classifier = classifiers.builder("Classical")(conditions)
    fresh, _ = conditions.response.clusters(origins.events("ice", SETUP, 4000, seed=5), seed=5)
    quartiles = np.quantile(classifier.score(fresh[fresh.candidates()]), [0.25, 0.5, 0.75])
    assert quartiles == pytest.approx([0.25, 0.5, 0.75], abs=0.04)
    assert np.mean(classifier.score(conditions.background) > 0.25) < 0.1
