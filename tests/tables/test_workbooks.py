from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import hyopt
from hyopt import InputError
from hyopt.app.cli import main
from hyopt.tables.table import code_table

TABLE = [["x", "site", "died"], *([1.234 + n, "AB"[n % 2], n // 10] for n in range(20))]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(sheets, cells=(), merged=(), hidden=()):
    """Cells and merged ranges are those of the first sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for place, value in dict(cells).items():
        book.worksheets[0][place] = value
    for span in merged:
        book.worksheets[0].merge_cells(span)
    book.save("book.xlsx")


def load(costs=("x", "site")):
    return code_table(hyopt.read_table("book.xlsx", ["died"]), "died", dict.fromkeys(costs, 0))


def source(**settings):
    payoff = {"false_negative": -1, "false_positive": -1}
    return hyopt.build("problem", "table", data="book.xlsx", outcome="died", payoff=payoff, **settings)


def test_rival_sheets_are_refused_until_one_is_picked_and_that_one_is_named():
    costs = [["variable", "cost"], ["x", 1]]
    save(
        {
            "cohort": [["Labs", "Place", "Outcome"], *TABLE],
            "excluded": TABLE[:1] + TABLE[5:16],
            "costs": costs,
        }
    )
    with pytest.raises(InputError, match=r"'cohort' and 'excluded' .* Set problem.sheet"):
        source(costs="book.xlsx").load()
    table = source(costs="book.xlsx", sheet="Cohort").load().table
    assert (table.label, len(table.outcome)) == ("book.xlsx, sheet cohort", 20)
    assert source(strict=False).load().table.label == "book.xlsx, sheet excluded"
    with pytest.raises(InputError, match="Did you mean cohort"):
        source(sheet="cohrt").load()
    with pytest.raises(InputError, match="could each be the table"):
        hyopt.read_table("book.xlsx")


def test_predictions_take_a_sheet_and_name_it(capsys):
    save({"old": TABLE, "new": TABLE[:4]})
    Path("rule.json").write_text(hyopt.Rule.fit(source(sheet="old", exclude="x").load(), [1]).to_json())
    command = ["task=predict", "task.rule=.", "task.data=book.xlsx", "task.output=calls.csv"]
    assert main(command) == 1 and "task.sheet" in capsys.readouterr().err
    assert main([*command, "task.sheet=new"]) == 0 and "sheet new" in capsys.readouterr().out
    assert len(pd.read_csv("calls.csv")) == 3


def test_hidden_sheets_do_not_count():
    save({"data": [["Labs", "Place", "Outcome"], *TABLE], "draft": TABLE[:1] + TABLE[5:16]}, hidden=["draft"])
    assert len(load().outcome) == 20


def test_merged_cells_share_their_value():
    rows = [
        [None, "Audit"],
        [None, "x", "Visit"],
        *([None, *row] for row in TABLE),
        [None, "Source: the ward"],
    ]
    save({"data": rows}, merged=["B1:D1", "B2:B3", "C2:D2", "C4:C8", "B9:B10", "B24:D24"])
    x, site = load().columns
    assert site.values[:7].tolist() == [0, 0, 0, 0, 0, 1, 0]
    assert x.values[5] == x.values[6] == TABLE[6][0] and len(x.values) == 20


def test_a_formula_with_no_saved_value_is_refused_in_a_column_that_is_used():
    save({"data": TABLE, "other": [["=1+1"]]}, {"D1": "twice"} | {f"D{n}": f"=A{n}*2" for n in range(2, 22)})
    with pytest.raises(
        InputError, match=r"'twice' has a formula with no saved value in line 2. Open .* Excel"
    ):
        load(["twice"])
    assert load().names == ["x", "site"]


def test_an_error_among_text_is_no_level():
    save({"data": TABLE}, {"B5": "#REF!"})
    with pytest.raises(InputError, match="'site' has '#REF!' in line 5"):
        load()


def test_numbers_stay_numbers_beside_text_with_a_decimal_comma():
    rows = [TABLE[0], *([round(x, 3), *rest] for x, *rest in TABLE[1:])]
    save({"data": rows}, {"A3": "1,5"})
    assert load().columns[0].values[:3].tolist() == [1.234, 1.5, 3.234]
    frame = pd.DataFrame({"x": [1.234, "1,5"] * 5, "died": [0, 1] * 5})
    assert code_table(frame, "died", {"x": 0}).columns[0].values[:2].tolist() == [1.234, 1.5]
