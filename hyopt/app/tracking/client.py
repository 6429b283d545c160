"""The MLflow store. Importing it imports MLflow, so reach it through `connection.connect`."""

import json
import logging
import re
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from hyopt.analysis.records import Record
from hyopt.app.folders import ARTIFACTS, RESULT, read_json
from hyopt.app.tracking import secrets
from hyopt.app.tracking.database import prepare
from hyopt.app.tracking.direct_writer import DirectWriter
from hyopt.app.tracking.record import ID_TAG, RunData, run_data
from hyopt.app.tracking.settings import Mlflow, TrackingError
from hyopt.core.errors import InputError

# Its messages announce routine work, and may quote the URI. Faults still arrive as exceptions.
logging.getLogger("mlflow").setLevel(logging.CRITICAL)
PAGE = 1000
DOWNLOADS = 8


class MlflowStore:
    """One experiment in one MLflow store."""

    def __init__(self, tracking: Mlflow) -> None:
        self.tracking = tracking
        self._uri = secrets.reveal(tracking.uri)
        with self._explained():
            if tracking.database:
                prepare(tracking.database)
            if not tracking.is_server and not self._uri.startswith("databricks"):
                # MLflow would retry a database that does not open for minutes.
                sqlalchemy.create_engine(self._uri, poolclass=sqlalchemy.NullPool).connect().close()
            self.client = MlflowClient(self._uri)
            self.experiment_id = self._experiment()
            self._writer = DirectWriter(self._uri, self.experiment_id) if tracking.database else None

    def log(self, record: Record, files: Mapping[str, bytes]) -> None:
        """Add a run."""
        with self._explained():
            data = run_data(record)
            if not (self._writer and self._writer.add(data, files)):
                self._fill(
                    self.client.create_run(self.experiment_id, data.started, data.tags, data.name),
                    data,
                    files,
                )

    def log_once(self, record: Record, files: Mapping[str, bytes]) -> bool:
        """Add a run unless it is there, or complete one that was cut short. Tell whether that was needed."""
        with self._explained():
            same = f"tags.{ID_TAG} = '{record['run']['id']}'"
            found = self.client.search_runs([self.experiment_id], same, ViewType.ALL)
            if not found:
                self.log(record, files)
            elif found[0].info.status == "RUNNING" and found[0].info.lifecycle_stage == "active":
                self._fill(found[0], run_data(record), files)
            else:
                return False
        return True

    def latest_sweep(self) -> str:
        """The name of the sweep that ran last."""
        with self._explained():
            found = self.client.search_runs([self.experiment_id], "tags.sweep LIKE '%'", max_results=1)
        if not found:
            raise InputError(f"There is no sweep in {self.tracking.uri}. Run one with -m first.")
        return found[0].data.tags["sweep"]

    def runs(self, sweep: str) -> list[Run]:
        """All of a sweep's runs, whatever their status, newest first."""
        if re.search(r"['\"\\]", sweep):  # MLflow's filters cannot quote these, and no sweep's name has them.
            return []
        runs: list[Run] = []
        token = None
        with self._explained():
            while not runs or token:
                page = self.client.search_runs(
                    [self.experiment_id], f"tags.sweep = '{sweep}'", max_results=PAGE, page_token=token
                )
                if not page:
                    break
                runs, token = runs + page, page.token
        return runs

    def records(self, sweep: str) -> list[Record]:
        """Those of a sweep's searches. One that did not finish has only what tells it from the others."""

        def read(run: Run) -> Record:
            marks, status = run.data.tags, run.info.status
            if status != "FINISHED":
                about = marks | {"status": status, "started": run.info.start_time / 1000}
                return {"seed": int(run.data.params["seed"]), "run": about}
            saved = read_json(Path(marks.get("folder", ""), RESULT))
            return saved if saved.get("run", {}).get("id") == marks[ID_TAG] else self.record(run)

        runs = [run for run in self.runs(sweep) if run.data.tags.get("task") == "solve" and run.data.params]
        with ThreadPoolExecutor(DOWNLOADS) as pool:
            return list(pool.map(read, runs))

    def record(self, run: Run) -> Record:
        """A run's result.json."""
        with self._explained(), tempfile.TemporaryDirectory() as folder:
            return json.loads(
                Path(self._artifacts(run).download_artifacts("result.json", folder)).read_bytes()
            )

    def _fill(self, run: Run, data: RunData, files: Mapping[str, bytes]) -> None:
        """Each step can be repeated. The status comes last, so that a finished run is a whole one."""
        metrics = [Metric(key, value, data.ended, step) for key, value, step in data.metrics]
        self.client.log_batch(run.info.run_id, metrics, [Param(*pair) for pair in data.params.items()])
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            self._artifacts(run).log_artifacts(folder)
        self.client.set_terminated(run.info.run_id, data.status, data.ended)

    def _artifacts(self, run: Run) -> ArtifactRepository:
        """The client's own methods for files would first fetch the whole run again."""
        return get_artifact_repository(run.info.artifact_uri, tracking_uri=self._uri)

    def _experiment(self) -> str:
        name, database = self.tracking.experiment, self.tracking.database
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            try:
                files = database.with_name(ARTIFACTS).as_uri() if database else None
                return self.client.create_experiment(name, files)
            except MlflowException:  # Another process may have been quicker.
                if (experiment := self.client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage != "active":
            raise TrackingError(
                f"The experiment {name!r} was deleted. Restore it, or set tracking.experiment."
            )
        return experiment.experiment_id

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TrackingError:
            raise
        except Exception as error:  # MLflow, SQLAlchemy, requests and each driver have kinds of their own.
            cause: BaseException = error
            while deeper := cause.__cause__ or cause.__context__:
                cause = deeper
            reason = secrets.scrubbed(str(cause)).strip().partition("\n")[0][:600]
            raise TrackingError(f"MLflow at {self.tracking.uri} failed: {reason.rstrip('.')}.") from None
