"""A run's folder: its result, and the note that MLflow has yet to hear of it."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from hyopt.core import result
from hyopt.core.errors import InputError
from hyopt.core.files import replacing

RESULT = "result.json"
FAILURE = "failure.json"
"""Takes the place of a result, for a run that ended before it had one."""
TRUTH, TRUTHS = "truth.json", "truth"
"""An enumeration's table in its run's folder, and the folder in which later runs find it."""
CHECKPOINT = "checkpoint.npz"
CONFIG = "config.yaml"
FOLDS = "folds.json"
SWEEP = "sweep.json"
RULE, REPORT = "rule.json", "report.html"
PENDING = ".mlflow-pending.json"
ARTIFACTS = "mlartifacts"
CONTINUED = "continued"
"""The subfolder in which a finished run goes on, so that its files stay whole until it has finished again."""
_FROM_RESULT = (RULE, REPORT, "coefficients.csv", TRUTH)
OWN_NAMES = (CONFIG, RESULT, FAILURE, CHECKPOINT, FOLDS, SWEEP, CONTINUED, *_FROM_RESULT)


class FolderBusy(InputError):
    """Another process is at work in the folder."""


class Pending(BaseModel):
    """The note that a run's folder keeps until MLflow has the run."""

    model_config = ConfigDict(defer_build=True)

    format: Literal[1] = 1
    id: str
    uri: str
    experiment: str
    files: list[str]


@dataclass(frozen=True)
class RunFiles:
    """All that a run leaves behind, in a form that a worker can send to the driver."""

    folder: Path
    record: dict[str, Any]
    files: Mapping[str, bytes]
    """The record is among them."""
    pending: Pending | None = None

    @classmethod
    def of(cls, folder: Path, record: dict[str, Any], files: dict[str, bytes]) -> Self:
        if record:
            is_bare = record.keys() == {"seed", "settings", "run"} and record["run"]["status"] != "FINISHED"
            entries = ({"format": result.FORMAT} | record).items()
            lines = ",\n".join(
                f" {json.dumps(key)}: {json.dumps(value, default=str)}" for key, value in entries
            )
            files = files | {FAILURE if is_bare else RESULT: f"{{\n{lines}\n}}\n".encode()}
        return cls(folder, record, files)

    @classmethod
    def unlogged(cls, folder: Path) -> Self | None:
        """What MLflow has missed of the run in this folder."""
        try:
            pending, record = Pending(**read_json(folder / PENDING)), latest_record(folder)
        except ValidationError:
            return None
        if record.get("run", {}).get("id") != pending.id:
            return None
        names = [name for name in pending.files if name in {path.name for path in folder.iterdir()}]
        return cls(folder, record, {name: (folder / name).read_bytes() for name in names}, pending)

    def save(self) -> None:
        """The record comes last: once it is there, nothing else can be missing."""
        if self.pending:
            write(self.folder / PENDING, self.pending.model_dump_json().encode())
        for name in _FROM_RESULT if RESULT in self.files else ():
            if name not in self.files:
                (self.folder / name).unlink(missing_ok=True)
        for name in sorted(self.files, key=lambda name: (name in (RESULT, FAILURE), name == REPORT)):
            write(self.folder / name, self.files[name])
        if RESULT in self.files:
            (self.folder / FAILURE).unlink(missing_ok=True)

    def mark_logged(self) -> None:
        with suppress(OSError):  # It was never saved.
            (self.folder / PENDING).unlink()


def write(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def read_json(path: Path) -> dict[str, Any]:
    """A file's content, or nothing if it is absent or is none of ours."""
    try:
        content = json.loads(path.read_bytes())
    except OSError, ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def latest_record(folder: Path) -> dict[str, Any]:
    """The record of the last attempt at a run."""
    return read_json(folder / FAILURE) or read_json(folder / RESULT)


class _WithoutTop(dict[str, Any]):
    """A record that reads its finalists, which are most of its file, only when they are asked for."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with suppress(OSError, ValueError, TypeError):
            self.update(json.loads(re.sub(rb'\n "top": \[.*\],', b"", path.read_bytes(), count=1)))

    def __missing__(self, key: str) -> Any:
        return self.setdefault(key, read_json(self._path)[key])


def records_under(folder: Path) -> list[dict[str, Any]]:
    """The latest record of each run in a folder and its subfolders."""
    records = []
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = sorted({*subfolders} - {CONTINUED, ARTIFACTS})
        if name := next((name for name in (FAILURE, RESULT) if name in names), None):
            records.append(_WithoutTop(Path(place, name)))
    return [each for each in records if each.get("format") == result.FORMAT and "run" in each]


def is_finished(folder: Path, key: str, seed: int) -> bool:
    """Whether the folder holds the whole result of this setting and seed."""
    record = latest_record(folder)
    run = record.get("run", {})
    found = record.get("format"), record.get("seed"), run.get("setting_key"), run.get("status")
    return found == (result.FORMAT, seed, key, "FINISHED")


def lacks_report(folder: Path) -> bool:
    """Whether a choice of variables was stopped between its result and its report."""
    return (folder / RULE).exists() and (folder / CHECKPOINT).exists() and not (folder / REPORT).exists()


def refuse_taken(folder: Path, names: Iterable[str]) -> None:
    """A new run replaces nothing."""
    for name in names:
        if (folder / name).exists():
            has_run = latest_record(folder) or (folder / CHECKPOINT).exists() or any(folder.glob("seed_*"))
            other = f", or continue that run with resume={folder}" if has_run else ""
            raise InputError(f"{folder} already has a {name}. Set hydra.run.dir to another folder{other}.")


def has_finished(folder: Path) -> bool:
    """Whether the folder holds a whole result, of whichever setting."""
    return latest_record(folder).get("run", {}).get("status") == "FINISHED"


def working_folder(folder: Path) -> Path:
    """Where further work on the run in this folder is done."""
    return folder / CONTINUED if has_finished(folder) else folder


def copy_missing(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).exists() and not (target / name).exists():
            write(target / name, (source / name).read_bytes())


def promote(continued: Path) -> None:
    """Put a continuation that has finished in the place of the run that it went on from."""
    for name in (*_FROM_RESULT, CHECKPOINT, FOLDS):
        if not (continued / name).exists():
            (continued.parent / name).unlink(missing_ok=True)
    for path in sorted(continued.iterdir(), key=lambda path: (path.name == CONFIG, path.name == RESULT)):
        path.replace(continued.parent / path.name)
    continued.rmdir()


@contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Keep other processes from working in a folder. The lock ends with the process, however it dies."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / ".lock", timeout=-1 if wait else 0))
        except Timeout:
            raise FolderBusy(f"Another process is at work in {folder}. Wait for it, or stop it.") from None
        except OSError:  # On a full or read-only disk the search goes on, and saving it reports the cause.
            pass
        yield
