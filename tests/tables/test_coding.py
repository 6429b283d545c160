import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyopt import InputError
from hyopt.tables.cells import Sheet
from hyopt.tables.read import read_costs, read_table
from hyopt.tables.table import code_table


def single(values, **options):
    frame = pd.DataFrame({"x": values * 10, "y": [0] * 5 * len(values) + [1] * 5 * len(values)})
    return code_table(frame, "y", {"x": 0}, **options)


def test_a_missing_number_gets_the_median_and_an_indicator():
    table = single([1.0, None, 2.0, 9.0])
    assert table.codings[0].terms == ["x", "x is missing"]
    assert table.encode(0)[:, :4].tolist() == [[1, 2, 2, 9], [0, 1, 0, 0]]


def test_a_category_is_dummies_against_its_commonest_level():
    table = single(["b", "a", "b", "NA", "None"])
    assert table.codings[0].terms == ["x = a", "x = None", "x is missing"]
    assert table.encode(0)[:, :5].tolist() == [[0, 1, 0, 0, 0], [0, 0, 0, 0, 1], [0, 0, 0, 1, 0]]


def test_codes_are_the_same_levels_however_they_are_stored():
    tables = [single(codes, categorical="x") for codes in ([1, 3, 7], [1.0, 3.0, 7.0], ["1.0", "3", " 7"])]
    assert {table.codings[0].levels for table in tables} == {("1", "3", "7")}


def test_genotypes_are_never_merged():
    with pytest.raises(InputError, match="letter case"):
        single(["AA", "Aa", "aa"])
    assert len(single(["AA", "Aa", "aa"], categorical="x").codings[0].levels) == 3


@pytest.mark.parametrize(
    "values",
    [
        ["0", "1", "1", "unknown"],
        ["1.5", *["<0.5"] * 9],
        [f"({n})" for n in range(9)] + [str(n) for n in range(6)],
        [f"{n} kg" for n in range(60, 80)],
    ],
)
def test_miswritten_numbers_never_become_a_category(values):
    with pytest.raises(InputError, match="not a number"):
        single(values)
    assert single(values, categorical=["x"]).columns[0].kind == "category"


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_grouped_numbers_keep_their_value(cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert Sheet(pd.DataFrame({"x": cells}))["x"].numbers().tolist() == [cent / 100 for cent in cents]


def test_some_rows_learn_their_own_coding():
    part = single([1.0, 2.0, None, 50.0]).take(np.array([0, 1, 4]))
    assert (part.codings[0].median, part.codings[0].has_missing) == (1.0, False)


def test_only_rows_without_an_outcome_are_dropped(patients):
    table = code_table(patients.assign(died=patients.died.mask(patients.index < 7)), "died")
    assert (table.dropped_rows, len(table.outcome)) == (7, 293)


def test_the_costs_list_the_candidates(patients):
    table = code_table(patients, "died", {"lab": 1, "age": 2, "site": 3}, exclude="site", cluster="smoker")
    assert table.names == ["age", "lab"]
    assert table.left_out == {"marker": "no cost listed", "site": "excluded", "smoker": "the cluster"}


def test_positive_names_the_class_to_predict(patients):
    frame = patients.assign(died=np.where(patients.died, "Dead", "Alive"))
    assert (code_table(frame, "died", positive="dead").outcome == patients.died).all()
    assert (code_table(patients, "died", positive=False).outcome != patients.died).all()
    with pytest.raises(InputError, match=r"'Alive' or 'Dead'. Set positive"):
        code_table(frame, "died")


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"outcome": "dead"}, "Did you mean died"),
        ({"died": 1}, {}, "only one value"),
        ({"died": np.arange(300) % 3}, {}, "one of 3 values"),
        ({"died": np.arange(300) == 0}, {}, "1 positive and 299 negative"),
        ({}, {"positive": 2}, "never positive='2'"),
        ({}, {"costs": {"weight": 1}}, "Unknown column in the costs 'weight'"),
        ({}, {"costs": {"age": -1}}, "cost of 'age' is negative"),
        ({}, {"costs": {"age": None}}, "no cost for 'age'"),
        ({}, {"costs": {"age": 1, "AGE": 2}}, "twice"),
        ({}, {"costs": {"died": 0}}, "list the outcome"),
        ({}, {"costs": {}}, "No candidate"),
        ({}, {"exclude": ["agee"]}, "Did you mean age"),
        ({}, {"cluster": "lab"}, "blank in row"),
        ({"note": [f"note {n}" for n in range(300)]}, {}, "'note' has 300 different values"),
        ({"number": np.arange(300)[::-1] * 2}, {}, "'number' looks like an identifier"),
        ({"patient_id": np.arange(300) // 2}, {}, "'patient_id' looks like an identifier"),
    ],
)
def test_bad_input_is_named(patients, columns, options, message):
    with pytest.raises(InputError, match=message):
        code_table(patients.assign(**columns), **{"outcome": "died", **options})


def test_a_group_has_one_charge(patients):
    costs = pd.DataFrame({"variable": ["age", "lab"], "cost": 1, "group": "g", "group_cost": [1, 2]})
    with pytest.raises(InputError, match="'g' needs one group_cost"):
        code_table(patients, "died", costs)


@pytest.mark.parametrize(
    "leak",
    [
        lambda died, noise: noise - 20 * died,
        lambda died, noise: np.where(died, noise, np.nan),
        lambda died, noise: np.where(died, 20, np.where(noise > 0, 1, 30)),
        lambda died, noise: np.where(died, "morgue", "home"),
    ],
)
def test_a_column_that_gives_away_the_outcome_stops_the_run_unless_it_has_a_cost(patients, leak):
    frame = patients.assign(x=leak(patients.died, np.random.default_rng(0).normal(size=300)))
    with pytest.raises(InputError, match="'x' all but gives away the outcome"):
        code_table(frame, "died")
    assert code_table(frame, "died", {"x": 1}).names == ["x"]


def test_distinct_whole_measurements_are_not_identifiers(patients):
    income = np.random.default_rng(0).choice(np.arange(20_000, 400_000), 300, replace=False)
    assert "paid" in code_table(patients.assign(paid=income), "died").names


def test_the_real_identifier_and_leak_are_stopped(data):
    frame = read_table(data / "clinical/rhc.csv")
    with pytest.raises(InputError, match=r"exclude=\[dthdte,death,t3d30,ptid\]"):
        code_table(frame, "dth30")
    table = code_table(frame, "dth30", read_costs(data / "clinical/rhc-costs.csv"))
    assert (len(table.names), table.outcome.sum()) == (52, 1918)
    assert table.columns[table.names.index("cat2")].missing.sum() == 4535


def test_codes_that_are_one_number_are_merged_only_where_that_is_beyond_doubt(patients):
    def levels(*codes):
        frame = patients[["died"]].assign(code=np.resize(codes, len(patients)))
        return code_table(frame, "died", {"code": 1}, categorical=["code"]).columns[0].levels

    assert levels("3", "3.0", "4") == ("3", "4")
    with pytest.raises(InputError, match=r"'250.1' and '250.10', which are the same number"):
        levels("250.1", "250.10", "4")
