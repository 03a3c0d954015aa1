import numpy as np
import pytest
from scipy import ndimage

from lowcount.tritium import Frame
from lowcount.tritium.clustering import find_clusters, with_noise
from lowcount.tritium.electron_peaks import find_electron_peaks
from lowcount.tritium.pedestal import Pedestal
from lowcount.tritium.setup import Readout
from lowcount.tritium.shapes import fit_shapes
from lowcount.tritium.survey import survey_frames

XS, YS = (grid.ravel() + np.random.default_rng(1).random(60) for grid in np.mgrid[20:400:40, 20:200:30])


def reduced(*amplifiers, **readout):
    return survey_frames([Frame.from_arrays(*amplifiers)], Readout(**readout)).readings


@pytest.fixture
def image(rng, add_spots):
    return add_spots(rng.normal(0, 4, (200, 400)), XS, YS)


def test_noise_alone_gives_no_clusters(rng):
    (reading,) = reduced(rng.normal(500, 4, (1000, 2000)))
    assert len(reading.clusters) == 0
    assert reading.pedestal.noise == pytest.approx(4, rel=0.005)
    assert reading.masked_columns == ()


def test_features_are_those_of_a_plain_labelling(image):
    pixels = image.astype(np.float32)
    clusters, _ = find_clusters(pixels, Pedestal.flat(pixels.shape, 4.0))
    labels, _ = ndimage.label(pixels > 16, np.ones((3, 3)))
    for n in range(len(clusters)):
        rows, columns = np.nonzero(labels == labels[clusters.row[n], clusters.column[n]])
        weights = pixels[rows, columns]
        assert clusters.charge[n] == pytest.approx(weights.sum(), rel=1e-5)
        assert clusters.rms_x[n] ** 2 == pytest.approx(np.cov(columns, aweights=weights, ddof=0), rel=1e-4)
        stamp = pixels[clusters.row[n] - 4 :, clusters.column[n] - 4 :][:10, :10]
        np.testing.assert_allclose(clusters.stamps[n], stamp, rtol=1e-3, atol=1e-3)
    assert len(clusters) == len(XS)


@pytest.mark.parametrize("change", ["row offsets", "two halves", "column ramp", "inverted", "nan and inf", "overscan"])
def test_the_pedestal_does_not_change_the_clusters(image, rng, change):
    (clean,), readout = reduced(image), {}
    if change in ("row offsets", "overscan"):
        image = image + rng.normal(3000, 80, (200, 1))
        readout = {"overscan_columns": (390, 400)} if change == "overscan" else {}
    elif change == "two halves":
        image[:, 200:] += 900
    elif change == "column ramp":
        image = image + 40 * np.exp(-np.arange(400) / 60)
    elif change == "inverted":
        image = 60_000 - image
    else:
        image[5, 5], image[6, 200], image[:, 120] = np.nan, np.inf, np.nan
    (reading,) = reduced(image, **readout)
    assert len(reading.clusters) == len(clean.clusters) == len(XS)
    assert reading.clusters.total_charge.mean() == pytest.approx(clean.clusters.total_charge.mean(), rel=0.005)
    assert reading.pedestal.noise == pytest.approx(4, rel=0.04)


@pytest.mark.parametrize(("sigma_x", "sigma_y"), [(0.45, 0.45), (0.8, 0.8), (1.5, 0.8), (1.8, 1.8)])
def test_the_fit_recovers_charge_and_widths(rng, add_spots, sigma_x, sigma_y):
    (reading,) = reduced(add_spots(rng.normal(0, 4, (1000, 2000)), XS, YS, 3000, sigma_x, sigma_y))
    shapes = fit_shapes(reading.clusters, None)
    measured = shapes.charge.mean(), shapes.sigma_x_px.mean(), shapes.sigma_y_px.mean()
    assert measured == pytest.approx((3000, sigma_x, sigma_y), rel=0.01)
    assert shapes.chi_square.mean() == pytest.approx(95, rel=0.15)


def test_hot_dead_and_flickering_columns_are_masked(image):
    image[:, 77] += 300
    image[:, 157] -= 300
    image[::10, 237] += 200
    (reading,) = reduced(image, active_columns=(5, 400))
    assert reading.masked_columns == (77, 157, 237)
    assert len(reading.clusters) == len(XS)


def test_a_hot_pixel_is_no_event(rng):
    images = rng.normal(0, 4, (3, 100, 100))
    images[:, 50, 60] += 400
    images[0, 20, 20] += 400
    readings = survey_frames([Frame.from_arrays(image) for image in images], Readout()).readings
    assert [reading.clusters.row.tolist() for reading in readings] == [[20], [], []]


def test_streaks_tracks_and_neighbours_are_no_candidates(rng, add_spots):
    image = add_spots(rng.normal(0, 4, (100, 200)), [20, 100, 106, 150], [20, 20, 20, 2], 1500)
    image[60, 30:38] += 100
    image[np.arange(40, 90), np.arange(100, 150)] += 50
    clusters = reduced(image)[0].clusters
    assert clusters.row[clusters.streak].tolist() == [60]
    assert clusters.column[clusters.candidates()].tolist() == [20]


def test_dead_and_smeared_amplifiers(image, rng, add_spots):
    smeared = add_spots(rng.normal(0, 4, (200, 400)), XS, YS, sigma_x=1.2)
    readings = reduced(image, smeared, rng.normal(0, 9, (200, 400)), np.full((200, 400), 7))
    assert [reading.smeared for reading in readings] == [False, True, False, False]
    assert [bool(reading.problem) for reading in readings] == [False, False, True, True]


@pytest.mark.parametrize(("dark_e", "noise_e"), [(0.002, 0.08), (0.02, 0.16), (0.5, 0.16), (4, 0.2)])
def test_single_electron_peaks(rng, dark_e, noise_e):
    electrons = rng.poisson(dark_e, (300, 700)) + rng.normal(0, noise_e, (300, 700))
    peaks = find_electron_peaks(np.round(230 * electrons + rng.normal(0, 500, (300, 1))).astype(np.float32))
    assert peaks.gain_adu_per_e == pytest.approx(230, rel=0.015)
    assert peaks.read_noise_adu == pytest.approx(230 * noise_e, rel=0.06)


@pytest.mark.parametrize("step", [1, 16, 0.37])
@pytest.mark.parametrize("noise", [0.4, 3, 40])
def test_converter_steps_are_not_electrons(rng, step, noise):
    assert find_electron_peaks((step * np.round(rng.normal(100, noise, (200, 400)))).astype(np.float32)) is None


def test_added_noise_matches_a_noisier_amplifier(rng, add_spots):
    xs, ys = (grid.ravel() + rng.random(1200) for grid in np.mgrid[10:2400:60, 10:1200:40])
    charge = add_spots(np.zeros((1200, 2400)), xs, ys, rng.uniform(100, 600, 1200))
    quiet, noisy = (reduced(charge + rng.normal(0, noise, charge.shape))[0].clusters for noise in (3, 12))
    raised = with_noise(quiet, float(noisy.noise[0]), rng)
    assert len(noisy) < 0.8 * len(quiet)
    assert len(raised) == pytest.approx(len(noisy), rel=0.04)
    assert raised.rms_y.mean() == pytest.approx(noisy.rms_y.mean(), rel=0.06)
