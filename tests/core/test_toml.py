import tomllib

import pytest

from lowcount.core.errors import SetupError
from lowcount.core.toml import read_toml
from lowcount.gamma.setups import Setup

CLEAN = """[sample]
height_mm = 20.5  # "a, b" = 1,5
container = { thickness_mm = 1.5, density_g_cm3 = 0.925, material = "C2H4" }
columns = [8,3080]
file = "Böden Süd/1,5 kg.spe"
"""


@pytest.fixture
def read(tmp_path):
    def read_back(content):
        (tmp_path / "a.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_toml(tmp_path / "a.toml")

    return read_back


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("20.5", "20,5").replace("1.5", "1,5").replace("0.925", "0,925"),
        CLEAN.replace(" = ", "\xa0=\xa0").replace("20.5", "20,5"),
        CLEAN.replace('"C2H4"', "“C2H4”"),
        f"Detector 2, room 14\nWritten by: A. N. Other\n\n{CLEAN}",
        f"```toml\n{CLEAN}```\n",
        f"# {''.join(chr(ord(letter) + 0xFEE0) for letter in 'cylinder')}\n{CLEAN}",
    ],
)
def test_as_people_type_it(typed, read):
    assert read(typed) == tomllib.loads(CLEAN)


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        (r'"C:\data\new\blank.spe"', r"C:\data\new\blank.spe"),
        (r'"runs\blank.spe"', r"runs\blank.spe"),
        (r'"\\server\u235.spe"', r"\\server\u235.spe"),
        (r'"runs\\M\u00e4rz.spe"', r"runs\März.spe"),
        (r"'runs\new.spe'", r"runs\new.spe"),
    ],
)
def test_windows_paths(typed, path, read):
    assert read(f"file = {typed}") == {"file": path}


@pytest.mark.parametrize("line", ["Cs-137 = 3,353", "Cs-137 = 3 353", "Cs-137 = 1,5,3", "mass = 5 kg", "ice_um: 5"])
def test_what_is_in_doubt_is_refused_with_its_line(line, read):
    with pytest.raises(SetupError, match=f"line 2.*{line}"):
        read(f"# Soil\n{line}\n[sample]\n")


def test_nuclides_in_any_spelling_and_a_wrong_value_by_its_key():
    standard = {"file": "a", "uncertainty_percent": 1, "activity_bq": {"cs137": 1, "60Co": 2, "AM-241": 3}}
    assert Setup.from_table({"standard": standard}).standard[0].nuclides == ["Cs-137", "Co-60", "Am-241"]
    with pytest.raises(SetupError, match=r"^standard\[1\].uncertainty_percent: should be a number.*'1 %'\)\.$"):
        Setup.from_table({"standard": standard | {"uncertainty_percent": "1 %"}})
