import numpy as np
import pandas as pd
import pytest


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
