"""`--watch` on a spectrum file. The test plays the analyser, and acts whenever the watch sleeps."""

import numpy as np
import pytest

from lowcount import gamma
from lowcount.core.errors import InputError
from lowcount.stats.goals import Goal
from lowcount.workflows.watching import watch_spectrum


def growing(lab, bq, times_s):
    steps = np.outer(np.diff(times_s, prepend=0), lab.mean_counts(bq, 1.0))
    totals = np.random.default_rng(0).poisson(steps).cumsum(axis=0)
    return [gamma.Spectrum(counts, live_s, live_s) for counts, live_s in zip(totals, times_s, strict=True)]


def writes(path, spectra):
    return [lambda spectrum=spectrum: gamma.write(spectrum, path) for spectrum in spectra]


def tka(spectrum):
    return "\n".join(f"{number:.0f}" for number in (spectrum.live_s, spectrum.real_s, *spectrum.counts[2:])) + "\n"


def watch(lab, path, goal=None, **options):
    lines = []
    return watch_spectrum(path, goal, say=lines.append, calibration=lab.calibration, **options), lines


def test_a_clean_drum_is_cleared_early(lab, tmp_path, while_watched):
    path, spectra = tmp_path / "drum.n42", growing(lab, {"Co-60": 0.5, "Cs-137": 0.5}, 8 * 1.5 ** np.arange(12))
    while_watched(writes(path, spectra))
    look, lines = watch(lab, path, waste="iaea", mass=0.1, nuclides="Co-60,Cs-137")
    assert (look.goal_met, look.assay.waste[0].verdict) == (True, "clear")
    assert spectra[0].live_s < look.counted_s < spectra[-2].live_s
    assert look.assay.waste[0].sum_of_fractions <= look.assay.waste[0].upper <= 1
    assert ("undecided" in lines[2], "can stop" in lines[-1]) == (True, True)


def test_repeated_looks_need_more_than_one_look_does(lab, tmp_path, while_watched):
    spectrum = gamma.Spectrum(np.rint(lab.mean_counts({"Cs-137": 9000}, 100)), 100)
    gamma.write(spectrum, tmp_path / "a.spe")
    options = {"waste": "iaea", "mass": 100, "mass_uncertainty_percent": 5, "nuclides": "Cs-137"}
    while_watched([lambda: None])
    look, _ = watch(lab, tmp_path / "a.spe", **options)
    assert (lab.assay(spectrum, **options).waste[0].verdict, look.assay.waste[0].verdict) == ("clear", "undecided")
    assert (look.can_stop, look.goal_met) == (True, False)  # the mass is known no better by counting on


def test_the_time_still_needed(lab, tmp_path, while_watched):
    path, spectra = tmp_path / "a.spe", growing(lab, {"Cs-137": 50}, np.arange(200, 5000, 100))
    gamma.write(spectra[0], path)
    while_watched([])
    early, _ = watch(lab, path, Goal(precision_percent=3), nuclides="Cs-137", method="peak")
    while_watched(writes(path, spectra[1:]))
    last, _ = watch(lab, path, Goal(precision_percent=3), nuclides="Cs-137", method="peak")
    assert (early.can_stop, last.goal_met) == (False, True)
    assert early.counted_s + early.remaining_s == pytest.approx(last.counted_s, rel=0.2)


def test_half_written_files_are_waited_for(lab, tmp_path, while_watched):
    path, (first, second) = tmp_path / "a.tka", growing(lab, {"Cs-137": 50}, [50, 100])
    half = "".join(tka(first).splitlines(keepends=True)[:2048])
    texts = ["", half, half, tka(first), tka(second)[:3000], tka(second)]
    while_watched([lambda text=text: path.write_text(text) for text in texts])
    look, lines = watch(lab, path, Goal(precision_percent=0.1))
    assert [line.split(":")[0] for line in lines if "Cs-137" in line] == ["50 s", "100 s"]
    assert any("2048 of 4096 channels" in line for line in lines)
    assert look.assay["Cs-137"].value == lab.assay(path)["Cs-137"].value


def test_a_new_time_on_old_counts_does_not_clear(lab, tmp_path, while_watched):
    path, (first, second) = tmp_path / "a.spe", growing(lab, {"Cs-137": 150}, [5, 100])
    gamma.write(gamma.Spectrum(first.counts, 100), path)
    while_watched(writes(path, [second] * 3))
    look, lines = watch(lab, path, waste="iaea", mass=1, nuclides="Cs-137")
    assert (look.assay.waste[0].verdict, len(lines)) == ("not clear", 2)


def test_a_level(lab, tmp_path, while_watched):
    path = tmp_path / "a.spe"
    while_watched(writes(path, growing(lab, {"Cs-137": 20}, 10 * 2 ** np.arange(9))))
    look, _ = watch(lab, path, Goal(level=10), nuclides="Cs-137,Co-60")
    assert look.against_level == {"Cs-137": "above", "Co-60": "below"}


def test_refusals(lab, tmp_path):
    for path, goal, options, message in (
        (tmp_path, None, {}, "this is a folder"),
        (tmp_path / "no" / "a.spe", None, {}, "does not exist"),
        (tmp_path / "a.spe", None, {"live_s": 60}, "no fixed time"),
        (tmp_path / "a.spe", Goal(level=1), {}, "--nuclides"),
    ):
        with pytest.raises(InputError, match=message):
            watch(lab, path, goal, **options)


def test_command(lab, cli, tmp_path):
    path, calibration = tmp_path / "a.n42", lab.folder / "lab.cal"
    command = (
        "gamma",
        "assay",
        path,
        "--calibration",
        calibration,
        "--watch",
        "--interval",
        0.01,
        "--idle-timeout",
        0.05,
    )
    assert cli(*command).status == 2
    gamma.write(lab.count({"Cs-137": 5}, 600), path)
    finished = cli(*command, "--json", "--csv", tmp_path / "a.csv")
    assert "more for a counting uncertainty of 5 %" in finished.err
    assert (finished.json["watch"]["can_stop"], finished.json["results"][0]["nuclide"]) == (False, "Cs-137")
    assert set(finished.json["provenance"]["inputs"]) == {str(path), str(calibration)}
    assert "Cs-137" in (tmp_path / "a.csv").read_text()
