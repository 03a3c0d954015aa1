"""SPE, IEC 61455, Amptek MCA and columns as other programs write them."""

from datetime import datetime

import numpy as np
import pytest

from lowcount.core.errors import UnreadableFileError

START = datetime(2024, 3, 14, 5, 6, 7)


def rows(values, width=1, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in np.reshape(values, (-1, width)))


def spe(data, times="590 600", opening="0 255", tail="$ENER_FIT:\n1.5 4\n", title="Soil"):
    return f"$SPEC_ID:\n{title}\n$DATE_MEA:\n03/14/2024 05:06:07\n$MEAS_TIM:\n{times}\n$DATA:\n{opening}\n{data}{tail}"


SPE = {
    "eight to a row": lambda c: spe(rows(c, 8)),
    "commas": lambda c: spe(rows(c, 8, ","), "590,600", "0,255", "$ENER_FIT:\n1.5,4.0\n"),
    "saved again as CSV": lambda c: spe(rows(c)).replace("\n", ",,\n"),
    "only the number of channels": lambda c: spe(rows(c), opening="256"),
    "END after the counts": lambda c: "$ENER_FIT:\n1.5 4\n" + spe(rows(c), tail="END\n"),
    "a keyword with no colon": lambda c: spe(rows(c), tail="$TEMPER\n24\n$ENER_FIT:\n1.5 4"),
    "padded with zero bytes": lambda c: spe(rows(c)) + "\0" * 700,
    "a long first block": lambda c: "$APPLICATION_ID:\n" + "analyser\n" * 600 + spe(rows(c)),
    "a placeholder before the scale": lambda c: spe(rows(c), tail="$MCA_CAL:\n3\n0 1 0\n$ENER_FIT:\n1.5 4"),
    "a Russian title": lambda c: spe(rows(c), title="Проба почвы").encode("cp1251"),
    "a Japanese title": lambda c: spe(rows(c), title="土壌試料").encode("shift_jis"),
    "UTF-16 with no mark": lambda c: spe(rows(c)).encode("utf-16-le"),
}


@pytest.mark.parametrize("kind", SPE)
def test_spe(kind, counts, reread):
    found = reread(SPE[kind](counts))
    assert (found.counts.tolist(), found.live_s, found.real_s, found.start) == (counts.tolist(), 590, 600, START)
    assert (found.energy_coefficients, found.flags) == ((1.5, 4), ())


def test_an_spe_table_of_every_channels_energy(counts, reread):
    table = "".join(f"{i} {1.5 + 4 * i + 1e-3 * i * i}\n" for i in range(256))
    found = reread(spe(rows(counts), tail=f"$ENER_DATA_X:\n256\n{table}"))
    assert found.energy_coefficients == pytest.approx((1.5, 4, 1e-3))


def test_iec_times_of_weeks_fill_their_fields(samples, reread):
    found = reread(samples["iec"].replace(b"590.5 600.5 256", b"1209600.0000001210000.500000   256"))
    assert (found.live_s, found.real_s) == (1209600, 1210000.5)


def test_an_odd_number_of_iec_calibration_points(samples, reread):
    lines = samples["iec"].split(b"\n")
    lines[3], lines[10], lines[11] = b"A004 0 0 0 0", b"A004 41.5 10 401.5 100", b"A004 801.5 200"
    assert reread(b"\n".join(lines)).energy_coefficients == pytest.approx((5.5, 4))


@pytest.mark.parametrize(
    ("label", "scale"),
    [(b"Energy (keV)", (1.5, 4)), (b"Energy [eV]", (0.0015, 0.004)), (b"Channel", None), (b"keV\nnone", None)],
)
def test_amptek_labels(label, scale, samples, reread):
    found = reread(samples["amptek"].replace(b"LABEL - keV", b"LABEL - " + label))
    assert found.energy_coefficients == (scale and pytest.approx(scale))


COLUMNS = {
    "one line": lambda c: rows(c, 256, ","),
    "one line of spaces": lambda c: rows(c, 256),
    "energy last": lambda c: "".join(f"{i} {n} {1.5 + 4 * i}\n" for i, n in enumerate(c)),
    "contents": lambda c: "Channel\tContents\n" + "".join(f"{i + 1}\t{n}\n" for i, n in enumerate(c)),
    "colons": lambda c: "SPECTRUM\n\n" + "".join(f"{i:6}: {n:.8E}\n" for i, n in enumerate(c)),
    "a pandas index": lambda c: ",counts\n" + "".join(f"{i},{n}\n" for i, n in enumerate(c)),
    "an R table": lambda c: '"","channel","counts"\n' + "".join(f'"{i + 1}",{i},{n}\n' for i, n in enumerate(c)),
    "regions": lambda c: "Channel,Counts,ROI\n" + "".join(f"{i},{n},{'Cs' * (i > 150)}\n" for i, n in enumerate(c)),
    "a section mark": lambda c: "[ADC1]\nrange=256\n[DATA0,256 ]\n" + rows(c),
    "the number of channels first": lambda c: "256\n" + rows(c),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_columns(kind, counts, reread):
    found = reread(COLUMNS[kind](counts))
    assert (found.counts.tolist(), found.live_s) == (counts.tolist(), None)


def test_two_values_more_than_the_channels_are_the_times(counts, reread):
    assert reread("60\n61\n" + rows(np.roll(counts, -10))).live_s == 60


def test_a_running_total_is_no_energy(counts, reread):
    with pytest.raises(UnreadableFileError, match="could be the counts"):
        reread("".join(f"{i} {n} {counts[: i + 1].sum()}\n" for i, n in enumerate(counts)))


def below(notes, counts):
    return f"{notes}\nchannel;counts\n" + "".join(f"{i};{n}\n" for i, n in enumerate(counts))


@pytest.mark.parametrize(
    ("notes", "times"),
    [
        ("Live time: 1 h 30 min", (5400, None)),
        ("Live time: 1d 2h 3m 4.5s", (93784.5, None)),
        ("Live time: 1 d 02:00:00", (93600, None)),
        ("Live time: 86 400 s", (86400, None)),
        ("Live time (s): 86'400.5", (86400.5, None)),
        ("Live time: 90 (min)", (5400, None)),
        ("Live time [msec]: 590500", (590.5, None)),
        ("Live time: 590 s, Real time: 600 s", (590, 600)),
        ("Live time;590;Real time;600", (590, 600)),
        ("Live time: 590  True time: 600", (590, 600)),
        ("Live time: 590 12", (None, None)),
        ("Live time: 98.3 %", (None, None)),
        ("Preset live time: 900, Real time: 910", (None, None)),
    ],
)
def test_durations_above_a_table(notes, times, counts, reread):
    found = reread(below(notes, counts))
    assert (found.live_s, found.real_s) == times


@pytest.mark.parametrize(
    "notes",
    [
        "Acquisition start date: 03/14/2024\nAcquisition start time: 05:06:07",
        "Start time: 05:06:07\nStart date: 2024-03-14",
        "Date: 2024-03-14\nTime: 05:06:07",
        "Date: 2024-05-20 10:00\nStart time: 2024-03-14 05:06:07",
        "Date: 2024-05-20\nAcquisition date: 2024-03-14 05:06:07",
        "Start date/time: 2024-03-14 05:06:07",
    ],
)
def test_starts_above_a_table(notes, counts, reread):
    found = reread(below(notes, counts))
    assert (found.start, found.flags) == (START, ())
