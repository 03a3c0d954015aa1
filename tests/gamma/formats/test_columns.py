import numpy as np
import pytest

from lowcount.core.errors import InputError, UnreadableFileError


def table(counts, row, head="", foot=""):
    return head + "".join(f"{row(i, int(n))}\n" for i, n in enumerate(counts)) + foot


@pytest.mark.parametrize(
    ("head", "row", "scale"),
    [
        ("", lambda i, n: n, None),
        ("Counts\n", lambda i, n: f"{n:,}", None),
        ("Counts\n", lambda i, n: f'"{n:,}"', None),
        ("Soil 12\n2024-03-01\n\n", lambda i, n: f"{n:.6e}", None),
        ("", lambda i, n: f"{i + 1} {n}", None),
        ("Soil report\n\n", lambda i, n: f"{i}\t{n}", None),
        ("17\nsep=;\nKanal;Impulse;\n", lambda i, n: f"{i};{n:,};".replace(",", "."), None),
        ("counts,remark\n", lambda i, n: f"{n},ok", None),
        ("", lambda i, n: f"{1.5 + i / 2} {n}", (1.5, 0.5)),
        ("", lambda i, n: f"{i},{1.5 + i / 2},{n}", (1.5, 0.5)),
        ("Énergie (keV);Coups\n", lambda i, n: f"{1.5 + i / 2};{n}".replace(".", ","), (1.5, 0.5)),
        ('"COUNTS","Energy"\n"","keV"\n', lambda i, n: f'"{n}","{1.5 + i / 2}"', (1.5, 0.5)),
        (
            "energy_MeV, counts, count rate, count error\n",
            lambda i, n: f"{(3 + i) / 2000}, {n}, {n / 7}, 1",
            (1.5, 0.5),
        ),
        ("Energy,Counts\n", lambda i, n: f'"{8 * i + 0.5:,}","{n:,}"', (0.5, 8)),
        ("Energie;Impulse\n", lambda i, n: f"{8 * i + 0.5:_};{n:_}".replace(".", ",").replace("_", "."), (0.5, 8)),
        ("Énergie;Coups\n", lambda i, n: f"{8 * i + 0.5:_};{n:_}".replace(".", ",").replace("_", "\xa0"), (0.5, 8)),
        ("e_lo_keV,e_hi_keV,counts\n", lambda i, n: f"{1.25 + i / 2},{1.75 + i / 2},{n}", (1.5, 0.5)),
    ],
)
def test_layouts(head, row, scale, counts, reread):
    spectrum = reread(table(counts, row, head))
    assert np.array_equal(spectrum.counts, counts)
    assert spectrum.energy_coefficients == (scale and pytest.approx(scale))
    assert (spectrum.live_s, spectrum.flags) == (None, ())


def test_a_row_of_totals_is_no_channel(counts, reread):
    assert reread(table(counts, "{},{}".format, "channel,counts\n", "Total,12345\n")).channels == 256


def test_a_range_of_channels_keeps_its_place(counts, reread):
    spectrum = reread(table(counts[56:], lambda i, n: f"{i + 56},{n}", "channel,counts\n"))
    assert np.array_equal(spectrum.counts[56:], counts[56:])


@pytest.mark.parametrize(
    ("line", "live_s"),
    [
        ("# LIVETIME=90,5", 90.5),
        ("Live time (min);1.5", 90),
        ("Live Time,0:01:30.00", 90),
        ("Elapsed live time: 2 h", 7200),
        ("Preset live time: 90", None),
        ("Live time: 1,800", None),
        ("Live time (%): 98", None),
    ],
)
def test_times_above_the_table(line, live_s, counts, reread):
    assert reread(table(counts, "{};{}".format, f"{line}\nchannel;counts\n")).live_s == live_s


@pytest.mark.parametrize(
    ("times", "live_s"),
    [
        (("590", "600"), 590),
        (("600", "590"), 590),
        (("590,125", "600,000"), 590.125),
        (("0", "0"), None),
        (("9000", "0"), None),
    ],
)
def test_the_two_values_that_open_a_column(times, live_s, counts, reread):
    assert reread("\n".join([*times, *map(str, np.minimum(counts[2:], 900))])).live_s == live_s


@pytest.mark.parametrize("times", ["590.5\n600.5", "1,590.5\n1,600.5"])
def test_thousands_below_times_with_decimals(times, counts, reread):
    spectrum = reread(table(counts[2:], lambda i, n: f"{n:,}", f"{times}\n"), "a.tka")
    assert np.array_equal(spectrum.counts, counts)
    assert spectrum.real_s % 1000 == 600.5


def test_counts_in_the_first_channels_are_not_taken_for_times(counts, reread):
    assert reread("\n".join(map(str, np.roll(counts, -10)))).live_s is None


@pytest.mark.parametrize(
    ("times", "cause"), [("0\n600", "live time is zero"), ("700\n600", "longer than"), ("x\n600", "does not open")]
)
def test_a_tka_file_with_impossible_times(times, cause, counts, reread):
    with pytest.raises(InputError, match=cause):
        reread("\n".join([times, *map(str, counts[2:])]), "a.TKA")


@pytest.mark.parametrize(
    ("head", "row", "cause"),
    [
        ("channel,counts\n", lambda i, n: f"{i + (i > 99)},{n}", "channel 99 is followed by 101 at line 102"),
        ("channel,counts\n", lambda i, n: f"{i},{'' if i == 40 else n}", "channel 40 is empty"),
        ("channel,counts\n", lambda i, n: f"{i},{n}{',5' * (i == 40)}", "line 42 has more than"),
        ("channel,counts\n", lambda i, n: f"{i},{n}" * (i < 50), "truncated"),
        ("energy,counts\n", lambda i, n: f"{i + (i > 99)}.5,{n}", "rows may be missing"),
        ("channel,counts/s\n", lambda i, n: f"{i},{n / 600}", "holds rates"),
        ("channel,counts\n", lambda i, n: f"{i},{'' if i == 200 else n}", "channel 200 is empty"),
        ("counts\n", lambda i, n: "" if i == 200 else n, "empty rows"),
        ("counts\n", lambda i, n: "" if i == 40 else n, "empty rows"),
        ("", lambda i, n: "nan" if i == 0 else n, "channel 0 holds nan"),
        ("", lambda i, n: "lost" if i == 40 else n, "channel 40 is 'lost'"),
    ],
)
def test_damage_is_named(head, row, cause, counts, reread):
    with pytest.raises(InputError, match=cause):
        reread(table(counts, row, head))


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("day,count\n", lambda i, n: f"{i},{n}"),
        ("time_s,temperature\n", lambda i, n: f"{i},{20 + n % 2}"),
        ("x,y\n", lambda i, n: f"{i},{np.sin(i)}"),
        ("", lambda i, n: f"{1700 + i} {50 + n % 3}"),
        ("", lambda i, n: f"{i},{n / 7}"),
        ("", lambda i, n: n),
        ("", lambda i, n: i),
        ("", lambda i, n: " ".join(str(n * k % 997) for k in range(1, 9))),
        ("name,mass_g\n", lambda i, n: f"sample {i},{n}"),
    ],
)
def test_other_tables_are_no_spectrum(head, row, reread):
    with pytest.raises(UnreadableFileError, match="not a spectrum"):
        reread(table(np.random.default_rng(1).integers(0, 1000, 365), row, head))


@pytest.mark.parametrize(("extra", "live_s"), [(0, 590.5), (1, None)])
def test_an_mcd_file_gives_its_times_only_to_its_own_spectrum(extra, live_s, samples, counts, saved, reread):
    saved(
        f"REPORT-FILE from 03/14/2024 05:06:07\nREALTIME: 600\nTOTALSUM: {counts.sum() + extra}\nLIVETIME: 590.5",
        "a.mcd",
    )
    spectrum = reread(samples["pairs"], "a.txt")
    assert spectrum.live_s == live_s
    assert "a.mcd" in spectrum.flags[0]
