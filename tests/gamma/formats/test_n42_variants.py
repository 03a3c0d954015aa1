"""N42 as instruments write it. Each file is built here, and holds the same spectrum."""

import numpy as np
import pytest

from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats import read, read_blank

TIMES = "<StartTime>2024-03-14T05:06:07</StartTime><RealTime>PT600.5S</RealTime><LiveTime>PT590.5S</LiveTime>"
EDGES = 1 + 4.0 * np.arange(257)


def listed(values, separator=" "):
    return separator.join(map(str, values))


def data(counts, attributes=""):
    return f"<ChannelData {attributes}>{listed(counts)}</ChannelData>"


def spectrum(body, attributes=""):
    return f"<Spectrum {attributes}>{TIMES}{body}</Spectrum>"


def document(body, scale=""):
    return f"<N42InstrumentData><Measurement>{body}</Measurement>{scale}</N42InstrumentData>"


def equation(coefficients, attributes='Type="Energy"'):
    return f"<Calibration {attributes}><Equation><Coefficients>{coefficients}</Coefficients></Equation></Calibration>"


def boundaries(edges):
    return f"<EnergyCalibration><EnergyBoundaryValues>{listed(edges)}</EnergyBoundaryValues></EnergyCalibration>"


def points(*pairs):
    inner = "".join(f"<PointXY><X>{x} 0</X><Y>{y} 0</Y></PointXY>" for x, y in pairs)
    return f'<Calibration Type="Energy"><ArrayXY X="Channel" Y="Energy">{inner}</ArrayXY></Calibration>'


CHANNEL_DATA = {
    "commas": lambda c: f"<ChannelData>{listed(c, ',')}</ChannelData>",
    "commas and spaces": lambda c: f"<ChannelData>{listed(c, ', ')}</ChannelData>",
    "a Data element": lambda c: f"<ChannelData>\n<Data>{listed(c)}</Data></ChannelData>",
    "a late start": lambda c: data(c[10:], 'Start="11"'),
    "two parts": lambda c: data(c[:100]) + data(c[100:], 'Start="101"'),
    "a prefixed attribute": lambda c: data([0, 10, *c[10:]], 'n42:compressionCode="CountedZeroes"'),
    "a capital attribute": lambda c: data([0, 10, *c[10:]], 'CompressionCode="CountedZeros"'),
    "no compression": lambda c: data(c, 'compressionCode="None" ListMode="false"'),
    "Cambio's lone zero": lambda c: data([0, 9, 1.17549e-38, *c[10:]], 'Compression="CountedZeroes"'),
    "a remark as typed": lambda c: "<Remark>R&D &amp; QA, <5 g\x01</Remark>" + data(c),
    "a maker's own live time": lambda c: data(c) + "<maker:LiveTime>PT7S</maker:LiveTime>",
}


@pytest.mark.parametrize("kind", CHANNEL_DATA)
def test_channel_data(kind, counts, reread):
    found = reread(document(spectrum(CHANNEL_DATA[kind](counts))))
    assert (found.counts.tolist(), found.live_s, found.flags) == (counts.tolist(), 590.5, ())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda c: data(c, 'ListMode="true"'), "single events"),
        (lambda c: data(c, 'Compression="Delta"'), "compressed as 'Delta'"),
        (lambda c: data(c) + data(c), "overlap"),
        (lambda c: data(c, 'Start="0.5"'), "starts at channel"),
    ],
)
def test_data_that_would_be_misread_as_counts(body, cause, counts, reread):
    with pytest.raises(UnreadableFileError, match=cause):
        reread(document(spectrum(body(counts))))


@pytest.mark.parametrize("text", ["P0DT0H9M50.5S", "PT5.905E2S", "PT 590.5 S", "PT590.5", "590.5 s", "00:09:50.5"])
def test_durations(text, counts, reread):
    assert reread(document(spectrum(data(counts))).replace("PT590.5S", text)).live_s == 590.5


def test_months_are_not_minutes(counts, reread):
    with pytest.raises(UnreadableFileError, match="live time is 'P1M'"):
        reread(document(spectrum(data(counts))).replace("PT590.5S", "P1M"))


SCALES = {
    "commas": equation("1.0,4.0,0.0"),
    "beside a width": equation("2 0.01", 'Type="FWHM"') + equation("1 4"),
    "in MeV": equation("0.001 0.004", 'EnergyUnits="MeV"'),
    "every edge": boundaries(EDGES),
    "lower edges": boundaries(EDGES[:-1]),
    "an overflow channel": boundaries([*EDGES[:-1], 99999]),
    "an open last channel": boundaries([*EDGES[:-1], "INF"]),
    "points": points((10, 41), (200, 801)),
}


@pytest.mark.parametrize("kind", SCALES)
def test_scales(kind, counts, reread):
    found = reread(document(spectrum(data(counts)), SCALES[kind]))
    assert (found.energy_coefficients, found.flags) == (pytest.approx((3, 4)), ())


def test_one_point_is_a_line_through_zero(counts, reread):
    assert reread(document(spectrum(data(counts)), points((1, 3)))).energy_coefficients == pytest.approx((1.5, 3))


@pytest.mark.parametrize("scale", [equation("1 n/a"), boundaries(np.geomspace(1, 3000, 257)), boundaries(EDGES[:99])])
def test_a_scale_that_cannot_be_used_leaves_the_counts(scale, counts, reread):
    found = reread(document(spectrum(data(counts)), scale))
    assert found.energy_coefficients is None
    assert "energy scale is ignored" in found.flags[0]


def test_a_scale_and_a_spectrum_may_share_an_id(counts, reread):
    scales = equation("0 9", 'ID="2"') + equation("1 4", 'ID="1"')
    text = document(scales + spectrum(data(counts), 'ID="1" CalibrationIDs="1"'))
    assert reread(text).energy_coefficients == (3, 4)


OTHER_RECORDS = {
    "neutrons by attribute": lambda c: spectrum(data(c), 'DetectorType="Neutron"'),
    "neutrons by name": lambda c: spectrum(data(c), 'Detector="NeutronTube1"'),
    "neutrons by parent": lambda c: f'<DetectorData DetectorType="Neutron">{spectrum(data(c))}</DetectorData>',
    "an intrinsic source by id": lambda c: spectrum(data(c), 'ID="IntrinsicActivity"'),
}


@pytest.mark.parametrize("kind", OTHER_RECORDS)
def test_other_records_are_passed_over(kind, counts, reread):
    found = reread(document(OTHER_RECORDS[kind](counts + 1) + spectrum(data(counts), 'Detector="Ge"')))
    assert (found.counts.tolist(), found.flags) == (counts.tolist(), ())


def test_a_detector_named_above_its_spectrum_keeps_its_own_blank_and_scale(counts, saved):
    of = '<DetectorMeasurement Detector="{}">{}</DetectorMeasurement>'.format
    body = of("A", spectrum(data(counts))) + of("B", spectrum("<SourceType>Background</SourceType>" + data(counts)))
    path = saved(document(body, equation("0 9", 'Detector="B"') + equation("1 4", 'Detector="A"')))
    assert read_blank(path) is None
    assert read(path).energy_coefficients == (3, 4)
