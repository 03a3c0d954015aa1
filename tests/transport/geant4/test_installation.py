import sys
from importlib.metadata import PackageNotFoundError

import pytest

from lowcount.core.errors import BadValueError, MissingExtraError
from lowcount.transport.engines import as_engine, engine_name
from lowcount.transport.geant4 import find_installation, installation

MEMBERS = ("EMLOW8.8/livermore", "ENSDFSTATE3.0/ENSDFSTATE.dat", "PhotonEvaporation6.1.2/z14.a28")


@pytest.fixture(autouse=True)
def bindings_without_data(monkeypatch, tmp_path):
    for name in ("G4LEDATA", "G4ENSDFSTATEDATA", "G4LEVELGAMMADATA", "GEANT4_DATA_DIR", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "python"))
    monkeypatch.setattr(installation, "version", lambda _: "0.1.3")


def lay_out(folder, members=MEMBERS):
    for member in members:
        (folder / member).mkdir(parents=True)


@pytest.mark.parametrize(
    ("variable", "inside", "prefix"),
    [
        ("CONDA_PREFIX", "share/Geant4/data", ""),
        ("GEANT4_DATA_DIR", "share/Geant4/data", ""),
        ("GEANT4_DATA_DIR", "", "G4"),
    ],
)
def test_data_is_found_in_conda_s_and_in_geant4_s_layout(monkeypatch, tmp_path, variable, inside, prefix):
    lay_out(tmp_path / inside, [prefix + member for member in MEMBERS])
    monkeypatch.setenv(variable, str(tmp_path))
    variables = find_installation().variables
    assert variables["G4LEDATA"] == str((tmp_path / inside / f"{prefix}EMLOW8.8").resolve())
    assert variables["GEANT4_DATA_DIR"], "the bindings would download without it"
    assert engine_name(as_engine(" Geant4")) == "geant4"
    assert "geant4_pybind" not in sys.modules


def test_a_missing_data_set_is_named_with_the_install_command(monkeypatch, tmp_path):
    lay_out(tmp_path, MEMBERS[:1])
    monkeypatch.setenv("GEANT4_DATA_DIR", str(tmp_path))
    with pytest.raises(MissingExtraError, match=r"ENSDFSTATE 3\.0.*micromamba create .* geant4-data-emlow=8\.8"):
        find_installation()


def test_a_variable_that_names_the_wrong_folder_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("G4LEDATA", str(tmp_path))
    with pytest.raises(MissingExtraError, match="G4LEDATA is"):
        find_installation()


@pytest.mark.parametrize("command", ["efficiency", "physics", "simulate -o frames"])
def test_commands_say_how_to_install_the_missing_extra(cli, monkeypatch, tmp_path, command):
    def absent(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr(installation, "version", absent)
    monkeypatch.chdir(tmp_path)
    finished = cli("tritium", *command.split(), "--engine", "geant4")
    assert (finished.status, finished.out) == (2, "")
    assert 'pip install "geant4-pybind' in finished.err
    assert not list(tmp_path.iterdir())


def test_a_mistyped_engine_gets_a_suggestion():
    with pytest.raises(BadValueError, match="Did you mean 'geant4'"):
        as_engine("geant")
