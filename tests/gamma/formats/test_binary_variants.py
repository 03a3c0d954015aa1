"""CHN, SPC and PCF as other programs write them, built here from their layouts."""

import struct
from datetime import datetime

import numpy as np
import pytest

from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats import read_blank

START = datetime(2024, 3, 4, 5, 6, 7)


def chn(counts, date=b"04Mar241", channels=256, trailer=-102, gain=4.0):
    head = struct.pack("<3h2sII8s4sHH", -1, 1, 1, b"07", 30025, 29525, date, b"0506", 0, channels)
    return head + counts.astype("<i4").tobytes() + struct.pack("<h2x3f496x", trailer, 1.5, gain, 0)


def spc(counts, date=b"04-Mar-241", days=0.0, dtype="<i4"):
    head = struct.pack(
        "<HH4xH24xH24xH2xHH4xd10xff30x", 1, 1 if dtype == "<i4" else 5, 2, 3, 4, 256, 0, days, 600.5, 590.5
    )
    acquisition = struct.pack("<16x12s10s90x", date, b"05:06:07" if date else b"")
    return head + acquisition + struct.pack("<20x3f96x", 1.5, 4, 0) + counts.astype(dtype).tobytes()


def pcf_record(counts, title=b"Soil", scale=(-0.5, 1024), multiplier=0):
    fields = (title, b"04-Mar-2024 05:06:07.00", 590.5, 600.5, multiplier, *scale, len(counts))
    return struct.pack("<180s23sx2f8xf2f20xi", *fields) + counts.astype("<f4").tobytes().ljust(5 * 256, b"\0")


def pcf(*records, version=b"DHS", pairs=b""):
    return struct.pack("<H254s", 6, version) + (pairs and pairs.ljust(81 * 256, b"\0")) + b"".join(records)


VARIANTS = {
    "chn": chn,
    "chn with a German month": lambda c: chn(c, "04Mär241".encode("cp1252")),
    "chn with no century": lambda c: chn(c, b" 4MAR24\0"),
    "chn with no number of channels": lambda c: chn(c, channels=0),
    "chn with an unmarked trailer": lambda c: chn(c, trailer=-1),
    "chn with the full range for its gain": lambda c: chn(c, gain=1024),
    "spc": spc,
    "spc of floats": lambda c: spc(c, dtype="<f4"),
    "spc with a space before the day": lambda c: spc(c, b" 4-Mar-241"),
    "spc with a full year": lambda c: spc(c, b"04-Mar-2024"),
    "pcf": lambda c: pcf(pcf_record(c)),
    "pcf with the old header": lambda c: pcf(pcf_record(c), version=b"   "),
    "pcf with a short mark for its pairs": lambda c: pcf(pcf_record(c), pairs=b"DeviationPairs"),
    "pcf with a record of energies": lambda c: pcf(
        pcf_record(4 * np.arange(257) - 0.5, b"Energy"), pcf_record(c, scale=(0, 0))
    ),
}


@pytest.mark.parametrize("kind", VARIANTS)
def test_variants(kind, counts, reread):
    found = reread(VARIANTS[kind](counts))
    assert (found.counts.tolist(), found.live_s, found.real_s) == (counts.tolist(), 590.5, 600.5)
    assert (found.start, found.flags) == (START, ())
    assert found.energy_coefficients == pytest.approx((3.5 if "full range" in kind else 1.5, 4))


def test_a_chn_file_with_the_wrong_number_of_channels_is_refused(counts, reread):
    with pytest.raises(UnreadableFileError, match="trailer"):
        reread(chn(counts + 1, channels=128))
    with pytest.raises(UnreadableFileError, match="trailer"):
        reread(chn(counts * (np.arange(256) != 128), channels=128))


def test_an_spc_file_without_a_written_date_has_a_counted_one(counts, reread):
    found = reread(spc(counts, b"", (START - datetime(1979, 1, 1)).total_seconds() / 86400))
    assert found.start == START
    assert "time zone" in found.flags[0]


def test_a_zero_dead_time_spc_file_is_flagged(counts, reread):
    content = spc(counts)
    assert "zero-dead-time" in reread(content[:4] + b"\x03" + content[5:]).flags[0]


def test_a_pcf_multiplier_is_applied_and_flagged(counts, reread):
    found = reread(pcf(pcf_record(counts, multiplier=10)))
    assert np.array_equal(found.counts, 10 * counts)
    assert "multiplied by 10" in found.flags[0]


def test_a_pcf_sample_named_like_a_detector_keeps_its_blank(counts, saved):
    assert read_blank(saved(pcf(pcf_record(counts, b"Source Ba1"), pcf_record(counts, b"Background")))).is_blank


def test_pcf_detectors_named_in_the_title_are_not_mixed(counts, reread):
    found = reread(pcf(pcf_record(counts, b"Survey 1 Aa1"), pcf_record(2 * counts, b"Survey 1 Ba1")))
    assert "Only detector 'Aa1'" in found.flags[0]


def test_list_mode_events_are_counted_with_their_own_clock(samples, reread, counts):
    spectrum = reread(samples["lis"])
    assert np.array_equal(spectrum.counts, counts // 20)
    assert (spectrum.live_s, spectrum.real_s, spectrum.energy_coefficients) == (1, 2, (1.5, 4))
    assert spectrum.start.isoformat() == "2024-03-14T05:06:07"


@pytest.mark.parametrize(("lost", "cause"), [(slice(1000, None), "truncated"), (slice(1000, 1400), "events were lost")])
def test_list_mode_with_lost_events_is_refused(lost, cause, samples, reread):
    content = bytearray(samples["lis"])
    del content[lost]
    with pytest.raises(UnreadableFileError, match=cause):
        reread(content)
