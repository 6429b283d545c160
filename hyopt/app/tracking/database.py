"""The file of an SQLite store: creating it, upgrading its schema, and following it when it moves."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import mlflow.db
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.store import db_migrations

from hyopt.app.folders import ARTIFACTS
from hyopt.app.tracking.record import ID_TAG
from hyopt.app.tracking.settings import SQLITE, TrackingError
from hyopt.core.files import replacing
from hyopt.reports.terminal import notify


def prepare(path: Path) -> None:
    """Make the database ready for the installed MLflow."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if not (path.exists() and path.stat().st_size):
            _create(path)
            return
        with closing(sqlite3.connect(path, timeout=30)) as database:
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
                _upgrade(database, path)
                _follow_move(database, path.with_name(ARTIFACTS))


def _create(path: Path) -> None:
    """MLflow's own creation breaks if two processes race or one is killed, so publish a whole file."""
    with _draft() as draft:
        MlflowClient(_uri(draft)).search_experiments(max_results=1)
        for suffix in ("-wal", "-shm"):  # Left by a database that was deleted.
            path.with_name(path.name + suffix).unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as source:
            _copy(source, path)


def _upgrade(database: sqlite3.Connection, path: Path) -> None:
    """MLflow's migrations are no transaction, so they run on a copy, which then replaces the content in one."""
    (revision,) = database.execute("SELECT version_num FROM alembic_version").fetchone()
    latest, *older = [
        script.revision for script in ScriptDirectory(db_migrations.__path__[0]).walk_revisions()
    ]
    if revision == latest:
        return
    if revision not in older:
        raise TrackingError(f"{path} was written by a newer MLflow. Upgrade MLflow, or set tracking.uri.")
    foreign = "SELECT 1 FROM runs WHERE run_uuid NOT IN (SELECT run_uuid FROM tags WHERE key = ?)"
    if database.execute(foreign, [ID_TAG]).fetchone():  # Their programs may need the older schema.
        raise TrackingError(
            f"{path} is from an older MLflow, and has runs of other programs. "
            f"Back it up, then run: mlflow db upgrade {_uri(path)}"
        )
    backup = path.with_name(f"{path.name}.{revision}.backup")
    _copy(database, backup)
    with _draft() as draft:
        _copy(database, draft)
        mlflow.db.upgrade.main([_uri(draft)], standalone_mode=False)
        with closing(sqlite3.connect(draft)) as upgraded:
            upgraded.backup(database)
    notify(f"Upgraded {path} for this version of MLflow. The earlier one is kept as {backup.name}.")


def _follow_move(database: sqlite3.Connection, artifacts: Path) -> None:
    """MLflow keeps absolute paths, while hyopt's artifacts lie beside the database."""
    new = artifacts.as_uri()
    places = (
        "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ? AND artifact_location != ?"
    )
    for (old,) in database.execute(places, [f"file:%/{ARTIFACTS}", new]).fetchall():
        if artifacts.exists() or not Path(url2pathname(urlsplit(old).path)).exists():
            with database:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE instr({column} || '/', :old || '/') = 1",
                        {"old": old, "new": new},
                    )


def _copy(source: sqlite3.Connection, path: Path) -> None:
    with _draft() as draft:
        with closing(sqlite3.connect(draft)) as target:
            source.backup(target)
            target.execute("PRAGMA journal_mode=WAL")  # Readers and writers no longer block each other.
        with replacing(path) as stream, draft.open("rb") as content:
            shutil.copyfileobj(content, stream)


@contextmanager
def _draft() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder, "draft.db")


def _uri(path: Path) -> str:
    return SQLITE + quote(path.as_posix())
