from datetime import datetime, timedelta

import numpy as np
import pytest

from lowcount.core.errors import BadValueError
from lowcount.core.files import expand
from lowcount.gamma.formats import is_spectrum_file, read, read_blank, read_records

EARLIER = datetime(2024, 3, 1)
BLANK = {"role": "Background", "factor": 2.0, "start": EARLIER, "title": "Background"}


@pytest.mark.parametrize("kind", ["N42_2006", "N42_2012", "Pcf"])
def test_the_sample_is_kept_apart_from_its_blank_and_the_instruments_check(kind, several, saved, counts):
    check = {"role": "Calibration", "title": "Calibration", "factor": 3.0, "start": EARLIER + timedelta(days=1)}
    path = saved(several(kind, [BLANK, check, {}]))
    sample, blank = read(path), read_blank(path)
    assert (sample.counts.tolist(), sample.live_s, sample.is_blank) == (counts.tolist(), 590.5, False)
    assert (blank.counts.tolist(), blank.is_blank) == ((2 * counts).tolist(), True)
    assert [spectrum.source for spectrum in read_records(path)] == [f"{path} (record {n})" for n in (1, 2, 3)]
    assert sample.source == f"{path} (record 3)"


def test_a_lone_blank_is_read_and_is_not_its_own_blank(several, saved):
    path = saved(several("N42_2012", [BLANK]))
    assert read(path).is_blank
    assert read_blank(path) is None


def test_consecutive_time_slices_are_summed(several, reread, counts):
    slices = [{"start": EARLIER + timedelta(days=2, seconds=600.5 * n)} for n in range(3)]
    spectrum = reread(several("N42_2012", [BLANK, *slices]))
    assert np.array_equal(spectrum.counts, 3 * counts)
    assert (spectrum.live_s, spectrum.real_s, spectrum.start.day) == (3 * 590.5, 3 * 600.5, 3)
    assert "3 consecutive time slices" in spectrum.flags[0]


def test_separate_measurements_need_a_choice(several, reread, counts):
    content = several("N42_2012", [{"start": EARLIER}, {"title": "Milk", "factor": 2.0}])
    with pytest.raises(BadValueError, match=r"2 separate measurements .*2: 'Milk'.*--record"):
        reread(content)
    assert np.array_equal(reread(content, record=2).counts, 2 * counts)
    with pytest.raises(BadValueError, match="no record 3"):
        reread(content, record=3)


def test_detectors_are_not_mixed(several, saved, counts):
    second = {"detector": "Ba1", "sample": 2, "factor": 5.0}
    path = saved(several("N42_2012", [BLANK | {"detector": "Ba1"}, {"sample": 2}, second]))
    assert np.array_equal(read(path).counts, counts)
    assert "Only detector 'Aa1' of the file's 2" in read(path).flags[0]
    assert read_blank(path) is None
    assert read_blank(path, record=3).is_blank


def test_a_folder_gives_its_spectra_sound_or_damaged_and_nothing_else(samples, saved, tmp_path):
    spectra = {
        "a.Chn": samples["Chn"],
        "b.txt": samples["pairs"],
        "c.001": samples["Cnf"],
        "cut.dat": samples["SpeIaea"][:500],
        "empty.csv": b"",
        "garbled.txt": "0\tx\n" + "".join(f"{i}\t5\n" for i in range(1, 1024)),
        "wiped.cnf": bytes(2000),
    }
    others = {
        ".a.Chn": samples["Chn"],
        "~$b.csv": samples["csv"],
        "b.mcd": "REPORT-FILE from 03/14/2024\nLIVETIME: 5",
        "notes.txt": "Counts were low on 3 days.\n" * 300,
        "setup.toml": "[sample]\nmass_kg = 1",
        "results.csv": "source,nuclide,value\n" + "a.Chn,Cs-137,1.5\n" * 600,
        "photo.jpg": np.random.default_rng(0).bytes(5000),
        "report.pdf": b"%PDF-1.4",
        "lock": b"",
    }
    for name, content in (spectra | others).items():
        saved(content, name)
    assert [path.name for path in expand([tmp_path], is_spectrum_file)] == sorted(spectra)
