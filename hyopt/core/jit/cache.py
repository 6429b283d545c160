"""Numba's cache on disk, made safe for processes that share it. A bad entry is a miss."""

import atexit
import hashlib
import pickle
import shutil
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba import types
from numba.core.caching import FunctionCache, IndexDataCacheFile

import hyopt
from hyopt.core.jit.references import Reference

_LOCK_SECONDS = 10


class KernelCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, cache_folder()
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = usual
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, code: Any) -> None:
        # An entry that names a user's class would break the cache for programs without that class.
        if not any(map(_is_foreign, signature)):
            # A full disk, or one without locks, must not cost the answer.
            with suppress(OSError, NotImplementedError):
                super().save_overload(signature, code)


class _CheckedFiles(IndexDataCacheFile):
    """Each entry carries a checksum of its key and its code, since code for another signature would crash."""

    def save(self, key: Any, data: Any) -> None:
        from filelock import FileLock

        code = self._dump(data)
        with FileLock(f"{self._index_path}.lock", timeout=_LOCK_SECONDS):
            super().save(key, (_checksum(key, code), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # Unpickling a damaged file can raise anything.
            checksum, code = super().load(key)
            if checksum == _checksum(key, code):
                return pickle.loads(code)
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}


def source_version(root: Path) -> str:
    """A digest of a package's code. Numba itself overlooks changes to a callee or a constant in another file."""
    version = hashlib.sha256()
    for path in sorted(root.rglob("*.py")):
        version.update(path.relative_to(root).as_posix().encode() + b"\0" + path.read_bytes() + b"\0")
    return version.hexdigest()[:16]


def _checksum(key: Any, code: bytes) -> int:
    return zlib.crc32(code, zlib.crc32(repr(key).encode()))


def _is_foreign(kind: types.Type) -> bool:
    kind = kind.target if isinstance(kind, Reference) else kind
    if isinstance(kind, types.BaseNamedTuple) and not kind.instance_class.__module__.startswith("hyopt."):
        return True
    return isinstance(kind, types.BaseTuple) and any(map(_is_foreign, kind))


@cache
def cache_folder() -> str:
    """Each version of the code has its own folder."""
    version = source_version(Path(hyopt.__file__).parent)
    folder = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("hyopt"), version)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # Numba reads no folder that it cannot write to, such as one in an image.
        shared, folder = folder, Path(tempfile.mkdtemp(prefix="hyopt-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for entry in shared.glob("*/*.nb?"):
            with suppress(OSError):
                (folder / entry.parent.name).mkdir(exist_ok=True)
                shutil.copyfile(entry, folder / entry.parent.name / entry.name)
    return str(folder)
