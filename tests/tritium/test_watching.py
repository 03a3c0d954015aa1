"""`--watch` on a folder of frames. The test plays the camera, and acts whenever the watch sleeps."""

import shutil

import pytest
from astropy.io import fits

from lowcount import tritium
from lowcount.core.errors import InputError
from lowcount.stats.goals import Goal
from lowcount.workflows.watching import watch_frames


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, sensor = (
        tmp_path_factory.mktemp("made"),
        {"amplifiers": 2, "rows": 300, "columns": 1000, "exposure_s": 7200},
    )
    tritium.simulate(folder / "sample", activity_mbq_ul=500, frames=3, seed=1, **sensor)
    tritium.simulate(folder / "blank", frames=2, seed=2, **sensor)
    return sorted((folder / "sample").glob("*.f*")), folder / "blank"


def test_a_restart_counts_each_frame_once(made, tmp_path, while_watched):
    (first, second, third), blank = made
    lines, goal = [], Goal(precision_percent=0.1)
    with fits.open(third) as file:
        one_amplifier = file.fileinfo(2)["hdrLoc"]

    def land(source, size=None, name=None):
        return lambda: (tmp_path / (name or source.name)).write_bytes(source.read_bytes()[:size])

    while_watched([land(first, 100_000), land(first), land(second, 100_000), land(third, one_amplifier)])
    before = watch_frames(tmp_path, goal, say=lines.append, blank=blank)
    assert (before.frames, len(before.left_out)) == (1, 2)
    assert "1 of 2 amplifiers" in before.left_out[1]

    for finish in land(second), land(third), land(second, name="twin.fits"):  # while nothing watches
        finish()
    while_watched([])
    after = watch_frames(tmp_path, goal, say=lines.append, blank=blank)
    assert (after.frames, after.counted_s) == (3, pytest.approx(3 * 7200, rel=0.1))
    assert "copy" in after.assay[0].flags[-1]
    assert after.assay[0].value == tritium.assay([first, second, third], blank=blank)[0].value


def test_command(made, cli, tmp_path):
    frames, blank = made
    shutil.copy(frames[0], tmp_path)
    command = "tritium", "assay", tmp_path, "--watch", "--interval", 0.01, "--idle-timeout", 0.05, "--level", 20
    state = cli(*command, "--blank", blank, "--json").json["watch"]
    assert (state["goal_met"], state["against_level"], state["present"]) == (True, {"H-3": "above"}, ["H-3"])
    assert "--blank" in cli(*command).err


def test_a_lossy_twin_is_no_second_frame(made, tmp_path, while_watched):
    frames, blank = made
    with fits.open(frames[0]) as file:
        primary, images = file[0].copy(), [(hdu.data.astype("f4"), hdu.header) for hdu in file[1:]]
    for name, kind in ("a.fits", fits.ImageHDU), ("a.fits.fz", fits.CompImageHDU):  # fpack keeps the original
        fits.HDUList([primary, *(kind(*image) for image in images)]).writeto(tmp_path / name)
    while_watched([])
    assert watch_frames(tmp_path, Goal(precision_percent=0.1), say=len, blank=blank).frames == 1
    with pytest.raises(InputError, match="copy of"):
        tritium.assay(tmp_path, blank=blank)
