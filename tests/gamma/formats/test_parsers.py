import re
import struct
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from lowcount.core.errors import BadValueError, InputError, MissingValueError, UnreadableFileError
from lowcount.gamma.formats import read, write
from lowcount.gamma.spectrum import Spectrum

# Every sample states E = 1.5 + 4 x. This is x at the centre of the first channel, by the format's convention.
FIRST_CENTRE = {
    **dict.fromkeys(["Chn", "SpcBinaryInt", "SpcBinaryFloat", "SpcAscii", "SpeIaea", "s100", "amptek", "csv"], 0),
    "ava": 0,
    **dict.fromkeys(["Pcf", "N42_2006", "N42_2012", "Txt"], 0.5),
    **dict.fromkeys(["Cnf", "iec"], 1),
}
TEXT = ["SpcAscii", "N42_2006", "N42_2012", "SpeIaea", "Txt", "iec", "amptek", "csv", "report", "tka", "pairs", "ava"]


def values(spectrum):
    return spectrum.counts.tolist(), spectrum.live_s, spectrum.real_s, spectrum.start, spectrum.energy_coefficients


@pytest.mark.parametrize("kind", [*FIRST_CENTRE, "report"])
def test_each_format_is_told_by_content_and_read_quietly(kind, samples, reread, counts, capfd):
    spectrum = reread(samples[kind], "misnamed.chn")
    assert np.array_equal(spectrum.counts, counts)
    assert (spectrum.live_s, spectrum.real_s) == (590.5, 600.5)
    assert spectrum.start.replace(tzinfo=None) == datetime(2024, 3, 14, 5, 6, 7)
    assert spectrum.flags == ()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("kind", "centre"), FIRST_CENTRE.items())
def test_energies_are_those_of_channel_centres(kind, centre, samples, reread):
    assert reread(samples[kind]).energy_coefficients == pytest.approx((1.5 + 4 * centre, 4))


@pytest.mark.parametrize("kind", TEXT)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: (text.replace("\n", "  \n") + "\n\n\x1a").encode(),
        lambda text: text.replace("\n", "\n\n").encode(),
        lambda text: text.replace("Soil", "Böden 5 µm, 20 °C").encode("cp1252"),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "no last newline", "padding", "empty rows", "windows-1252"],
)
def test_text_as_people_save_it(kind, save, samples, reread):
    assert values(reread(save(samples[kind].decode().replace("\r", "")))) == values(reread(samples[kind]))


@pytest.mark.parametrize("kind", ["SpeIaea", "iec", "amptek", "tka", "SpcAscii", "N42_2012"])
def test_decimal_commas(kind, samples, reread):
    with_commas = re.sub(rb"(590|600|\b1|401)\.(?=5)", rb"\1,", samples[kind])
    assert values(reread(with_commas)) == values(reread(samples[kind]))


@pytest.mark.parametrize(
    "kind", ["Chn", "Cnf", "SpcBinaryInt", "SpcAscii", "Pcf", "N42_2012", "SpeIaea", "s100", "amptek"]
)
def test_a_truncated_file_is_refused(kind, samples, reread):
    kept = {"Cnf": len(samples["Cnf"]) - 1000, "Chn": 800, "SpcBinaryInt": len(samples[kind]) - 800}
    with pytest.raises(UnreadableFileError, match=r"spectrum: .*truncated"):
        reread(samples[kind][: kept.get(kind, len(samples[kind]) - 400)])


def spe(counts, times="590 600", date="03/14/2024 05:06:07", tail=""):
    data = "\n".join(map(str, counts))
    return f"$SPEC_ID:\nSoil\n$DATE_MEA:\n{date}\n$MEAS_TIM:\n{times}\n$DATA:\n0 255\n{data}\n{tail}"


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("-7", "channel 40 has negative"),
        ("nan", "channel 40 holds nan"),
        ("x", "channel 40 is 'x'"),
        ("", "255 of the 256"),
        ("1 2", "257 values"),
    ],
)
def test_a_damaged_channel_is_named(cell, cause, counts, reread):
    with pytest.raises(InputError, match=cause):
        reread(spe([*counts[:40], cell, *counts[41:]]))


@pytest.mark.parametrize(("times", "cause"), [("0 600", "live time is zero"), ("700 600", "longer than the real")])
def test_impossible_times_are_refused_until_an_option_mends_them(times, cause, counts, reread):
    with pytest.raises(BadValueError, match=f"{cause}.*--live-time"):
        reread(spe(counts, times))
    assert reread(spe(counts, times), live_s=590).live_s == 590


def test_options_override_the_file(counts, reread):
    spectrum = reread(spe(counts, date="03/04/2024 05:06:07"), live_s=900, start="2020-01-02T03:04")
    assert (spectrum.live_s, spectrum.real_s, spectrum.start) == (900, None, datetime(2020, 1, 2, 3, 4))
    assert spectrum.flags == ("The file's real time (600 s) is ignored: it cannot go with the given live time.",)


def test_a_spectrum_without_times_is_read_and_cannot_be_analysed(samples, counts, reread):
    for content in (samples["pairs"], samples["radware"], spe(counts, "0 0")):
        spectrum = reread(content)
        assert np.array_equal(spectrum.counts, counts)
        with pytest.raises(MissingValueError, match="--live-time"):
            spectrum.require_live_s()


@pytest.mark.parametrize(
    ("tail", "scale"),
    [
        ("", None),
        ("$ENER_FIT:\n0.0 0.0\n$MCA_CAL:\n3\n0.0E+000 0.0E+000 0.0E+000", None),
        ("$ENER_FIT:\n0.000000 1.000000", None),
        ("$MCA_CAL:\n2\n0 1 keV", (0, 1)),
        ("$ENER_FIT:\n1 2\n$MCA_CAL:\n3\n0 0 0", (1, 2)),
        ("$ENER_FIT:\n1 2\n$MCA_CAL:\n3\n1.0 2.0 1e-6", (1, 2, 1e-6)),
        ("$MCA_CAL:\n2\n0.001 0.002 MeV", (1, 2)),
        ("$MCA_CAL:\n3\n1.0 2", None),
        ("$ENER_DATA:\n2\n0 1\n100 201", (1, 2)),
    ],
)
def test_a_scale_is_never_invented(tail, scale, counts, reread):
    assert reread(spe(counts, tail=tail)).energy_coefficients == (scale and pytest.approx(scale))


@pytest.mark.parametrize("kind", ["Chn", "Cnf", "SpcBinaryInt", "N42_2006", "N42_2012", "SpeIaea"])
def test_an_uncalibrated_file_has_no_scale(kind, several, reread):
    assert reread(several(kind, [{"calibrated": False}])).energy_coefficients is None


def test_a_cnf_title_need_not_be_utf8(samples, reread, counts):
    spectrum = reread(samples["Cnf"].replace(b"Soil", b"5 \xb5m"))
    assert spectrum.title.startswith("5 µm")
    assert np.array_equal(spectrum.counts, counts)


def test_chn_years_without_a_century_mark(samples, reread):
    assert reread(samples["Chn"][:21] + b"89 " + samples["Chn"][24:]).start.year == 1989


def test_times_in_the_first_channels_keep_their_place(samples, reread, counts):
    chn = samples["Chn"][:32] + struct.pack("<ii", 590, 600) + samples["Chn"][40:]
    for content in (samples["tka"], chn):
        spectrum = reread(content)
        assert (spectrum.time_channels, spectrum.live_s) == (2, 590.5)
        assert np.array_equal(spectrum.counts, counts)


def test_n42_durations_zones_and_undeclared_prefixes(samples, reread):
    text = samples["N42_2012"].decode().replace("05:06:07Z", "05:06:07-05:00")
    text = re.sub(r"PT590[.\d]*S", "PT0H9M50.5S", text).replace("<RadMeasurement ", "<Maker:Note/><RadMeasurement ")
    spectrum = reread(text)
    assert (spectrum.live_s, spectrum.start) == (590.5, datetime(2024, 3, 14, 10, 6, 7, tzinfo=UTC))


def test_n42_scales_go_with_their_detectors(counts, reread):
    equation = '<Equation Model="{}"><Coefficients>0 {}</Coefficients></Equation>'
    scale = f'<Calibration Type="Energy" Detector="{{}}">{equation}</Calibration>'
    spectrum = f'<Spectrum Detector="{{}}"><ChannelData>{" ".join(map(str, counts))}</ChannelData></Spectrum>'
    scales = scale.format("B", "FullRangeFraction", 1024) + scale.format("A", "Polynomial", 2)
    spectra = "".join(map(spectrum.format, "ABC"))
    text = f"<N42InstrumentData>{scales}<Measurement>{spectra}</Measurement></N42InstrumentData>"
    assert [reread(text, record=n).energy_coefficients for n in (1, 2, 3)] == [(1, 2), (2, 4), None]


@pytest.mark.parametrize("suffix", [".n42", ".SPE"])
@pytest.mark.parametrize("zone", [None, timezone(timedelta(hours=-3.5))])
def test_written_files_read_back(suffix, zone, counts, tmp_path):
    start = datetime(1989, 3, 4, 5, 6, 7, tzinfo=zone)
    spectrum = Spectrum(counts * 100_001, 590.25, 600.5, start, (1.5, 4, 1e-4), title="Ä <&>\n$DATA:")
    write(spectrum, tmp_path / f"é a{suffix}")
    back = read(tmp_path / f"é a{suffix}")
    assert values(back)[:4] == values(spectrum)[:4]
    assert back.energy_coefficients == pytest.approx(spectrum.energy_coefficients, rel=1e-11)
    assert (back.title, back.flags) == ("Ä <&> $DATA:", ())


@pytest.mark.parametrize("suffix", [".n42", ".spe"])
def test_what_a_spectrum_lacks_is_not_made_up_by_writing(suffix, counts, tmp_path):
    write(Spectrum(counts), tmp_path / f"a{suffix}")
    assert values(read(tmp_path / f"a{suffix}")) == (counts.tolist(), None, None, None, None)


@pytest.mark.parametrize(("suffix", "offset"), [(".n42", -0.5), (".spe", 1.5)])
def test_specutils_reads_what_is_written(suffix, offset, counts, tmp_path):
    SpecUtils = pytest.importorskip("SpecUtils")
    write(Spectrum(counts, 590.25, 600.5, "2024-03-04T05:06:07", (1.5, 4), title="Soil"), tmp_path / f"a{suffix}")
    file = SpecUtils.SpecFile()
    file.loadFile(str(tmp_path / f"a{suffix}"), SpecUtils.ParserType.Auto)
    [found] = file.measurements()
    assert list(found.gammaCounts()) == counts.tolist()
    assert (found.liveTime(), found.realTime(), found.startTime()) == (590.25, 600.5, datetime(2024, 3, 4, 5, 6, 7))
    assert (list(found.calibrationCoeffs())[:2], found.title()) == ([offset, 4], "Soil")


def test_an_unknown_suffix_writes_nothing(counts, tmp_path):
    with pytest.raises(BadValueError, match=r"\.n42 or \.spe"):
        write(Spectrum(counts), tmp_path / "a.cnf")
    assert not list(tmp_path.iterdir())
