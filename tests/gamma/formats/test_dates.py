from datetime import UTC, datetime

import pytest

from lowcount.gamma.formats.dates import read_start

MARCH_4 = datetime(2024, 3, 4, 17, 6, 7)


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-04T17:06:07",
        "2024/03/04 17:06:07",
        "04-Mar-2024 17:06:07",
        "March 4, 2024 05:06:07 PM",
        "04.03.24 17:06:07",
        "17:06:07 4 MAR 24",
        "Mon Mar  4 17:06:07 2024",
        "20240304T170607",
        "4.3.2024 17.06.07",
        "04-Mrz-2024 17:06:07",
        "2024/3/4 下午 05:06:07",
        "2024-03-04 PM 5:06:07",
    ],
)
def test_spellings_that_leave_no_doubt(text):
    assert read_start(text) == (MARCH_4, [])


@pytest.mark.parametrize("clock", ["18:06:07+01:00", "18:06:07+01", "17:06:07 UTC", "12:06:07 GMT-0500"])
def test_a_zone_is_kept_if_given(clock):
    assert read_start(f"2024-03-04T{clock}").time == MARCH_4.replace(tzinfo=UTC)


@pytest.mark.parametrize(("name", "month"), [("Okt", 10), ("déc.", 12), ("juin", 6), ("juil.", 7), ("ago", 8)])
def test_months_in_other_languages(name, month):
    assert read_start(f"4 {name} 2024 17:06:07").time == MARCH_4.replace(month=month)


@pytest.mark.parametrize(("text", "first"), [("03/04/2024 17:06:07", "month"), ("04/03/24 17:06:07", "day")])
def test_a_swappable_date_follows_its_format_and_says_so(text, first):
    time, [flag] = read_start(text, first)
    assert time == MARCH_4
    assert f"{first} first" in flag
    assert "decay correction" in flag


def test_other_words_are_not_taken_for_part_of_a_date():
    assert read_start("am 4.3.2024 um 12:06:07").time == MARCH_4.replace(hour=12)
    assert read_start("4 Mar 2024 17:06:07 (set by hand)").time in (None, MARCH_4)


def test_a_date_against_its_format_is_read_the_only_way_it_can_be():
    time, [flag] = read_start("25/03/2024 17:06:07", "month", certain=True)
    assert time == MARCH_4.replace(day=25)
    assert "against its format" in flag


@pytest.mark.parametrize(
    "text", ["03/04/2024 17:06:07", "31/31/2024 00:00:00", "1970-01-01T00:00:00", "day 7", "2024-03-04 25:00"]
)
def test_no_date_is_better_than_a_guess(text):
    time, [flag] = read_start(text)
    assert time is None
    assert "--start-time" in flag
