import importlib
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from numba.core.caching import IndexDataCacheFile

import hyopt
from hyopt.core.evaluation.ledger import read
from hyopt.core.jit.cache import source_version

SOURCE = """
from hyopt.core.jit.decorators import kernel

@kernel()
def double(x):
    return 2 * x
"""


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes one kernel anew, as each process would. Its cache holds two signatures."""
    (tmp_path / "doubling.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)

    def make():
        sys.modules.pop("doubling", None)
        return importlib.import_module("doubling").double

    first = make()
    assert (first(1), first(0.25)) == (2, 0.5)
    yield make
    shutil.rmtree(first.stats.cache_path)


def test_an_edit_to_any_module_starts_another_cache(tmp_path):
    module = tmp_path / "deep" / "down" / "constants.py"
    module.parent.mkdir(parents=True)
    module.write_text("LIMIT = 1")
    versions = [source_version(tmp_path), source_version(tmp_path)]
    module.write_text("LIMIT = 2")
    versions.append(source_version(tmp_path))
    module.rename(tmp_path / "constants.py")
    assert versions[0] == versions[1] and len({*versions, source_version(tmp_path)}) == 3


def test_kernels_are_cached_under_the_version_of_the_whole_package():
    assert source_version(Path(hyopt.__file__).parent) in Path(read.stats.cache_path).parts


def empty_the_index(folder):
    next(folder.glob("*.nbi")).write_bytes(b"")


def cut_the_code(folder):
    for path in folder.glob("*.nbc"):
        path.write_bytes(path.read_bytes()[:99])


def exchange_the_code(folder):
    one, other = folder.glob("*.nbc")
    contents = one.read_bytes(), other.read_bytes()
    one.write_bytes(contents[1])
    other.write_bytes(contents[0])


@pytest.mark.parametrize("damage", [empty_the_index, cut_the_code, exchange_the_code])
def test_a_bad_entry_is_a_miss_and_is_replaced(fresh_kernel, damage):
    damage(Path(fresh_kernel().stats.cache_path))
    for hits in (0, 2):
        double = fresh_kernel()
        assert (repr(double(1)), double(0.25)) == ("2", 0.5)
        assert sum(double.stats.cache_hits.values()) == hits


def test_entries_that_are_saved_at_once_all_keep_their_own_code(fresh_kernel, monkeypatch):
    write = IndexDataCacheFile._save_index
    # The pause lets the others read an index that is about to change.
    monkeypatch.setattr(
        IndexDataCacheFile, "_save_index", lambda *arguments: time.sleep(0.002) or write(*arguments)
    )
    files, barrier = [fresh_kernel()._cache._cache_file for _ in range(4)], Barrier(4)

    def save(worker):
        barrier.wait()
        for entry in range(5):
            files[worker].save((worker, entry), (worker, entry))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(4)))
    keys = [(worker, entry) for worker in range(4) for entry in range(5)]
    assert [files[0].load(key) for key in keys] == keys
