"""Adding a run to an SQLite store in one transaction. MLflow's client takes a dozen, and longer than a short search."""

import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import sqlalchemy

from hyopt.app.tracking.record import RunData

_METRIC = "run_uuid key value timestamp step is_nan"
_COLUMNS = {
    "runs": "run_uuid name source_type source_name entry_point_name user_id status start_time end_time "
    "source_version lifecycle_stage artifact_uri experiment_id deleted_time",
    "tags": "run_uuid key value",
    "params": "run_uuid key value",
    "metrics": _METRIC,
    "latest_metrics": _METRIC,
}
_AS_THE_CLIENT = {
    "source_type": "UNKNOWN",
    "source_name": "",
    "entry_point_name": "",
    "source_version": "",
    "user_id": "unknown",
    "lifecycle_stage": "active",
}
_PLACE = "SELECT artifact_location FROM experiments WHERE experiment_id = ? AND lifecycle_stage = 'active'"


class DirectWriter:
    """Writes the rows that the client would, as long as MLflow's tables have exactly the columns that it knows."""

    def __init__(self, uri: str, experiment_id: str) -> None:
        self._engine = sqlalchemy.create_engine(uri, connect_args={"timeout": 30})
        self._experiment = int(experiment_id)
        schema = sqlalchemy.MetaData()
        schema.reflect(self._engine, only=lambda name, _: name in _COLUMNS, resolve_fks=False)
        found = {name: set(table.columns.keys()) for name, table in schema.tables.items()}
        self._tables = (
            schema.tables if found == {name: set(own.split()) for name, own in _COLUMNS.items()} else None
        )

    def add(self, data: RunData, files: Mapping[str, bytes]) -> bool:
        """Tell whether it could. The files come first, so that a run in the store is a whole one."""
        if self._tables is None:
            return False
        with self._engine.begin() as database:
            place = database.exec_driver_sql(_PLACE, (self._experiment,)).scalar() or ""
            if not place.startswith("file:///"):
                return False
            run_id = uuid.uuid4().hex
            uri = f"{place.rstrip('/')}/{run_id}/artifacts"
            (folder := Path(url2pathname(urlsplit(uri).path))).mkdir(parents=True)
            for name, content in files.items():
                (folder / name).write_bytes(content)
            for table, rows in self._rows(data, uri).items():
                if rows:
                    database.execute(
                        self._tables[table].insert(), [row | {"run_uuid": run_id} for row in rows]
                    )
        return True

    def _rows(self, data: RunData, uri: str) -> dict[str, list[dict[str, Any]]]:
        run = {"name": data.name, "status": data.status, "start_time": data.started, "end_time": data.ended}
        points = [
            {"key": key, "value": value, "timestamp": data.ended, "step": step, "is_nan": False}
            for key, value, step in data.metrics
        ]
        return {
            "runs": [run | _AS_THE_CLIENT | {"artifact_uri": uri, "experiment_id": self._experiment}],
            "tags": [
                {"key": key, "value": value}
                for key, value in (data.tags | {"mlflow.runName": data.name}).items()
            ],
            "params": [{"key": key, "value": value} for key, value in data.params.items()],
            "metrics": points,
            "latest_metrics": list({point["key"]: point for point in points}.values()),
        }
