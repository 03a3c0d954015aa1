import numpy as np
import pytest
from astropy.io import fits

from lowcount import tritium
from lowcount.core.errors import UnreadableFileError
from lowcount.tritium import rice


@pytest.mark.parametrize("dtype", [np.int16, np.uint16, np.int32, np.uint32])
def test_tiles_are_read_as_they_were_written(write_fits, rng, dtype):
    limits = np.iinfo(dtype)
    pixels = (1000 + rng.normal(0, 1, (40, 203)) * np.geomspace(0.01, 300, 40)[:, None]).clip(0).astype(dtype)
    pixels[rng.random(pixels.shape) < 0.01] = 30_000  # long runs of zeros
    pixels[-2:] = rng.integers(limits.min, limits.max, (2, 203), dtype, endpoint=True)  # blocks that are stored raw
    path = write_fits("a.fz", pixels, kind=fits.CompImageHDU)
    with path.open("rb") as stream, fits.open(stream) as file:
        found = rice.decompressed(file, 1, stream)
        assert "data" not in vars(file[1])  # Astropy has not read it
    assert found.dtype == dtype
    assert np.array_equal(found, pixels)


@pytest.mark.parametrize("options", [{"tile_shape": (8, 50)}, {"compression_type": "GZIP_2"}])
def test_other_compressions_are_left_to_astropy(write_fits, rng, options):
    pixels = rng.integers(0, 500, (40, 203), np.int16)
    path = write_fits("a.fz", pixels, kind=lambda array: fits.CompImageHDU(array, **options))
    assert np.array_equal(tritium.read_frame(path).images[0].pixels, pixels)


@pytest.mark.filterwarnings("ignore:File may have been truncated")
@pytest.mark.parametrize("damage", [lambda data: data[:-6000], lambda data: data[:-6000] + bytes(6000)])
def test_damaged_tiles_are_refused(write_fits, rng, damage):
    path = write_fits("a.fz", rng.integers(0, 500, (80, 203), np.int16), kind=fits.CompImageHDU)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UnreadableFileError, match="damaged"):
        tritium.read_frame(path)
