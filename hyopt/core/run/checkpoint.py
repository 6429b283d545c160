"""Checkpoints: the arrays and numbers of a run's state in one .npz file, which holds no code.

Reading one fills in a freshly started state, so a checkpoint needs no knowledge of classes.
"""

import dataclasses
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hyopt.core.arrays import Array
from hyopt.core.errors import InputError
from hyopt.core.files import read_arrays, replacing
from hyopt.core.jit.structs import Pinned
from hyopt.migrations.checkpoint import AS_STARTED, CHECKPOINT
from hyopt.migrations.format import UnknownFormat

Entries = dict[str, Any]
"""Arrays and numbers, by their paths from the root of a state."""
_Place = tuple[str, Any, Any, Any]
"""A path, the value there, and its owner and key."""


@dataclasses.dataclass(frozen=True)
class Identity:
    """Which run a checkpoint belongs to."""

    traits: list[str]
    settings: dict[str, Any]
    """By config group, without the budget."""
    unit: str
    limit: float | None
    rescoring_in_budget: bool
    seed: int
    top_k: int
    start: str

    def with_changes_marked(self, traits: list[str]) -> Identity:
        """Mark as `name=` what has changed to give these traits. What a run changes, such as a log, is no input."""
        now = {*traits}
        marked = {trait if trait in now else f"{trait.partition('=')[0]}=" for trait in self.traits}
        return dataclasses.replace(self, traits=sorted(marked))


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    path: Path
    identity: Identity
    entries: Entries

    @classmethod
    def read(cls, path: Path) -> Checkpoint:
        with _explained(path):
            arrays = read_arrays(path)
            header = json.loads(arrays.pop("header").tobytes())
            for name, shape in header.get("packed", {}).items():
                arrays[name] = (
                    np.unpackbits(arrays[name], count=math.prod(shape)).view(np.int8).reshape(shape)
                )
            content = CHECKPOINT.upgraded({**header, "entries": header["numbers"] | arrays})
            return cls(path, Identity(**content["identity"]), content["entries"])

    def write(self) -> None:
        arrays: Entries = {key: value for key, value in self.entries.items() if isinstance(value, np.ndarray)}
        numbers = {key: value for key, value in self.entries.items() if key not in arrays}
        packed = {key: array.shape for key, array in arrays.items() if _holds_bits(array)}
        arrays |= {key: np.packbits(arrays[key]) for key in packed}
        header = json.dumps(
            {
                "format": CHECKPOINT.version,
                "identity": vars(self.identity),
                "numbers": numbers,
                "packed": packed,
            }
        )
        with replacing(self.path) as stream:
            np.savez(stream, allow_pickle=False, header=np.frombuffer(header.encode(), np.uint8), **arrays)

    def restore(self, root: object) -> None:
        """Fill in a freshly started state."""
        new = tuple(f"{path}/" for path, value in self.entries.items() if value is AS_STARTED)
        with _explained(self.path):
            for place in list(_leaves(root, "", None, None, set())):
                if not f"{place[0]}/".startswith(new):
                    _restore(place, self.entries)


def snapshot(root: object) -> Entries:
    """A copy of everything that can change under `root`."""
    entries: Entries = {}
    for name, value, _, _ in _leaves(root, "", None, None, set()):
        if isinstance(value, np.ndarray):
            entries[name] = value.copy()
        elif isinstance(value, np.void):
            entries |= {f"{name}/{field}": value[field].item() for field in value.dtype.names or ()}
        elif isinstance(value, np.random.Generator):
            entries[name] = value.bit_generator.state
        elif hasattr(value, "saved"):
            entries |= {f"{name}/{key}": array.copy() for key, array in value.saved().items()}
        else:
            entries[name] = value.item() if isinstance(value, np.generic) else value
    return entries


def _holds_bits(array: Array) -> bool:
    return array.dtype == np.int8 and int(array.view(np.uint8).max(initial=0)) <= 1


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnknownFormat as error:
        raise InputError(f"{path} cannot be resumed: {error}.") from None
    except FileNotFoundError:
        raise InputError(f"There is no checkpoint at {path}. Start afresh, or name another run.") from None
    except OSError, ValueError, LookupError, TypeError, RuntimeError:
        raise InputError(f"{path} is damaged, or is not a checkpoint. Start afresh.") from None


def _restore(place: _Place, entries: Entries) -> None:
    name, value, owner, key = place
    if isinstance(value, np.void):
        for field in value.dtype.names or ():
            if (number := entries[f"{name}/{field}"]) is not AS_STARTED:
                value[field] = number
    elif isinstance(value, np.random.Generator):
        value.bit_generator.state = entries[name]
    elif hasattr(value, "restore"):
        prefix = f"{name}/"
        value.restore(
            {path.removeprefix(prefix): a for path, a in entries.items() if path.startswith(prefix)}
        )
    elif isinstance(owner, tuple | Pinned):  # Kernels hold on to these arrays.
        value[...] = entries[name]
    elif isinstance(owner, list | dict):
        owner[key] = entries[name]
    else:
        setattr(owner, key, entries[name])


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
