import dataclasses
import json
from datetime import datetime

import numpy as np
import pytest

from lowcount.core.errors import BadValueError, MissingValueError, TooLargeError
from lowcount.gamma.spectrum import MAX_CHANNELS, Spectrum

FLAT = [4] * 64


def test_counts_are_a_read_only_copy():
    given = np.ones(64)
    spectrum = Spectrum(given, live_s=10)
    given[3] = 99
    assert spectrum.counts[3] == 1
    with pytest.raises(ValueError, match="read-only"):
        spectrum.counts[3] = 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"counts": [*FLAT, -1]}, "channel 64 has negative counts"),
        ({"counts": [float("nan"), *FLAT]}, "channel 0 holds nan"),
        ({"counts": [float("inf"), *FLAT]}, "channel 0 holds inf"),
        ({"counts": ["many"] * 64}, "not numbers"),
        ({"counts": [FLAT, FLAT]}, "shape"),
        ({"counts": [1, 2]}, "2 channels"),
        ({"live_s": 0}, "live time is zero"),
        ({"live_s": -5}, "live time .* impossible"),
        ({"live_s": float("nan")}, "live time .* impossible"),
        ({"live_s": 700, "real_s": 600}, "longer than the real time"),
        ({"start": "01/02/2024"}, "ISO 8601"),
    ],
)
def test_impossible_values_are_refused_by_cause(arguments, cause):
    with pytest.raises(BadValueError, match=cause):
        Spectrum(**{"counts": FLAT, **arguments})


def test_too_many_channels():
    assert Spectrum(np.zeros(MAX_CHANNELS)).channels == MAX_CHANNELS
    with pytest.raises(TooLargeError):
        Spectrum(np.zeros(MAX_CHANNELS + 1))


def test_a_real_time_cut_to_whole_seconds_may_be_below_the_live_time():
    assert Spectrum(FLAT, live_s=600.4, real_s=600).live_s == 600.4


@pytest.mark.parametrize("scale", [(5.0,), (0, -1), (3.9, 3e-157), (0, float("nan")), (0, 1, -1), (0, 1e300)])
def test_an_impossible_scale_is_dropped_with_a_note(scale):
    spectrum = Spectrum(FLAT, energy_coefficients=scale)
    assert spectrum.energy_coefficients is None
    assert "energy scale" in spectrum.flags[0]


def test_what_an_analysis_lacks_names_its_mend():
    with pytest.raises(MissingValueError, match=r"a\.csv: .*--live-time"):
        Spectrum(FLAT, source="a.csv").require_live_s()
    with pytest.raises(MissingValueError, match="no energy scale"):
        _ = Spectrum(FLAT).energies_kev


def test_replace_checks_again():
    spectrum = Spectrum(FLAT, live_s=10, real_s=11)
    assert dataclasses.replace(spectrum, live_s=9).live_s == 9
    with pytest.raises(BadValueError):
        dataclasses.replace(spectrum, live_s=20)


def test_json_and_summary():
    spectrum = Spectrum(FLAT, 90, 100, "2024-03-01T10:00", (1, 2, 0), title="<b>soil</b>")
    shown = json.loads(json.dumps(spectrum.to_dict()))
    assert spectrum.start == datetime(2024, 3, 1, 10)
    assert (shown["counts"], shown["live_s"], shown["real_s"]) == (FLAT, 90, 100)
    assert (shown["start"], shown["energy_coefficients"]) == ("2024-03-01T10:00:00", [1, 2])
    assert "10.00%" in repr(spectrum)
    assert "1.0 to 127.0 keV" in repr(spectrum)
    assert "<b>" not in spectrum._repr_html_()
    assert "not given" in repr(Spectrum(FLAT))
