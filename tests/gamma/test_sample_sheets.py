from datetime import datetime

import pytest

from lowcount.gamma.members import members_of
from lowcount.gamma.sample_sheets import SampleSheet
from lowcount.transport.setups import Sample

JAR = Sample(shape="cylinder", diameter_mm=80, height_mm=100, material="water")  # half a litre


def members(folder, text, *given, files=("a.spe", "b.spe"), sample=JAR):
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    (folder / "sheet.csv").write_text(text, encoding="utf-8")
    return members_of([folder / name for name in given], None, SampleSheet.load(folder / "sheet.csv"), sample)


@pytest.mark.parametrize(
    "text",
    [
        "file,reference time\na.spe,2026-03-01T14:30",
        "file;Reference date\na.spe;01.03.2026 14:30",
        "file,reference_time\na.spe,3/1/26 2:30 PM\nb.spe,3/14/26 8:00 AM",
        "file,reference time\na.spe,01/03/2026 14:30\nb.spe,14/03/2026",
        "file,reference time (dd/mm/yyyy)\na.spe,01/03/2026 14:30",
        "file,reference time (mm/dd/yyyy hh:mm)\na.spe,03/01/2026 14:30",
        "file,reference date,reference time\na.spe,1-Mar-26,14:30",
        "file,reference time\na.spe,46082.6041666667",
        "file,reference time (yy/mm/dd)\na.spe,26/03/01 14:30",
        "file,reference time (mm.dd.yyyy)\na.spe,03.01.2026 14:30",
        "file,reference time (yyyy-mm-dd)\na.spe,01.03.26 14:30",
        "file,Reference\na.spe,2026-03-01 14:30",
    ],
)
def test_dates_as_spreadsheets_write_them(tmp_path, text):
    assert members(tmp_path, text)[0].details.reference_time == datetime(2026, 3, 1, 14, 30)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (",,03/01/2026", "could be swapped"),
        (",,26-03-01", "first or last"),
        (",,2026-03-01 14:30 CEST", "time zone"),
        (",,soon", "not a date"),
        (",,14:30", "not a date"),
        ("0 kg,,", "positive"),
        ("20,,", "has no unit"),
        (",1600,", "no sample has a density"),
    ],
)
def test_a_bad_cell_fails_its_own_file_only(tmp_path, cells, cause):
    bad, good = members(tmp_path, f"file,mass,density,reference time\na.spe,{cells}\nb.spe,1 kg,2,2026-01-01")
    assert cause in str(bad.error)
    assert "line 2" in str(bad.error)
    assert (good.error, good.details.mass_kg, good.details.density_g_cm3) == (None, 1, 2)


def test_the_fill_tells_grams_from_kilograms(tmp_path):
    text = "file,mass,density (kg/m3),mass uncertainty (g)\na.spe,800,1600,4\nb.spe,0.8,1600,"
    assert [m.details[:3] for m in members(tmp_path, text)] == [(0.8, 0.005, 1.6), (0.8, None, 1.6)]
    assert "has no unit" in str(members(tmp_path, text, sample=None)[0].error)


def test_files_are_found_as_people_name_them(tmp_path):
    files = "day/A.Spe", "day/007.spe", "day/007.rpt", "Müll.spe"
    found = members(tmp_path, "file,id\nDay/x\nday\\a.spe,1\nday/7,2\nmüll,3", files=files)
    assert [(m.given, m.details.name) for m in found[:3]] == [
        (tmp_path / "day/A.Spe", "1"),
        (tmp_path / "day/007.spe", "2"),
        (tmp_path / "Müll.spe", "3"),
    ]
    assert "not among the spectra" in str(found[3].error)


def test_a_row_never_serves_a_namesake_in_another_folder(tmp_path):
    files = "monday/a.spe", "tuesday/a.spe"
    tuesday, row = members(tmp_path, "file,mass\nmonday/a.spe,1 kg", "tuesday", files=files)
    assert "has no row" in str(tuesday.error)
    assert "not among" in str(row.error)
    assert "could mean" in str(members(tmp_path, "file,mass\na.spe,1 kg", "monday", "tuesday", files=files)[-1].error)


def test_one_file_may_be_picked_from_a_long_sheet_but_not_named_twice(tmp_path):
    text = "file,mass\na.spe,1 kg\nb.spe,1 kg\nb.spe,2 kg"
    assert [m.error for m in members(tmp_path, text, "a.spe")] == [None]
    assert "line 3, with other values" in str(members(tmp_path, text, "b.spe")[0].error)


def test_last_months_sheet_does_not_serve_files_that_are_numbered_alike(tmp_path):
    (tmp_path / "april").mkdir()
    for name, content in {"001.spe": "March", "april/001.spe": "April", "002.spe": "x", "april/002.spe": "x"}.items():
        (tmp_path / name).write_text(content)
    other, copy = members(tmp_path, "file,mass\n001,1 kg\n002,2 kg", "april", files=())
    assert "is another file" in str(other.error)
    assert copy.details.mass_kg == 2
    (own,) = members(tmp_path, "file,mass\n001,1 kg\napril/001,3 kg", "april/001.spe", files=())
    assert own.details.mass_kg == 3


def test_an_order_number_is_not_a_date(tmp_path):
    assert "order's number" in str(members(tmp_path, "file,Reference\na.spe,24117")[0].error)


def test_a_column_of_units_comes_before_the_fill(tmp_path):
    milligrams, pounds = members(tmp_path, "file,mass,unit\na.spe,900,mg\nb.spe,1,lb")
    assert milligrams.details.mass_kg == pytest.approx(9e-4)
    assert "unknown unit 'lb'" in str(pounds.error)
