import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

import hyopt
from hyopt.app.cli import main
from hyopt.app.components import load_components
from hyopt.app.tracking.connection import MLFLOW_ENVIRONMENT, connect
from hyopt.app.tracking.settings import Mlflow
from hyopt.core import registry

PLUGIN = ["plugins=plugin.py", "problem=binary", "algo=guess", "budget.limit=60"]


class Completed(NamedTuple):
    status: int
    out: str
    err: str


class Project:
    """An empty working directory that holds the plug-in plugin.py, and ways to run hyopt in it."""

    def __init__(self, folder, capfd):
        self.folder, self.capfd = folder, capfd
        shutil.copy(Path(__file__).with_name("plugin.py"), folder)

    def hyopt(self, *words):
        """In this process, which saves seconds of imports."""
        return Completed(main(list(map(str, words))), *self.capfd.readouterr())

    def guess(self, *words):
        return self.hyopt(*PLUGIN, *words)

    def edit_plugin(self, old, new):
        """The next command imports it anew, as another process would."""
        Path("plugin.py").write_text(Path("plugin.py").read_text().replace(old, new) + "# edited\n")
        del sys.modules["plugin"]

    def start(self, *words, prefix=(), **options):
        """The plugin's command in a process of its own."""
        command = [*prefix, sys.executable, "-m", "hyopt", *PLUGIN, *words]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def finish(self, process):
        out, err = process.communicate(timeout=600)
        return Completed(process.returncode, out, err)

    def records(self, under="outputs"):
        paths = sorted(Path(under).rglob("result.json"))
        return [json.loads(path.read_bytes()) for path in paths if "mlartifacts" not in path.parts]

    def answers(self, under="outputs"):
        """What must not depend on how the runs were launched."""
        return {
            (record["run"]["setting_key"], record["seed"]): (
                record["top"],
                record["metrics"].get("top_k_recovery"),
            )
            for record in self.records(under)
        }

    def logged(self, uri="", outputs="outputs"):
        store = connect(Mlflow(uri=uri).located(Path(outputs)))
        return store.client.search_runs([store.experiment_id])

    def wait_for(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def free_port(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    def fetch(self, url):
        """The content at an address, or None if nothing answers."""
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=20).read()
        except OSError:
            return None

    @contextmanager
    def server(self, port, database):
        """A real `mlflow server` on the loopback address."""
        place = self.folder / "server"
        place.mkdir(exist_ok=True)
        shutil.copy(database, place / "mlflow.db")
        command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
        command += ["--workers", "1", "--backend-store-uri", "sqlite:///mlflow.db"]
        environment = os.environ | MLFLOW_ENVIRONMENT | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        environment.pop("MLFLOW_TRACKING_URI", None)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=place, env=environment, **quiet) as process:
            try:
                self.wait_for(
                    lambda: process.poll() is not None or self.fetch(f"http://127.0.0.1:{port}/health")
                )
                assert process.poll() is None
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


@pytest.fixture
def project(tmp_path, monkeypatch, capfd):
    load_components()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("PYTHONPATH", str(Path(hyopt.__file__).parents[1]))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")
    known = {group: dict(members) for group, members in registry._registered.items()}
    yield Project(tmp_path, capfd)
    sys.modules.pop("plugin", None)
    registry._registered.clear()
    registry._registered.update(known)


@pytest.fixture(scope="session")
def blank_database(tmp_path_factory):
    os.environ.update(MLFLOW_ENVIRONMENT)
    from hyopt.app.tracking.database import prepare

    path = tmp_path_factory.mktemp("blank") / "mlflow.db"
    prepare(path)
    return path


@pytest.fixture
def tracked(project, blank_database):
    """A project whose outputs already have a database, which takes seconds to create."""
    Path("outputs").mkdir()
    shutil.copy(blank_database, "outputs/mlflow.db")
    return project
