import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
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
    monkeypatch.setattr("hyopt.core.evaluation.threads.WORTH_SHARING_SECONDS", 0)


@pytest.fixture(scope="session")
def data():
    """The folder of real tables and benchmark instances, which the repository does not hold."""
    if not os.environ.get("HYOPT_DATA"):
        pytest.skip("HYOPT_DATA is not set")
    return Path(os.environ["HYOPT_DATA"])


@pytest.fixture
def patients():
    """A small table with every kind of column. Only `marker` and `site` bear on the outcome."""
    rng = np.random.default_rng(1)
    rows = 300
    marker, site = rng.normal(size=rows), rng.choice(["North", "Süd Ost", "West, far"], rows)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 90, rows),
            "marker": (1000 + 400 * marker).round(2),
            "site": site,
            "smoker": rng.choice(["Yes", "No"], rows),
            "lab": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(0, 3, rows).round(1)),
            "died": (2 * marker + 2 * (site == "North") + rng.logistic(size=rows) > 1.5).astype(int),
        }
    )
