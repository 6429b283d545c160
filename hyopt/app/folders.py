"""A run's folder: its result, and the note that MLflow has yet to hear of it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from hyopt.app.entry import FORMAT, Entry
from hyopt.app.tracking import Mlflow, Tracking
from hyopt.core import result
from hyopt.core.errors import InputError
from hyopt.core.files import replacing

RESULT = "result.json"
FAILURE = "failure.json"
"""Takes the place of a result, for a run that ended before it had one."""
TRUTH, TRUTHS = "truth.json", "truth"
"""An enumeration's table in its run's folder, and the folder in which later runs find it."""
CHECKPOINT = "checkpoint.npz"
PENDING = ".mlflow-pending.json"


class Busy(InputError):
    """Another process is at work in the folder."""


@dataclass(frozen=True)
class Parcel:
    """All that a run leaves behind, in a form that a worker can send to the driver."""

    folder: Path
    files: Mapping[str, bytes]
    entry: Entry | None = None

    @classmethod
    def of(
        cls, folder: Path, record: dict[str, Any], files: dict[str, bytes], tracking: Tracking
    ) -> "Parcel":
        """Put a record and its files together, with what MLflow is to show of them."""
        if record:
            is_bare = record.keys() == {"seed", "settings", "run"} and record["run"]["status"] != "FINISHED"
            entries = ({"format": result.FORMAT} | record).items()
            lines = ",\n".join(
                f" {json.dumps(key)}: {json.dumps(value, default=str)}" for key, value in entries
            )
            files = files | {FAILURE if is_bare else RESULT: f"{{\n{lines}\n}}\n".encode()}
        if "run" in record and isinstance(tracking, Mlflow):
            return cls(folder, files, Entry.of(record, list(files), tracking.uri, tracking.experiment))
        return cls(folder, files)

    def save(self) -> None:
        """The record comes last: once it is there, nothing else can be missing."""
        if self.entry:
            write(self.folder / PENDING, json.dumps(asdict(self.entry)).encode())
        for name in sorted(self.files, key=lambda name: name in (RESULT, FAILURE)):
            write(self.folder / name, self.files[name])
        if RESULT in self.files:
            (self.folder / FAILURE).unlink(missing_ok=True)

    def mark_logged(self) -> None:
        with suppress(OSError):  # It was never saved.
            (self.folder / PENDING).unlink()

    @classmethod
    def pending(cls, folder: Path) -> "Parcel | None":
        """What MLflow has missed of the run in this folder."""
        try:
            entry = _entry_reader().validate_python(read_json(folder / PENDING))
        except ValidationError:
            return None
        if entry.format != FORMAT or latest_record(folder).get("run", {}).get("id") != entry.id:
            return None
        names = [name for name in entry.files if name in {path.name for path in folder.iterdir()}]
        return cls(folder, {name: (folder / name).read_bytes() for name in names}, entry)


@cache
def _entry_reader() -> TypeAdapter[Entry]:
    return TypeAdapter(Entry)


def write(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def read_json(path: Path) -> dict[str, Any]:
    """A file's content, or nothing if it is absent or is none of ours."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def latest_record(folder: Path) -> dict[str, Any]:
    """The record of the last attempt at a run."""
    return read_json(folder / FAILURE) or read_json(folder / RESULT)


def is_finished(folder: Path, key: str, seed: int) -> bool:
    """Whether the folder holds the whole result of this setting and seed."""
    record = latest_record(folder)
    run = record.get("run", {})
    found = record.get("format"), record.get("seed"), run.get("setting_key"), run.get("status")
    return found == (result.FORMAT, seed, key, "FINISHED")


@contextmanager
def occupying(folder: Path, wait: bool = False) -> Iterator[None]:
    """Keep other processes from working in a folder. The lock ends with the process, however it dies."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / ".lock", timeout=-1 if wait else 0))
        except Timeout:
            raise Busy(f"Another process is at work in {folder}. Wait for it, or stop it.") from None
        except OSError:  # On a full or read-only disk the search goes on, and saving it reports the cause.
            pass
        yield
