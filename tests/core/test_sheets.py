import pytest

from lowcount.core.errors import InputError
from lowcount.core.sheets import read_sheet

COLUMNS = {"file": ("file name",), "mass": ("weight",), "density": ()}
KG = {"kg": 1.0, "g": 1e-3}


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "sheet.csv").write_bytes(text.encode(encoding))
    sheet = read_sheet(tmp_path / "sheet.csv", COLUMNS, ["file"])
    return [(row.text("file"), row.quantity("mass", KG), row.number("density")) for row in sheet.rows]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("file,mass_kg,density\nMüll,1.2345,1.6\nb,1.48,\n", "utf-8"),
        ("File Name,Weight [g],Density\r\nMüll,1234.5,1.6\r\nb,1480,n/a\r\n,,\r\n", "utf-8-sig"),
        ("Proben März;;\r\n;;\r\nFILE;MASS (g);DENSITY\r\nMüll;1.234,5;1,6\r\n;;\r\nb;1.480;\r\n", "cp1252"),
        ("file\tmass\tdensity\nMüll\t1234,5 g\t1,6\nb\t1,48kg\t-\nTotal\t2,7\t\n", "utf-16"),
        ('sep=,\n"file","mass in g",note,density\r"Müll","1,234.5","a, b",1.6E+00\r# later\rb,"1,480"\r', "utf-8"),
        ("file;mass;density\n;g;-\nMüll;1 234,5;1,6\nfile;mass;density\nb;1480\n", "utf-8"),
    ],
)
def test_what_spreadsheets_save_reads_alike(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == [("Müll", pytest.approx(1.2345), 1.6), ("b", pytest.approx(1.48), None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file;mass (g)\na;1.234\n", "line 2.*decimals or thousands"),
        ('file,mass (kg)\na,0.5\nb,"1,234"\n', "line 3.*decimals or thousands"),
        ("file,mass (kg),density\na,0,5,1,6\n", "more cells than the heading"),
        ("file,mass\na,500\n", "has no unit"),
        ("file,mass (lb)\na,5\n", "unknown unit 'lb'"),
        ("file,mass (g)\na,#DIV/0!\n", "not a number"),
        ("file,mass (g)\na,1e999\n", "too large"),
        ("file,densty\na,1\n", "'densty' is not known.*'density'"),
        ("file,dry mass (g)\na,1\n", "'dry mass .* is not known"),
        ("file,mass (g),weight (g)\na,1,2\n", "both give the mass"),
        ("a.spe,0.5,1.6\n", "no column named 'file'"),
        ("file,mass\n,\n", "no rows"),
        ("PK\x03\x04 a workbook", "Save As"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
