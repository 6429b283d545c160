"""Where runs are logged."""

import os
import shlex
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import quote, unquote, urlsplit

from pydantic import Field

from hyopt.app.tracking import secrets
from hyopt.core.errors import InputError
from hyopt.core.registry import Component, register

SQLITE = "sqlite:///"


class TrackingError(InputError):
    """The store cannot be reached, or refuses a run."""


class Tracking(Component):
    """A place for the record of runs."""

    group: ClassVar[str] = "tracking"

    def located(self, outputs: Path) -> Self:
        """The same choice, independent of the working directory and the environment."""
        return self

    def mlflow(self) -> Mlflow:
        """The choice, for a task that cannot do without MLflow."""
        if not isinstance(self, Mlflow):
            raise InputError(f"This task needs MLflow, so it cannot run with {self.label()}.")
        return self

    def command(self, task: str, outputs: Path, folder: Path | None = None) -> str:
        """The command that runs a task on this store."""
        words = ["python", "-m", "hyopt", f"task={task}"]
        if outputs != Path("outputs"):
            words.append(f"outputs={outputs}")
        if folder and not folder.absolute().is_relative_to(outputs.absolute()):
            words.append(f"task.folder={folder}")
        return shlex.join(words + self.words(outputs))

    def words(self, outputs: Path) -> list[str]:
        """The overrides that choose it."""
        return [self.label()]


@register("tracking", "none")
class NoTracking(Tracking):
    """Only write the run's folder."""


@register("tracking", "mlflow")
class Mlflow(Tracking):
    """Log every run to MLflow."""

    uri: str = Field(
        "", description="The store. By default MLFLOW_TRACKING_URI, or SQLite in outputs/mlflow.db."
    )
    experiment: str = Field("hyopt", min_length=1, max_length=250, description="MLflow's experiment.")

    @property
    def database(self) -> Path | None:
        """The file of an SQLite store."""
        return Path(unquote(self.uri.removeprefix(SQLITE))) if self.uri.startswith(SQLITE) else None

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def located(self, outputs: Path) -> Self:
        uri = secrets.conceal(self.uri or os.environ.get(secrets.VARIABLE, ""))
        database = self.replace(uri=uri).database if uri else outputs / "mlflow.db"
        if database:  # Unless the path is encoded, a `?` or a `%` in it silently names another file.
            uri = SQLITE + quote(database.absolute().as_posix())
        elif uri.startswith("file:") or not ("://" in uri or uri == "databricks"):
            raise InputError(f"tracking.uri={uri} is no store. Use sqlite:///file.db or http://host:port.")
        return self.replace(uri=uri)

    def server_is_down(self) -> bool:
        """A quick probe, so that users need not wait for the end of a long run to hear of it."""
        if not self.is_server:
            return False
        import requests

        try:
            address = urlsplit(self.uri)
            requests.head(f"{address.scheme}://{address.netloc.rpartition('@')[2]}/health", timeout=2)
        except requests.exceptions.SSLError:  # It answers, and MLflow has its own settings for certificates.
            return False
        except requests.RequestException, ValueError:
            return True
        return False

    def words(self, outputs: Path) -> list[str]:
        words = [] if self.database == (outputs / "mlflow.db").absolute() else [f"tracking.uri={self.uri}"]
        return words + [f"tracking.experiment={self.experiment}"] * (self.experiment != Mlflow().experiment)
