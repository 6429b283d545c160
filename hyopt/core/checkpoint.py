"""Checkpoints: the arrays and numbers of a run's state in one .npz file, which holds no code.

Reading one fills in a freshly started state, so a checkpoint needs no knowledge of classes.
"""

import dataclasses
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hyopt.core.errors import InputError
from hyopt.core.files import replacing
from hyopt.core.pinning import Pinned

FORMAT = 1
_Place = tuple[str, Any, Any, Any]
"""A path, the value there, and its owner and key."""


def save(path: Path, identity: dict[str, Any], root: object) -> None:
    """Write everything that can change under `root`."""
    arrays: dict[str, Any] = {}
    numbers: dict[str, Any] = {}
    for name, value, _, _ in _leaves(root, "", None, None, set()):
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, np.void):
            numbers[name] = {field: value[field].item() for field in value.dtype.names or ()}
        elif isinstance(value, np.random.Generator):
            numbers[name] = value.bit_generator.state
        elif hasattr(value, "saved"):
            arrays.update({f"{name}:{key}": array for key, array in value.saved().items()})
        else:
            numbers[name] = value.item() if isinstance(value, np.generic) else value
    header = json.dumps({"format": FORMAT, "identity": identity, "numbers": numbers})
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load(path: Path, identity: dict[str, Any], root: object) -> dict[str, Any]:
    """Read a checkpoint into `root` and return its identity, refusing one that belongs to another run."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays["header"].tobytes())
        if header["format"] != FORMAT:
            raise InputError(f"{path} has checkpoint format {header['format']}. Upgrade hyopt to read it.")
        for key, ours in json.loads(json.dumps(identity)).items():
            if not _agrees(header["identity"][key], ours):
                raise InputError(
                    f"{path} was made with another {key}. Resume with the same, or start afresh."
                )
        for place in list(_leaves(root, "", None, None, set())):
            _restore(place, arrays, header["numbers"])
        return header["identity"]
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no checkpoint at {path}. Start afresh, or name another run.") from None
    except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged, or is not a checkpoint. Start afresh.") from None


def _agrees(saved: Any, ours: Any) -> bool:
    """In a list, None stands for anything."""
    if not isinstance(ours, list):
        return saved == ours
    return len(saved) == len(ours) and all(old in (None, new) for old, new in zip(saved, ours, strict=True))


def _restore(place: _Place, arrays: dict[str, Any], numbers: dict[str, Any]) -> None:
    name, value, owner, key = place
    if isinstance(value, np.void):
        for field, number in numbers[name].items():
            value[field] = number
    elif isinstance(value, np.random.Generator):
        value.bit_generator.state = numbers[name]
    elif hasattr(value, "restore"):
        prefix = f"{name}:"
        value.restore({path.removeprefix(prefix): a for path, a in arrays.items() if path.startswith(prefix)})
    elif isinstance(owner, tuple | Pinned):  # Kernels hold on to these arrays.
        value[...] = arrays[name]
    elif isinstance(owner, list | dict):
        owner[key] = arrays[name] if name in arrays else numbers[name]
    else:
        setattr(owner, key, arrays[name] if name in arrays else numbers[name])


def _leaves(value: Any, name: str, owner: Any, key: Any, seen: set[int]) -> Iterator[_Place]:
    if value is None or isinstance(value, bool | int | float | str | np.number | np.bool_):
        if not isinstance(owner, tuple | Pinned):
            yield name, value, owner, key
    elif isinstance(value, np.ndarray):
        if value.flags.writeable:
            yield name, value, owner, key
    elif id(value) not in seen:
        seen.add(id(value))
        if isinstance(value, np.void | np.random.Generator) or hasattr(value, "saved"):
            yield name, value, owner, key
        else:
            for child_key, child in _children(value):
                yield from _leaves(child, f"{name}/{child_key}", value, child_key, seen)


def _children(value: Any) -> list[tuple[Any, Any]]:
    if hasattr(value, "checkpointed"):
        return [(key, getattr(value, key)) for key in value.checkpointed]
    if dataclasses.is_dataclass(value):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, tuple | list):
        return list(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    raise InputError(f"A {type(value).__name__} cannot be checkpointed. Keep state in arrays and numbers.")
