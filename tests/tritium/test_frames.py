import gzip

import numpy as np
import pytest
from astropy.io import fits

from lowcount.core.errors import BadValueError, TooLargeError, UnreadableFileError
from lowcount.tritium import fits_layout, frames, read_frame
from lowcount.tritium.headers import Keywords, Timing


def keywords(**cards):
    header = fits.Header()
    header.update({key.replace("__", "-"): value for key, value in cards.items()})
    return Keywords(header)


@pytest.fixture
def pixels(rng):
    return rng.integers(100, 200, (20, 30))


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", ">i4", "u4", "f4", ">f8"])
@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
def test_every_number_type_reads_the_same(write_fits, pixels, dtype, kind):
    image = read_frame(write_fits("a.fits", pixels.astype(dtype), kind=kind)).images[0]
    assert image.hdu == 1
    np.testing.assert_allclose(image.pixels, pixels, atol=2 if "f" in dtype and kind is fits.CompImageHDU else 0)


def test_images_in_and_beside_the_primary_but_no_tables_or_masks(tmp_path, pixels):
    table = fits.BinTableHDU.from_columns([fits.Column("a", "E", array=[1.0])])
    hdus = [fits.PrimaryHDU(pixels), table, fits.ImageHDU(pixels), fits.ImageHDU(pixels, name="MASK")]
    fits.HDUList(hdus).writeto(tmp_path / "a.fits")
    assert [image.hdu for image in read_frame(tmp_path / "a.fits").images] == [0, 2]
    with pytest.raises(BadValueError, match=r"HDU 1 is not an image.*\[0, 2\]"):
        read_frame(tmp_path / "a.fits", hdus=[1])


@pytest.mark.parametrize("layout", ["in rows", "in rows, no NCOL", "first axis", "last axis", "averaged"])
def test_skipper_samples_are_averaged_once(write_fits, rng, layout):
    charge = 500.0 * (rng.random((40, 32)) < 0.05)
    raw = charge[..., None] + rng.normal(0, 4, (40, 32, 4))
    data = {"first axis": np.moveaxis(raw, 2, 0), "last axis": raw, "averaged": raw.mean(axis=2)}
    columns = {} if "no NCOL" in layout else {"NCOL": "32"}
    path = write_fits("a.fits", data.get(layout, raw.reshape(40, -1)), NSAMP="4", **columns)
    np.testing.assert_allclose(read_frame(path).images[0].pixels, raw.mean(axis=2), atol=1e-3)


@pytest.mark.filterwarnings("ignore:Keyword name")
@pytest.mark.parametrize(
    ("cards", "timing"),
    [
        ({"EXPTIME": 219}, Timing(219, 0)),
        ({"EXPOSURE": " 219.0"}, Timing(219, 0)),
        ({"EXPTIME": (219000, "[ms]")}, Timing(219, 0)),
        ({"EXPOSURE": 500, "READTIME": 100}, Timing(600, 100)),
        ({"EXPOSURE": "0", "DATESTART": "2021-07-07T23:59:50", "DATEEND": "2021-07-08T00:00:16"}, Timing(26, 26)),
        ({"EXPOSURE": 600, "DATESTART": "2021-07-07T00:00:00", "DATEEND": "2021-07-07T00:00:30"}, Timing(630, 30)),
        ({"DATE__OBS": "2021-07-07", "TIME__OBS": "01:00:00", "DATE__END": "2021-07-07T01:10:00Z"}, Timing(600, None)),
        ({"DATE__OBS": "07/07/21", "EXPTIME": "long"}, None),
        ({"EXPTIME": 0}, None),
    ],
)
def test_timing(cards, timing):
    assert keywords(**cards).timing() == timing


@pytest.mark.parametrize(
    ("cards", "gains"),
    [
        ({"BUNIT": "Electrons", "GAIN": 3}, (1,)),
        ({"GAIN": (4, "[e-/ADU]")}, (0.25,)),
        ({"GAIN": ("4", "ADU per electron")}, (4,)),
        ({"EGAIN": 4, "GAIN": 100}, (0.25,)),
        ({"GAIN": 4}, (0.25, 4)),
        ({"GAIN": 0}, ()),
    ],
)
def test_gain_follows_its_unit(cards, gains):
    assert keywords(**cards).gains_adu_per_e() == gains


def test_sections_are_one_based_and_inclusive(write_fits, pixels):
    image = read_frame(write_fits("a.fits", pixels, DATASEC="[3:24, 1:20]", BIASSEC="[26:30,1:20]")).images[0]
    assert (image.active_columns, image.active_rows, image.overscan_columns) == ((2, 24), (0, 20), (25, 30))


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
def test_damage_is_named(write_fits, rng, tmp_path, kind):
    whole = write_fits("a.fits", rng.integers(0, 9000, (200, 300), np.int32), kind=kind).read_bytes()
    cases = {
        b"": "empty",
        b"channel,counts\n1,2\n": "not a FITS",
        whole[:20_000]: "cut short",
        whole[:2880]: "no image",
    }
    for content, cause in cases.items():
        (tmp_path / "b.fits").write_bytes(content)
        with pytest.raises(UnreadableFileError, match=cause):
            read_frame(tmp_path / "b.fits")
    with pytest.raises(UnreadableFileError, match="cannot be opened"):
        read_frame(tmp_path / "absent.fits")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: data.rindex(b"XTENSION") + 100],
        lambda data: b"XTENSOIN".join(data.rsplit(b"XTENSION", 1)),
        lambda data: data[: data.rindex(b"XTENSION")] + bytes(2880) + data[data.rindex(b"XTENSION") + 2880 :],
        lambda data: data.replace(b"NAXIS2  =                   20", b"NAXIS2  =                  -20"),
        lambda data: gzip.compress(data)[:-20],
    ],
)
def test_a_damaged_amplifier_is_not_dropped_in_silence(write_fits, pixels, damage):
    path = write_fits("a.fits", pixels, pixels)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UnreadableFileError, match="damaged"):
        read_frame(path)


@pytest.mark.parametrize("key", [b"TFIELDS =", b"ZNAXIS  ="])
def test_an_impossible_number_of_fields_or_axes_is_refused(write_fits, pixels, key):
    path = write_fits("a.fz", pixels.astype("i2"), kind=fits.CompImageHDU)
    before, _, after = path.read_bytes().partition(key)
    path.write_bytes(before + key + b"9999999999".rjust(21) + after[21:])
    with pytest.raises(UnreadableFileError, match="damaged"):
        read_frame(path)


@pytest.mark.parametrize("save", [gzip.compress, lambda data: data + bytes(2880), lambda data: data + b"\r\n"])
def test_gzip_and_padding_change_nothing(write_fits, pixels, save):
    path = write_fits("a.fits", pixels)
    path.write_bytes(save(path.read_bytes()))
    assert np.array_equal(read_frame(path).images[0].pixels, pixels)


@pytest.mark.parametrize(("limit", "value"), [("MAX_UNZIPPED_BYTES", 10_000), ("MAX_HDUS", 1)])
def test_too_much_to_unpack_is_refused(write_fits, pixels, monkeypatch, limit, value):
    path = write_fits("a.fits.gz", pixels)
    monkeypatch.setattr(fits_layout, limit, value)
    with pytest.raises(TooLargeError):
        read_frame(path)


def test_too_large_a_frame_is_refused(write_fits, pixels, monkeypatch):
    monkeypatch.setattr(frames, "MAX_VALUES_PER_FRAME", 500)
    with pytest.raises(TooLargeError):
        read_frame(write_fits("a.fits", pixels))


def test_folders_and_arrays(write_fits, pixels, tmp_path):
    paths = [write_fits("a.FITS", pixels), write_fits("b.fits.fz", pixels)]
    (tmp_path / "notes.txt").write_text("cold")
    assert frames.list_frames(tmp_path) == paths
    assert [len(frames.list_frames(given)) for given in (pixels, [pixels, pixels], np.stack([pixels] * 3))] == [1, 2, 3]
    with pytest.raises(BadValueError, match="not an image"):
        frames.list_frames(pixels[0])
