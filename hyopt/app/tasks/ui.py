"""MLflow's user interface, on the store that the runs went to."""

import os
import socket
import subprocess
import sys

from pydantic import Field

from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.app.tracking import secrets
from hyopt.app.tracking.connection import MLFLOW_ENVIRONMENT, connect
from hyopt.core.errors import InputError
from hyopt.core.registry import register
from hyopt.reports.terminal import show

HOST = "127.0.0.1"


@register("task", "ui")
class Ui(Task):
    """Serve MLflow's UI to this machine alone, until Ctrl-C."""

    tracked = False
    port: int = Field(5000, ge=1, le=65535, description="The port on the loopback address.")

    def run(self, inputs: TaskInput) -> TaskOutput:
        tracking = inputs.tracking.mlflow()
        if tracking.is_server:
            return TaskOutput(summary=f"This server has its own UI. Open {tracking.uri} in a browser.")
        if tracking.database and not tracking.database.exists():
            raise InputError(
                f"There is no {tracking.database} yet. Run something first, or set tracking.uri."
            )
        try:
            socket.create_server((HOST, self.port)).close()
        except OSError as error:
            raise InputError(
                f"Port {self.port} is not free ({os.strerror(error.errno or 0)}). Set task.port."
            ) from None
        experiment = connect(tracking).experiment_id
        # By default MLflow starts 16 processes. The URI goes by the environment, where `ps` does not show it.
        environment = {
            **MLFLOW_ENVIRONMENT,
            **os.environ,
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            "MLFLOW_BACKEND_STORE_URI": secrets.reveal(tracking.uri),
        }
        options = [f"--host={HOST}", f"--port={self.port}", "--workers=1", "--uvicorn-opts=--log-level error"]
        address = f"http://{HOST}:{self.port}/#/experiments/{experiment}/runs?workflowType=machine_learning"
        show(f"Starting MLflow; Ctrl-C stops it. In a few seconds, open {address}")
        with subprocess.Popen([sys.executable, "-m", "mlflow", "ui", *options], env=environment) as server:
            try:
                status = server.wait()
            except KeyboardInterrupt:
                server.terminate()
                return TaskOutput()
        if status:
            raise InputError(f"MLflow's UI ended with status {status}; its own message is above.")
        return TaskOutput()
