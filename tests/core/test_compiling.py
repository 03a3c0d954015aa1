import errno
import importlib.util
import os
import sys

import pytest
from numba.core import caching

SOURCE = "from lowcount.core.compiling import kernel\n@kernel()\ndef answer():\n    return {}\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Write a module with a kernel, and return a function that imports it afresh, as a new process would."""

    def write(number):
        path = tmp_path / "loops.py"
        path.write_text(SOURCE.format(number))
        os.utime(path, (number, number))
        spec = importlib.util.spec_from_file_location("loops", path)

        def fresh():
            module = importlib.util.module_from_spec(spec)
            monkeypatch.setitem(sys.modules, "loops", module)
            spec.loader.exec_module(module)
            return module.answer

        return fresh

    return write


def comes_from_the_cache(answer):
    answer()
    return bool(answer.stats.cache_hits)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_compiled_again_and_mended(install, tmp_path, pattern):
    fresh = install(1)
    assert [comes_from_the_cache(fresh()) for _ in range(2)] == [False, True]
    for path in tmp_path.rglob(pattern):
        path.write_bytes(path.read_bytes()[:40])
    assert fresh()() == 1
    assert comes_from_the_cache(fresh())


def test_a_disk_that_fills_during_an_upgrade_leaves_no_old_code_in_use(install, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert install(1)()() == 1
    fresh = install(2)
    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", full)
    assert [fresh()(), fresh()()] == [2, 2]


def test_a_read_only_installation_uses_the_users_cache_or_none(install, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()  # so that no such folder can be made, whatever the user's rights
    monkeypatch.setattr(caching.AppDirs, "user_cache_dir", str(tmp_path / "home"))
    fresh = install(3)
    assert [comes_from_the_cache(fresh()) for _ in range(2)] == [False, True]
    monkeypatch.setattr(caching.AppDirs, "user_cache_dir", str(tmp_path / "__pycache__" / "home"))
    assert fresh()() == 3
