"""A store whose schema is not that of the installed MLflow."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy
from alembic import command
from alembic.config import Config


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.fixture
def older(tracked):
    """The database in old/, with one run, taken back by one of MLflow's own migrations."""
    from mlflow.store import db_migrations

    tracked.guess()
    sql("outputs/mlflow.db", "PRAGMA wal_checkpoint")
    shutil.copytree("outputs", "old")
    config = Config(Path(db_migrations.__path__[0], "alembic.ini"))
    config.set_main_option("script_location", db_migrations.__path__[0])
    engine = sqlalchemy.create_engine("sqlite:///old/mlflow.db", poolclass=sqlalchemy.NullPool)
    with engine.begin() as config.attributes["connection"]:
        command.downgrade(config, "-1")
    return Path("old/mlflow.db")


def test_hyopts_own_store_is_backed_up_and_upgraded(tracked, older):
    revision = sql(older, "SELECT * FROM alembic_version")
    status, _, err = tracked.guess("outputs=old")
    (backup,) = Path("old").glob("*.backup")
    assert status == 0 and backup.name in err
    assert sql(backup, "SELECT * FROM alembic_version") == revision
    assert len(sql(backup, "SELECT * FROM runs")) == 1 and len(tracked.logged(outputs="old")) == 2


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ("DELETE FROM tags", "mlflow db upgrade"),
        ("UPDATE alembic_version SET version_num = 'x'", "Upgrade MLflow"),
    ],
)
def test_a_shared_or_newer_store_is_left_as_it_is(tracked, older, change, advice):
    sql(older, change)
    revision = sql(older, "SELECT * FROM alembic_version")
    status, _, err = tracked.guess("outputs=old")
    assert status == 1 and advice in err and "task=sync" in err
    assert sql(older, "SELECT * FROM alembic_version") == revision
