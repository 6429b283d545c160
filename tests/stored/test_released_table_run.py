"""A run of release 0.1.0 on a table that today's defaults would refuse, and code otherwise.

The workbook has a rival sheet. Its table has percentages, a level of one row, `#REF!`, one missing number,
and a column that rules the outcome out.
"""

import json
import zipfile
from pathlib import Path

from hyopt.app.cli import main


def test_it_goes_on_with_the_coding_that_it_had(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(Path(__file__).with_name("table-run-format-1.zip")) as archive:
        archive.extractall()
    assert main(["resume=run", "budget.limit=60"]) == 0
    record = json.loads(Path("run/result.json").read_bytes())
    assert record["spent"]["evaluations"] == 60 and record["table"]["name"] == "d.xlsx, sheet a"
    assert record["settings"]["problem"]["min_level_rows"] == 1
