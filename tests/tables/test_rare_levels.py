"""Nothing that hyopt writes names a rare level, or has a coefficient that rests on a few rows."""

import pickle

import pytest

import hyopt
from hyopt.analysis.selection.coefficients import coefficient_table
from hyopt.app.cli import main
from hyopt.tables.table import code_table

PAYOFF = {"false_negative": -1, "false_positive": -1}


def with_cells(frame, name, cells):
    return frame.assign(**{name: [*cells, *frame[name][len(cells) :]]})


def terms(frame, name, **options):
    problem = hyopt.VariableSelection(frame, "died", costs={name: 0}, payoff=PAYOFF, **options)
    return [term.name for term in coefficient_table(problem, hyopt.Rule.fit(problem, [1]))][1:]


def test_rare_levels_share_a_dummy_or_join_the_commonest(patients):
    common = terms(patients, "site")
    assert terms(with_cells(patients, "site", ["Secret"]), "site") == common
    frame = with_cells(patients, "site", [f"Secret {n // 2}" for n in range(6)])
    assert terms(frame, "site")[2:] == ["site = (rare levels)"]
    assert code_table(frame, "died", {"site": 0}).encode(0)[2].tolist() == [1] * 6 + [0] * 294
    assert len(terms(frame, "site", min_level_rows=1)) == 5


def test_a_few_missing_values_or_a_few_yeses_get_no_coefficient(patients):
    assert terms(with_cells(patients, "age", [None]), "age") == ["age"]
    assert terms(with_cells(patients.assign(smoker="No"), "smoker", ["Yes"]), "smoker") == []


def test_a_column_of_only_rare_levels_has_no_terms(patients):
    assert terms(patients.assign(site=[f"Secret {n // 3}" for n in range(300)]), "site") == []


def test_pooling_makes_another_problem_only_where_it_changes_a_term(patients):
    def fingerprints(frame):
        return {code_table(frame, "died", min_level_rows=rows).fingerprint() for rows in (1, 5)}

    assert len(fingerprints(patients)) == 1
    assert len(fingerprints(with_cells(patients, "site", ["Secret"]))) == 2


def test_the_cohorts_have_nothing_to_pool():
    table = hyopt.build("problem", "pneumonia83").load().table
    assert table.codings == [type(table.codings[0]).learn(column, 1) for column in table.columns]


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: with_cells(frame, "age", ["Secret"]),
        lambda frame: with_cells(with_cells(frame, "age", ["Secret"]), "lab", ["Secret"]),
        lambda frame: with_cells(frame, "died", ["Secret"]),
        lambda frame: with_cells(frame.assign(died="Alive"), "died", ["Secret"]),
    ],
)
def test_a_refusal_shows_the_cell_but_has_a_form_without_it(patients, change):
    with pytest.raises(hyopt.InputError, match="Secret") as refusal:
        code_table(change(patients), "died")
    assert "Secret" not in pickle.loads(pickle.dumps(refusal.value)).redacted


def test_no_file_or_output_of_a_run_names_a_rare_level(patients, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with_cells(patients, "site", ["Secret"])[["site", "died"]].to_csv("data.csv", index=False)
    command = "problem=table problem.data=data.csv problem.outcome=died problem.require=[site] tracking=none "
    command += "problem.payoff.false_negative=-1 problem.payoff.false_positive=-1 problem.outer_folds=0"
    assert main([*command.split(), "budget.limit=20"]) == 0
    written = {path.name: path.read_bytes() for path in (tmp_path / "outputs").rglob("*") if path.is_file()}
    assert b"North" in written["rule.json"] + written["report.html"] and "coefficients.csv" in written
    assert b"Secret" not in b"".join(written.values()) + str(capsys.readouterr()).encode()


def test_a_sweep_stores_a_refusal_without_the_cell(patients, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients.to_csv("good.csv", index=False)
    with_cells(patients, "age", ["Secret"]).to_csv("bad.csv", index=False)
    command = "-m problem=table problem.data=good.csv,bad.csv problem.outcome=died tracking=none "
    command += "problem.payoff.false_negative=-1 problem.payoff.false_positive=-1 budget.limit=20"
    assert main(command.split()) == 1
    written = b"".join(path.read_bytes() for path in (tmp_path / "outputs").rglob("*") if path.is_file())
    assert b"has a value in line 2" in written and b"Secret" not in written
