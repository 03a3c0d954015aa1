"""One small spectrum in every format. SandiaSpecUtils writes those that it can, so the readers meet another's files."""

import importlib.util
import io
import struct
from datetime import datetime

import numpy as np
import pytest

from lowcount.gamma.formats import read

CHANNELS = np.arange(256)
COUNTS = np.random.default_rng(0).poisson(
    (CHANNELS > 9) * (60 * np.exp(-CHANNELS / 100) + 3000 * np.exp(-0.5 * ((CHANNELS - 150) / 2) ** 2))
)
START = datetime(2024, 3, 14, 5, 6, 7)


def by_specutils(kind, records=({},)):
    SpecUtils = pytest.importorskip("SpecUtils")
    file = SpecUtils.SpecFile()
    for number, record in enumerate(records, 1):
        measurement = SpecUtils.Measurement.new()
        measurement.setGammaCounts((COUNTS * record.get("factor", 1.0)).tolist(), 590.5, 600.5)
        measurement.setStartTime(record.get("start", START))
        measurement.setTitle(record.get("title", "Soil"))
        measurement.setSampleNumber(record.get("sample", number))
        measurement.setDetectorName(record.get("detector", "Aa1"))
        measurement.setSourceType(getattr(SpecUtils.SourceType, record.get("role", "Foreground")))
        if record.get("calibrated", True):
            measurement.setEnergyCalibration(SpecUtils.EnergyCalibration.fromPolynomial(256, [1.5, 4.0]))
        file.addMeasurement(measurement, True)
    stream = io.BytesIO()
    file.writeToStream(stream, file.sampleNumbers(), file.detectorNames(), getattr(SpecUtils.SaveSpectrumAsType, kind))
    return stream.getvalue()


class Samples(dict):
    def __missing__(self, kind):
        assert not importlib.util.find_spec("SpecUtils"), kind
        pytest.skip("SandiaSpecUtils writes this sample, and is not installed")


def lines(*parts):
    return "".join(f"{part}\n" for part in parts).encode()


def iec():
    header = ["DET01 1 1 0", "590.5 600.5 256", "14/03/24 05:06:07", "1.5 4.0 0 0", *[""] * 54]
    padded = np.pad(COUNTS, (0, 4)).reshape(-1, 5)
    rows = [f"{5 * n:6}" + "".join(f"{count:10}" for count in row) for n, row in enumerate(padded)]
    return lines(*(f"A004{line}" for line in header + rows))


def s100():
    start_s = int((START - datetime(1970, 1, 1)).total_seconds())
    header = struct.pack("<hh34xI6xII12x3f4s42xH", 2, 1, start_s, 59050, 60050, 0, 4, 1.5, b"keV", 256)
    return header + COUNTS.astype("<i4").tobytes()


def list_mode():
    """Two seconds, half of them live: live and real clock words, with the events between them."""
    start_days = (START - datetime(1899, 12, 30)).total_seconds() / 86400
    header = struct.pack("<iid185x?4s3f13xi4x2f9x", -13, 2, start_days, True, b"keV", 1.5, 4, 0, 256, 2.0, 1.0)
    events = np.array_split(3 << 30 | np.repeat(CHANNELS, COUNTS // 20) << 16, 201)
    words = [[1 << 30 | tick // 2, 2 << 30 | tick, 4 << 24, *part] for tick, part in enumerate(events)]
    return header + np.concatenate(words).astype("<u4").tobytes()


def ava():
    times = 'start="Thu Mar 14 05:06:07 GMT-0500 2024" elapsed_real="600.5" elapsed_live="590.5"'
    scale = '<model type="polynomial"><coefficient value="1.5"/><coefficient value="4"/></model>'
    spectrum = f"<spectrum {times}>{', '.join(map(str, COUNTS))}</spectrum>"
    return lines("<mcadata>", spectrum, f'<calibration_details type="energy">{scale}</calibration_details></mcadata>')


@pytest.fixture(scope="session")
def counts():
    return COUNTS


@pytest.fixture(scope="session")
def several():
    """A file of several records: several("N42_2012", [{"role": "Background"}, {}])"""
    return by_specutils


@pytest.fixture(scope="session")
def samples():
    return every_format()


def every_format():
    """The content of each format's file, by name. benchmarks/damaged_files.py starts from these too."""
    written = [
        "Chn",
        "Cnf",
        "SpcBinaryInt",
        "SpcBinaryFloat",
        "SpcAscii",
        "Pcf",
        "N42_2006",
        "N42_2012",
        "SpeIaea",
        "Txt",
    ]
    times = ["Live time (s): 590.5", "Real time (s): 600.5", "Start time: 2024-03-14 05:06:07"]
    amptek = [
        "<<PMCA SPECTRUM>>",
        "GAIN - 0",
        "LIVE_TIME - 590.5",
        "REAL_TIME - 600.5",
        "START_TIME - 03/14/2024 05:06:07",
    ]
    found = Samples({kind: by_specutils(kind) for kind in written if importlib.util.find_spec("SpecUtils")})
    found |= {
        "iec": iec(),
        "s100": s100(),
        "lis": list_mode(),
        "ava": ava(),
        "amptek": lines(
            *amptek, "<<CALIBRATION>>", "LABEL - keV", "0 1.5", "100 401.5", "<<DATA>>", *COUNTS, "<<END>>"
        ),
        "csv": lines(*times, "channel,energy (keV),counts", *(f"{i},{1.5 + 4 * i},{n}" for i, n in enumerate(COUNTS))),
        "report": lines(
            *times, *(f"{8 * n + 1:5}: {' '.join(map(str, row))}" for n, row in enumerate(COUNTS.reshape(-1, 8)))
        ),
        "tka": lines(590.5, 600.5, *COUNTS[2:]),
        "pairs": lines(*(f"{i}\t{n}" for i, n in enumerate(COUNTS))),
        "radware": struct.pack("<I8s4III", 24, b"soil", 256, 1, 1, 1, 24, 1024) + COUNTS.astype("<f4").tobytes(),
    }
    return found


@pytest.fixture
def saved(tmp_path):
    """Save bytes or text, by default under a name that says nothing of the format."""

    def save(content, name="spectrum"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def reread(saved):
    return lambda content, name="spectrum", **options: read(saved(content, name), **options)
