"""Opening the store. MLflow takes seconds to import, so nothing does until then."""

import os
from functools import cache
from typing import TYPE_CHECKING

from hyopt.app.quick_imports import lasting_objects
from hyopt.app.tracking.settings import Mlflow

if TYPE_CHECKING:
    from hyopt.app.tracking.client import MlflowStore

# MLflow reads these on import. By default it sends telemetry, and retries a dead server for minutes.
MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "8",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


@cache
def connect(tracking: Mlflow) -> "MlflowStore":
    for name, value in MLFLOW_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    with lasting_objects():
        from hyopt.app.tracking.client import MlflowStore

        return MlflowStore(tracking)
