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
    ],
)
def test_spellings_that_leave_no_doubt(text):
    assert read_start(text) == (MARCH_4, [])


def test_a_zone_is_kept_only_if_given():
    assert read_start("2024-03-04T18:06:07+01:00").time == MARCH_4.replace(tzinfo=UTC)


@pytest.mark.parametrize(("text", "first"), [("03/04/2024 17:06:07", "month"), ("04/03/24 17:06:07", "day")])
def test_a_swappable_date_follows_its_format_and_says_so(text, first):
    time, [flag] = read_start(text, first)
    assert time == MARCH_4
    assert f"{first} first" in flag
    assert "decay correction" in flag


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
