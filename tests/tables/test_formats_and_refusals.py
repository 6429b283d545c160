import gzip
import shlex

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hyopt
from hyopt import InputError, read_table
from hyopt.app.cli import main
from hyopt.tables import text
from hyopt.tables.table import code_table

PAYOFF = {"false_negative": -1, "false_positive": -1}


def test_a_parquet_category_of_numbers_is_a_category(patients, tmp_path):
    frame = patients.assign(stage=pd.Categorical(np.resize([1, 2, 3, None], 300)))
    frame.to_parquet(tmp_path / "data.parquet")
    table = code_table(read_table(tmp_path / "data.parquet"), "died")
    assert table.codings == code_table(frame, "died").codings and table.codings[-1].levels == ("1", "2", "3")


@pytest.mark.parametrize("note", ["seen, well\nthen fever, cough, rash", 'a, b\n""c"", d\ne, f, g'])
def test_a_quoted_cell_may_hold_line_breaks_and_separators(tmp_path, note):
    (path := tmp_path / "data.csv").write_text(f'age,note,died\n50,"{note}",0\n60,none,1\n')
    frame = read_table(path, ["died"])
    assert frame.note.tolist() == [note.replace('""', '"'), "none"]
    assert frame.index.tolist() == [2, 3 + note.count("\n")]


@pytest.mark.parametrize("rows", ['50,",0\n60,",1\n', '50,"a,0\n60,"b",1\n', '50,"a,0\n60,b,1\n'])
def test_a_stray_quote_still_swallows_no_row(tmp_path, rows):
    (path := tmp_path / "data.csv").write_text(f"age,note,died\n40,c,1\n{rows}")
    with pytest.raises(InputError, match="unclosed quote"):
        read_table(path, ["died"])


def test_one_message_has_all_unusable_columns_and_an_override_that_works(patients, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = np.arange(300)
    unusable = {
        "patient_id": rows,
        'Doctor\'s note, "free"': [f"note {n}" for n in rows],
        "admitted": pd.date_range("2020-01-01", periods=300),
        "true": np.where(rows == 7, "high", rows % 9),
        "discharge [to]": np.where(patients.died, "morgue", "home"),
        "band": [f"{5 * (n % 12)}-{5 * (n % 12) + 4}" for n in rows],
    }
    patients.assign(**unusable).to_csv("data.csv", index=False)
    command = "problem=table problem.data=data.csv problem.outcome=died problem.payoff.false_negative=-1 "
    command += "problem.payoff.false_positive=-1 tracking=none"
    with pytest.raises(InputError, match="6 columns cannot be used") as refusal:
        hyopt.build("problem", "table", data="data.csv", outcome="died", payoff=PAYOFF, exclude="lab").load()
    assert all(repr(name) in str(refusal.value) for name in unusable)
    pasted = shlex.split(str(refusal.value).rpartition(" add ")[2].partition(" (in Python")[0])
    quick = ["problem.outer_folds=0", "budget.limit=20", "problem.max_variables=1"]
    assert main([*command.split(), *pasted, *quick]) == 0
    saved = next(tmp_path.rglob("result.json")).read_text("utf-8")
    assert '"lab"' in saved and "discharge [to]" in saved


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"2021-03-{day:02}" for day in range(1, 31)], "holds dates"),
        ([f"{day}/3/21" for day in range(1, 31)], "holds dates"),
        ([f"{day}-Mar-2021" for day in range(1, 31)], "holds dates"),
        ([f"{age}-{age + 4}" for age in range(20, 80, 5)], r"holds bands.*categorical=\[x\]"),
        (["< 1 year", *(f"{n} years" for n in range(1, 10)), "10+ years"], r"holds bands.*categorical=\[x\]"),
    ],
)
def test_dates_and_bands_are_named(patients, cells, message):
    with pytest.raises(InputError, match=message):
        code_table(patients.assign(x=np.resize(cells, 300)), "died")


def test_arff_is_named(tmp_path):
    (path := tmp_path / "a.txt").write_text("% Notes\n\n@RELATION a\n@attribute x real\n@data\n1,0\n2,1\n")
    with pytest.raises(InputError, match="is an ARFF file"):
        read_table(path)


def test_gzip_is_read_within_the_limit(patients, tmp_path, monkeypatch):
    patients.to_csv(path := tmp_path / "data.csv.gz", index=False)
    assert code_table(read_table(path), "died").codings == code_table(patients, "died").codings
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        read_table(path)
    path.write_bytes(gzip.compress(b"1,2\n" * 1000))
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="when unpacked"):
        read_table(path)


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_polars_and_arrow_tables_serve_wherever_a_frame_does(patients, library):
    convert = pa.table if library == "pyarrow" else pytest.importorskip("polars").from_pandas
    frame = patients.assign(smoker=pd.Categorical(patients.smoker))
    costs = pd.DataFrame({"variable": ["site", "smoker", "lab"], "cost": 0})
    rule, other = (
        hyopt.Rule.fit(
            hyopt.VariableSelection(as_(frame), "died", costs=as_(costs), payoff=PAYOFF), [1, 1, 1]
        )
        for as_ in (pd.DataFrame, convert)
    )
    assert rule == other and rule.predict(convert(frame)).equals(rule.predict(frame))
    X = convert(frame.drop(columns="died"))
    assert hyopt.CostAwareClassifier(evaluations=20).fit(X, frame.died).predict(X).shape == (300,)
    assert hyopt.CostAwareSelector(require="site", evaluations=20).fit(X, frame.died).support_[2]


def test_costs_may_be_a_file(patients, tmp_path):
    (path := tmp_path / "costs.csv").write_text("variable,cost\nage,2\n")
    for costs in (path, str(path)):
        assert hyopt.VariableSelection(patients, "died", costs=costs, payoff=PAYOFF).table.costs.own == [2]


@pytest.mark.parametrize(
    "spell", [lambda ever: np.where(ever, "Yes", "No"), lambda ever: np.where(ever, 7, np.nan)]
)
def test_a_column_that_rules_a_class_out_for_many_rows_is_stopped(spell):
    fate = np.random.default_rng(0).integers(0, 3, 900)
    frame = pd.DataFrame({"ever_died": spell(fate > 0), "died": fate == 2})
    with pytest.raises(
        InputError, match=f"'ever_died' rules out one class of the outcome in {sum(fate == 0)} rows"
    ):
        code_table(frame, "died")
    assert code_table(frame, "died", {"ever_died": 0}).names == code_table(frame, "died", strict=False).names
    assert code_table(frame[:90], "died").names == ["ever_died"]
