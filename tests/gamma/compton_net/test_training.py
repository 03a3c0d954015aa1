from dataclasses import replace

import numpy as np
import pytest

from lowcount import gamma
from lowcount.core.errors import InputError, MismatchError
from lowcount.gamma.compton_net.method import SHIPPED, loaded, network_for
from lowcount.gamma.compton_net.paper import PaperNetwork
from lowcount.gamma.detectors import Detector
from lowcount.gamma.transfer import templates_for
from lowcount.stats import Estimate

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def long_counts(lab):
    return [lab.count({name: 3000}, 300, source=f"{name}.spe") for name in ("Cs-137", "Co-60")]


@pytest.fixture(scope="module")
def paper(lab, long_counts):
    options = {"responses": long_counts, "pairs": long_counts[:1], "samples": 1000, "passes": 0.4, "workers": 1}
    return gamma.train(lab.calibration, preset="paper", **options).model


def test_the_papers_layers_are_those_of_section_2_4():
    from lowcount.gamma.compton_net.training.convolving import ConvolvingNetwork

    network, inputs = ConvolvingNetwork().eval(), torch.rand(2, 4224)
    first, first_bias, second, second_bias, dense, dense_bias, last, last_bias = network.parameters()
    assert [tuple(part.squeeze(2).shape) for part in (first, second)] == [(32, 1, 64), (64, 32, 16)]
    F = torch.nn.functional
    hidden = F.max_pool1d(F.relu(F.conv1d((inputs / network.units)[:, None], first[:, :, 0], first_bias)), 4)
    hidden = F.max_pool1d(F.relu(F.conv1d(hidden, second[:, :, 0], second_bias)), 2)
    answer = F.linear(F.relu(F.linear(hidden.flatten(1), dense, dense_bias)), last, last_bias)[:, 0]
    assert len(dense) == 128 and torch.allclose(network(inputs), 300 * answer, rtol=1e-3)


def test_the_weights_are_those_of_generalised_least_squares():
    from lowcount.gamma.compton_net.training.weighing import _weights

    random = np.random.default_rng(0)
    precision, faults, signal = random.random((1, 30)), random.normal(size=(1, 6, 30)), random.random((1, 30))
    exact = np.linalg.solve(np.diag(1 / precision[0]) + faults[0].T @ faults[0], signal[0])
    assert _weights(*map(torch.tensor, (precision, faults, signal)))[0].numpy() == pytest.approx(exact)


def test_pairs_hold_the_long_counts_area_over_the_acceleration(lab, long_counts):
    from lowcount.gamma.compton_net.training.pairs import LongCount, paper_pair

    long, random = LongCount.of(Detector.of(lab.calibration), long_counts[0]), np.random.default_rng(0)
    pairs = [paper_pair([long], (0, 2048), random) for _ in range(100)]
    in_peak = np.array([pair.counts[1314:1333].sum() for pair in pairs])
    areas = np.array([pair.area for pair in pairs])
    assert areas.min() < 100 and 3 <= long.fitted.areas.max() / areas.max() < 10
    assert in_peak.sum() == pytest.approx(areas.sum(), rel=0.02)


@pytest.mark.parametrize(
    ("sample", "asked", "live_s", "reason"),
    [
        ({"Mn-54": 3000}, "Mn-54", 3, "knows only Cs-137, Co-60"),
        ({"Cs-137": 3000, "Ba-133": 3000}, "Cs-137", 3, "keV lies in its Compton region"),
        ({"Cs-137": 3000, "Co-60": 3000}, "Cs-137", 3, "line of higher energy, at 133"),
        ({"Cs-137": 3000}, "Cs-137", 300, "outside 50 to 5000"),
        ({"Cs-137": 200}, "Cs-137", 8, "the background adds"),
        ({"Mn-54": 3000}, None, 3, "knows only"),
    ],
)
def test_the_papers_conditions_are_checked(lab, paper, sample, asked, live_s, reason):
    with pytest.raises(MismatchError, match=reason):
        lab.assay(lab.count(sample, live_s), model=paper, nuclides=asked)


def test_a_background_is_noticed_without_a_blank(lab, paper):
    spectrum = lab.count({"Cs-137": 3000}, 1, extra=3 * np.exp(-np.arange(4096) / 900), room=False)
    with pytest.raises(MismatchError, match="the background adds"):
        lab.assay(spectrum, model=paper, nuclides="Cs-137", background=False)


def test_the_papers_network_gives_a_result_only_if_the_peaks_bear_it_out(lab, paper, monkeypatch):
    spectrum = lab.count({"Co-60": 3000, "Am-241": 500}, 3)
    by_peaks = lab.assay(spectrum, method="peak")["Co-60"]
    line = next(line for line in by_peaks.lines if abs(line.energy_kev - 1173) < 1)
    real = PaperNetwork.estimate

    def finding(area):
        monkeypatch.setattr(PaperNetwork, "estimate", lambda *given: replace(real(*given), value=area))

    finding(line.net_counts)
    answer = lab.assay(spectrum, model=paper)
    assert answer["Co-60"].value == pytest.approx(line.value, rel=0.01)
    assert "by its peaks alone" in " ".join(answer["Am-241"].flags)
    finding(2 * line.net_counts)
    with pytest.raises(MismatchError, match="times what the peaks hold"):
        lab.assay(spectrum, model=paper)


def test_a_stored_network_can_be_trained_further(paper):
    from lowcount import learn
    from lowcount.gamma.compton_net.training.convolving import ConvolvingNetwork

    inputs = np.random.default_rng(0).poisson(2, (2, 4224))
    network = learn.with_weights(ConvolvingNetwork(), paper.graph).eval()
    assert learn.predict(network, inputs)[0] == pytest.approx(paper.run(inputs)[0], rel=1e-3)
    assert isinstance(loaded(paper).estimate(inputs[0, :4096], np.arange(4097) / 2, 662.0), Estimate)


def test_the_default_network_is_fine_tuned_on_a_labs_own_spectra(cli, lab, long_counts, tmp_path):
    gamma.write(long_counts[0], tmp_path / "standard A.spe")
    given = ["--response", tmp_path / "standard A.spe", "--pairs", tmp_path / "standard A.spe", "--from", SHIPPED]
    outputs = ["-o", tmp_path / "own.model", "--report", tmp_path / "own.html", "--json"]
    found = cli(
        "gamma",
        "train",
        "--calibration",
        lab.folder / "lab.cal",
        *given,
        "--samples",
        10_000,
        "--passes",
        0.04,
        *outputs,
    ).json
    assert found["model"]["settings"]["training"]["error_over_peaks"] < 0.97
    assert "learning curve" in (tmp_path / "own.html").read_text(encoding="utf-8")

    spectrum = gamma.Spectrum(lab.mean_counts({"Cs-137": 3000}, 5), 5.0)
    own, shipped = (lab.assay(spectrum, model=model)["Cs-137"] for model in (tmp_path / "own.model", SHIPPED))
    assert own.value == pytest.approx(3000, rel=0.015) and own.time_saved > 1.2 * shipped.time_saved
    elsewhere = templates_for(lab.calibration, None)
    elsewhere = replace(elsewhere, response=elsewhere.response.scaled(np.full(27, -0.1)))
    assert not network_for(tmp_path / "own.model", lab.calibration, elsewhere).measured


def test_what_cannot_be_trained_is_refused(lab, long_counts):
    mixture, short = lab.count({"Cs-137": 3000, "Co-60": 3000}, 300), lab.count({"Cs-137": 3000}, 3)
    refusals = {
        "Did you mean 'paper'": {"preset": "papre"},
        "cannot be trained": {"samples": 0},
        "no spectrum of one nuclide": {"responses": [mixture]},
        "peak of Cs-137 holds": {"responses": [short]},
        "second response": {"responses": long_counts[:1] * 2},
        "longer counts": {"pairs": [short]},
        "not of the preset": {"preset": "paper", "start_from": SHIPPED},
        "would replace an input": {"output": SHIPPED, "start_from": SHIPPED},
    }
    for message, options in refusals.items():
        with pytest.raises(InputError, match=message):
            gamma.train(lab.calibration, **options)
    with pytest.raises(InputError, match="not the demo detector's"):
        gamma.train(pairs=long_counts)
