import sqlite3
from contextlib import closing
from pathlib import Path

from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.direct_writer import DirectWriter
from hyopt.app.tracking.settings import Mlflow


def rows_of(run):
    """All that any table holds of a run, with its id taken out."""
    with closing(sqlite3.connect("outputs/mlflow.db")) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = [
            repr((table, row)) for (table,) in tables for row in database.execute(f'SELECT * FROM "{table}"')
        ]
    return sorted(row.replace(run.info.run_id, "") for row in rows if run.info.run_id in row)


def test_it_writes_what_mlflows_client_would(tracked, monkeypatch):
    store = connect(Mlflow().located(Path("outputs")))
    with monkeypatch.context() as patch:
        patch.setattr(store.client, "create_run", None)
        assert tracked.guess("hydra.run.dir=run").status == 0
    monkeypatch.setattr(DirectWriter, "add", lambda *_: False)
    (record,) = tracked.records("run")
    store.log(record, {"result.json": Path("run/result.json").read_bytes()})
    first, second = tracked.logged()
    assert len(rows_of(first)) > 30 and rows_of(first) == rows_of(second)
    assert store.record(first) == store.record(second) == record


def test_it_leaves_an_unknown_schema_to_the_client(tracked):
    with closing(sqlite3.connect("outputs/mlflow.db")) as database:
        database.execute("ALTER TABLE params ADD COLUMN later TEXT")
    assert not DirectWriter("sqlite:///outputs/mlflow.db", "0").add(None, {})
    assert tracked.guess().status == 0 and len(tracked.logged()) == 1
