"""The records of a sweep: from its folders where they are at hand, and otherwise from MLflow."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from hyopt.analysis.records import Record
from hyopt.app.folders import SWEEP, read_json, records_under
from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.record import ID_TAG
from hyopt.app.tracking.settings import Mlflow, Tracking
from hyopt.core.errors import InputError

_TAGGED = (
    "FROM runs JOIN tags USING (run_uuid) JOIN experiments USING (experiment_id) "
    "WHERE experiments.name = ? AND key = ?"
)


def sweep_records(name: str | None, outputs: Path, tracking: Tracking) -> tuple[str, list[Record]]:
    """The name of the sweep, by default the latest, and its records, whatever their status."""
    if isinstance(tracking, Mlflow) and not tracking.database:  # Other machines may have added to it.
        store = connect(tracking)
        return (name := name or store.latest_sweep()), store.records(name)
    name = name or _latest(outputs, tracking)
    if records := records_under(outputs / "sweeps" / name):
        deleted = {*_local(tracking, f"SELECT value {_TAGGED} AND runs.lifecycle_stage = 'deleted'", ID_TAG)}
        return name, [record for record in records if (record["run"].get("id"),) not in deleted]
    is_logged = isinstance(tracking, Mlflow) and tracking.database and tracking.database.exists()
    return name, connect(tracking.mlflow()).records(name) if is_logged else []


def _latest(outputs: Path, tracking: Tracking) -> str:
    sweeps = _local(tracking, f"SELECT max(start_time) / 1000.0, value {_TAGGED} GROUP BY value", "sweep")
    for path in sorted(outputs.glob(f"sweeps/*/{SWEEP}"), key=lambda path: -path.stat().st_mtime):
        sweeps.append((read_json(path).get("started", 0), path.parent.name))
    if not sweeps:
        raise InputError(f"There is no sweep in {outputs}. Run one with -m first.")
    return max(sweeps, key=lambda sweep: sweep[0])[1]


def _local(tracking: Tracking, query: str, tag: str) -> list[Any]:
    """Ask an SQLite store directly, since importing MLflow would take longer than the whole comparison."""
    if isinstance(tracking, Mlflow) and (path := tracking.database) and path.is_file():
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
            return database.execute(query, [tracking.experiment, tag]).fetchall()
    return []
