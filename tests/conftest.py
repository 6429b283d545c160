import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MPLBACKEND"] = "agg"

# A shell starts background jobs with Ctrl-C ignored, and the tests that press it would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def eager_threads(monkeypatch):
    """Share even the quickest work among threads, which would otherwise leave a test's objectives to one."""
    monkeypatch.setattr("hyopt.core.workers.WORTH_SHARING_SECONDS", 0)


@pytest.fixture(scope="session")
def data():
    """The folder of real tables and benchmark instances, which the repository does not hold."""
    if not os.environ.get("HYOPT_DATA"):
        pytest.skip("HYOPT_DATA is not set")
    return Path(os.environ["HYOPT_DATA"])
