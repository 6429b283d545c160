"""Stored files: a kill or a full disk never leaves half of one, and a damaged archive is never parsed."""

import io
import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hyopt.core.arrays import Array
from hyopt.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, content: bytes) -> None:
    """Write a file whose name the user gave."""
    try:
        with replacing(path) as stream:
            stream.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def read_arrays(path: Path) -> dict[str, Array]:
    """Read what `np.savez` wrote, or raise ValueError. `np.load` would parse an array before its checksum is tested."""
    try:
        with zipfile.ZipFile(path) as archive:
            # The index has no checksum, and a false comment in it hides the members that follow.
            if any(each.comment or each.compress_type != zipfile.ZIP_STORED for each in archive.infolist()):
                raise zipfile.BadZipFile
            return {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
            }
    except (EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged.") from error
