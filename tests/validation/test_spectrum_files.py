"""The readers against measured files from many laboratories."""

import csv
from datetime import datetime

import numpy as np
import pytest

from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats import is_spectrum_file, read


@pytest.fixture(scope="module")
def hpge(data):
    return data / "hpge"


def test_every_listed_file_reads_to_its_values(hpge, capfd):
    rows = list(csv.DictReader((hpge / "expected.csv").read_text().splitlines()))
    assert len(rows) > 170
    for row in rows:
        spectrum = read(hpge / row["file"])
        inner = spectrum.counts[16:-16]
        found = (spectrum.channels, inner.sum(), 16 + inner.argmax())
        assert found == tuple(int(row[key]) for key in ("channels", "inner_counts", "tallest_channel")), row
        for key in ("live_s", "real_s"):  # listed to 0.01 s, from single-precision values
            assert getattr(spectrum, key) == (
                pytest.approx(float(row[key]), rel=1e-7, abs=0.01) if row[key] else None
            ), row
        assert is_spectrum_file(hpge / row["file"])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("pattern", ["*.[cC][nN][fF]", "*.[sS]pc", "*.Chn", "*.pcf", "*.n42"])
def test_binary_and_xml_files_agree_with_specutils(pattern, hpge):
    SpecUtils = pytest.importorskip("SpecUtils")
    paths = [path for path in hpge.glob(f"formats/*/{pattern}") if path.stat().st_size > 1000]
    assert paths
    for path in paths:
        file = SpecUtils.SpecFile()
        file.loadFile(str(path), SpecUtils.ParserType.Auto)
        theirs, ours = file.measurements()[0], read(path)
        assert np.allclose(ours.counts[2:-2], theirs.gammaCounts()[2:-2], rtol=1e-7), (
            path
        )  # it blanks the ends of a CHN
        assert ours.live_s == pytest.approx(theirs.liveTime(), rel=1e-6), path
        if ours.start:  # its CNF times are a few seconds late
            assert abs(ours.start.replace(tzinfo=None) - theirs.startTime()).total_seconds() < 10, path
        centre = {".cnf": 1, ".pcf": 0.5, ".n42": 0.5}.get(path.suffix.lower(), 0)
        edges = np.array(theirs.channelEnergies())
        assert np.allclose(ours.energies_kev, edges[:-1] + centre * np.diff(edges), rtol=0, atol=0.01), path


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("formats/cnfreader/cs137.CNF", "formats/cnfreader/cs137.CNF.txt"),
        ("formats/bellino_wire/Wire.spc", "formats/bellino_wire/Wire.spe"),
        ("formats/ortec_twins/DH09252025_Ni01_30cm_IDM.Chn", "formats/ortec_twins/DH09252025_Ni01_30cm_IDM.Spe"),
        ("iaea1995/s100/STRAIGHT.MCA", "iaea1995/asc/STRAIGHT.ASC"),
        ("iaea1995/s100/CALIB.MCA", "iaea1995/chn/CALIB.CHN"),
        ("formats/opengammax/G1100.ASC", "formats/opengammax/G1100.n42"),
    ],
)
def test_twin_files_agree(one, other, hpge):
    first, second = read(hpge / one), read(hpge / other)
    assert np.array_equal(first.counts, second.counts)
    if first.energy_coefficients and second.energy_coefficients:
        assert first.energies_kev == pytest.approx(second.energies_kev, abs=0.02)
        assert abs(first.start - second.start).total_seconds() < 1


def centroid(spectrum, energy_kev):
    """The zero-based position of an isolated peak."""
    near = np.flatnonzero(np.abs(spectrum.energies_kev - energy_kev) < 2.5)
    net = spectrum.counts[near] - np.median(spectrum.counts[np.r_[near[0] - 10 : near[0], near[-1] : near[-1] + 10]])
    return near @ net / net.sum()


@pytest.mark.parametrize(
    ("name", "energy_kev"),
    [
        ("formats/nist_qpx/Daphne_Co60.cnf", 1332.492),
        ("formats/interspec/drf_cal_HPGe_Cs137.pcf", 661.657),
        ("formats/interspec/trinitite_sample_b_background.n42", 1460.82),
        ("formats/becquerel/Mendocino_07-10-13_Acq-10-10-13.Spe", 1460.82),
        ("iaea1995/s100/CALIB.MCA", 1332.492),
    ],
)
def test_peaks_of_freshly_calibrated_files_lie_at_their_energies(name, energy_kev, hpge):
    spectrum = read(hpge / name)
    expected = np.interp(energy_kev, spectrum.energies_kev, np.arange(spectrum.channels))
    assert centroid(spectrum, energy_kev) == pytest.approx(expected, abs=0.3)


def test_iec_energies_are_those_that_genie_reports(hpge):
    spectrum = read(hpge / "almera2019/2019_Sample2.IEC")
    for reported_kev in (604.61, 661.56):
        found = np.interp(centroid(spectrum, reported_kev), np.arange(spectrum.channels), spectrum.energies_kev)
        assert found == pytest.approx(reported_kev, abs=0.08)  # a channel is 0.2 keV


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("almera2019/2019_Sample1A.IEC", "2019-07-10T11:59:56"),
        ("sanderson_eml/CALIBR02.CHN", "1986-05-15T16:20:00"),
        ("iaea2002/spe/mix1eq.spe", "2002-12-02T09:06:40"),
        ("iaea2002/chn/mix1eq.Chn", "2002-12-02T09:06:40"),
        ("bonn_hiskp/Ba133_point.txt", "2018-08-16T13:15:42.500"),
        ("formats/nasa_gamma/gui_test_data_hpge_NH3.pha.txt", "2023-07-20T09:34:50"),
        ("formats/interspec/trinitite_sample_b.n42", "2011-03-13T19:14:36Z"),
    ],
)
def test_start_times(name, start, hpge):
    assert read(hpge / name).start == datetime.fromisoformat(start)


def test_a_pha_export_holds_the_total_that_it_states(hpge):
    spectrum = read(hpge / "formats/nasa_gamma/gui_test_data_hpge_NH3.pha.txt")
    assert (spectrum.counts.sum(), spectrum.live_s, spectrum.real_s) == (10437993, 900, 1127.01)
    assert spectrum.energy_coefficients == pytest.approx((0.6121, 0.7253), abs=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        "iaea2002/chn/mix1eq.Chn",
        "iaea2002/spe/Am241small.spe",
        "iaea1995/chn/ADD1N1.CHN",
        "formats/nist_qpx/prompt1.tka",
        "formats/amptek/CH10202025_Xray_Am241_p4.mca",
    ],
)
def test_uncalibrated_files_have_no_scale(name, hpge):
    assert read(hpge / name).energy_coefficients is None


def test_every_spectrum_file_is_read_but_for_one_that_is_a_pointer(hpge):
    paths = [path for path in hpge.rglob("*") if path.is_file() and is_spectrum_file(path)]
    assert len(paths) > 180
    for path in paths:
        if path.name == "NORM-H2O.CNF":
            with pytest.raises(UnreadableFileError, match=r"Git LFS pointer.*git lfs pull"):
                read(path)
        else:
            assert read(path).counts.any(), path


def test_list_mode_events_make_the_spectrum_of_their_source(hpge):
    spectrum = read(hpge / "formats/gamma_bits/sample_Ba-133.Lis")
    assert (spectrum.live_s, spectrum.real_s) == pytest.approx((300, 317.14), abs=0.02)  # as its header states
    assert spectrum.start == datetime(2023, 9, 26, 16, 10)
    for energy_kev in (302.851, 356.013):
        assert centroid(spectrum, energy_kev) * spectrum.energy_coefficients[1] == pytest.approx(energy_kev, abs=0.3)


def test_an_ava_file_agrees_with_its_tka_export(hpge):
    ava, tka = (read(hpge / f"formats/nist_qpx/prompt1.{suffix}") for suffix in ("ava", "tka"))
    assert np.array_equal(ava.counts[:-2], tka.counts[2:])
    assert (ava.live_s, ava.real_s) == pytest.approx((tka.live_s, tka.real_s), abs=0.06)
    assert ava.start.timestamp() == 1421878494  # the file's start_time_ms


def test_tables_and_notes_are_no_spectra(data):
    patterns = [
        "geant4/*.csv",
        "hpge/*.csv",
        "hpge/*/*.csv",
        "hpge/*/docs/*",
        "hpge/*/*.md",
        "hpge/*/*.toml",
        "hpge/*/*.yaml",
        "hpge/*/*.mcd",
    ]
    paths = [path for pattern in patterns for path in data.glob(pattern)]
    assert len(paths) > 40
    for path in paths:
        assert not is_spectrum_file(path), path
        with pytest.raises(UnreadableFileError, match=r"not a spectrum|MCD"):
            read(path)
