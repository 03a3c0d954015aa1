import numpy as np
import pytest

from lowcount.core.errors import UnreadableFileError
from lowcount.transport import Deposits

ARRAYS = {
    "event_id": [7, 3, 7, 5],
    "x_um": [0.0, 1, 2, 3],
    "y_um": [0.0, 0, 0, 0],
    "z_um": [1.0, 5, 4, 9],
    "edep_keV": [1.0, 4, 2, 0],
    "n_primaries": 10,
}


def loaded(folder, **changes):
    np.savez(folder / "list.npz", **{name: values for name, values in (ARRAYS | changes).items() if values is not None})
    return Deposits.load(folder / "list.npz")


def test_rows_in_any_order_become_numbered_events(tmp_path):
    deposits = loaded(tmp_path)
    assert deposits.event_edep_kev.tolist() == [4, 3]
    assert deposits.event_depth_um.tolist() == [5, 3]


def test_joining_selecting_and_saving_keep_the_events(tmp_path):
    both = Deposits.concatenate([loaded(tmp_path)] * 2)
    both.select(both.event_edep_kev < 4).save(tmp_path / "saved.npz")
    again = Deposits.load(tmp_path / "saved.npz")
    assert (again.event_id.tolist(), again.event_edep_kev.tolist(), again.n_primaries) == ([0, 0, 1, 1], [3, 3], 20)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edep_keV": None}, "no array 'edep_keV'"),
        ({"x_um": [0.0]}, "one entry per deposit"),
        ({"z_um": [1, np.nan, 1, 1]}, "not finite"),
        ({"z_um": [1, -2, 1, 1]}, "negative z_um"),
        ({"edep_keV": [1, -1, 1, 1]}, "negative"),
        ({"n_primaries": 1}, "n_primaries"),
        ({"version": 2}, "newer version"),
    ],
)
def test_bad_lists_are_refused(tmp_path, changes, message):
    with pytest.raises(UnreadableFileError, match=message):
        loaded(tmp_path, **changes)


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "list.npz").write_text("event_id,x_um")
    with pytest.raises(UnreadableFileError, match="not a deposit list"):
        Deposits.load(tmp_path / "list.npz")


def test_a_geant4_list_loads_whole(data):
    path = data / "geant4/E_tritium_events.npz"
    assert Deposits.load(path).event_edep_kev == pytest.approx(np.load(path)["event_edep_keV"], rel=1e-4)
