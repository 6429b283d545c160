import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hyopt
from hyopt import InputError
from hyopt.tables import header, limits, read
from hyopt.tables.read import read_costs, read_table
from hyopt.tables.table import code_table


def load(path, **options):
    return code_table(read_table(path, ["died"]), "died", **options)


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def padded(frame):
    return text(frame, sep="|", quoting=csv.QUOTE_NONNUMERIC).replace("|", " | ")


def without_row_header(frame):
    return text(frame, index=True, index_label=False, sep=" ", quoting=csv.QUOTE_NONNUMERIC)


TEXT_FORMS = {
    "plain": lambda frame: text(frame).encode(),
    "tabs in UTF-16": lambda frame: text(frame, sep="\t").encode("utf-16"),
    "byte-order mark": lambda frame: text(frame).encode("utf-8-sig"),
    "Windows": lambda frame: text(frame, lineterminator="\r\n").encode("cp1252"),
    "old Mac": lambda frame: text(frame, lineterminator="\r").encode(),
    "decimal commas": lambda frame: text(frame, sep=";", decimal=",").encode("cp1252"),
    "quoted decimal commas": lambda frame: text(frame, decimal=",").encode(),
    "thousands": lambda frame: text(frame.assign(marker=frame.marker.map("{:,.2f}".format))).encode(),
    "padded": lambda frame: padded(frame).encode(),
    "NA": lambda frame: text(frame, na_rep="NA").encode(),
    "question marks": lambda frame: text(frame, na_rep=" ?").encode(),
    "full stops": lambda frame: text(frame, na_rep=".").encode(),
    "title": lambda frame: f"Audit; wave 2, final\nOutcome:,died\n,,,,,\n{text(frame)}\n,,,,,\n".encode(),
    "note below": lambda frame: f"{text(frame)}\nSource: the ward\n".encode(),
    "row names": lambda frame: text(frame, index=True).encode(),
    "R's write.table": lambda frame: without_row_header(frame).encode(),
    "trailing separators": lambda frame: text(frame).replace("\n", ",\n").replace(",\n", "\n", 1).encode(),
    "worded outcome": lambda frame: text(
        frame.assign(
            died=[[["no", "NO", "False"], ["Yes", "TRUE", "y"]][y][i % 3] for i, y in enumerate(frame.died)]
        )
    ).encode(),
    "mixed case": lambda frame: text(frame).replace("North", "NORTH", 7).replace("Yes", "yes", 9).encode(),
}


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_as_people_save_it_reads_like_the_frame(patients, tmp_path, form):
    (path := tmp_path / "data.csv").write_bytes(TEXT_FORMS[form](patients))
    table, clean = load(path), code_table(patients, "died")
    assert table.fingerprint() == clean.fingerprint()
    assert table.codings == clean.codings


def test_excel_and_parquet_read_like_the_frame(patients, tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"column": ["age", "died"], "meaning": ["years", "outcome"]}).to_excel(
            book, sheet_name="Key"
        )
        patients.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
        book.sheets["Data"]["A1"] = "Ward audit"
    patients.set_index(patients.index.map("p{}".format)).to_parquet(tmp_path / "data.parquet")
    for name in ["data.xlsx", "data.parquet"]:
        assert load(tmp_path / name).fingerprint() == code_table(patients, "died").fingerprint()


def test_a_workbook_names_the_row_of_an_error_and_refuses_rival_sheets(patients, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "data.xlsx") as book:
        patients.to_excel(book, sheet_name="Data", startrow=2, index=False)
        book.sheets["Data"]["B7"] = "#DIV/0!"
    with pytest.raises(InputError, match="'marker' has '#DIV/0!' in line 7"):
        load(path)
    with pd.ExcelWriter(path) as book:
        for year in ["2023", "2024"]:
            patients.to_excel(book, sheet_name=year, index=False)
    with pytest.raises(InputError, match="'2023' and '2024'"):
        load(path)


@pytest.mark.parametrize(
    "content",
    [
        "variable,cost,group,group_cost\nage,1.5,,\nlab,2,blood,0.25\nmarker,0.125,blood,0.25\n",
        "Prices, 2024\nVariable,Cost,Group,Group cost\n"
        "AGE, $1.50\nlab,$2,Blood,$0.25\nmarker,$0.125,blood,\n",
        "variable;cost;group;group_cost\nage;1,50 €;;\nlab;2;blood;0,25\nmarker;0,125;blood;0,25\n",
    ],
)
def test_costs_files(patients, tmp_path, content):
    (path := tmp_path / "costs.csv").write_text(content, "utf-8")
    table = code_table(patients, "died", read_costs(path))
    assert table.names == ["age", "marker", "lab"]
    problem = hyopt.VariableSelection(table, payoff={"false_negative": -1, "false_positive": -1})
    assert problem.costs(np.array([[1, 0, 0], [0, 1, 0], [0, 1, 1]])).tolist() == [1.5, 0.375, 2.375]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("50,1000,North,No,1,0,7", "7 cells in line 4, but 6"),
        ("50,1000,North,No,0", "5 cells in line 4, but 6"),
        ('50,1000,"North,No,1,0', "in line 4"),
        ("50,high,North,No,1,0", "'marker' has 'high' in line 4"),
        ("50,inf,North,No,1,0", "'marker' has 'inf' in line 4"),
        ("50,1000,North,No,1,maybe", "'died' has 'maybe' in line 4"),
    ],
)
def test_a_bad_line_is_named(patients, tmp_path, line, message):
    lines = text(patients).splitlines()
    (path := tmp_path / "data.csv").write_text("\n".join([*lines[:3], line, *lines[3:]]), "utf-8")
    with pytest.raises(InputError, match=message):
        load(path)


@pytest.mark.parametrize(("separator", "cell"), [(",", '"1,250"'), (";", "1.250")])
def test_a_mark_that_could_be_either_is_not_guessed(tmp_path, separator, cell):
    rows = [("dose", "died"), *[(cell, "1"), ("980", "0")] * 5]
    (path := tmp_path / "data.csv").write_text("\n".join(map(separator.join, rows)))
    with pytest.raises(InputError, match="decimals or thousands"):
        load(path)


def test_one_column_is_not_split(tmp_path):
    (path := tmp_path / "data.csv").write_text("ward name\nNorth wing\nSouth wing\n")
    assert read_table(path, ["ward name"])["ward name"].tolist() == ["North wing", "South wing"]


def test_files_that_are_no_tables(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a regular file"):
        read_table(tmp_path)
    for name in ["empty.csv", "empty.xlsx", "empty.parquet"]:
        (tmp_path / name).touch()
        with pytest.raises(InputError, match=name):
            read_table(tmp_path / name)


def test_reading_stops_at_the_limits(patients, tmp_path, monkeypatch):
    (path := tmp_path / "data.csv").write_text(text(patients), "utf-8")
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    monkeypatch.setattr(header, "_BATCH_CELLS", 60)
    with pytest.raises(InputError, match="up to line 56, has 55 rows; the limit is 50"):
        read_table(path)
    monkeypatch.setattr(read, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="bytes; the limit is 1,000"):
        read_table(path)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=4)), min_size=1, max_size=3)
)
def test_a_damaged_file_is_read_or_refused_plainly(patients, tmp_path, suffix, wounds):
    if not (sound := tmp_path / f"sound.{suffix}").exists():
        getattr(patients[:40], f"to_{suffix.replace('xlsx', 'excel')}")(sound, index=False)
    content = bytearray(sound.read_bytes())
    for place, length, junk in wounds:
        start = int(place * len(content))
        content[start : start + length] = junk.ljust(length, b"x") if suffix != "csv" else junk
    (path := tmp_path / f"damaged.{suffix}").write_bytes(content)
    try:
        table = load(path)
    except InputError as error:
        assert len(str(error)) < 400
    else:
        assert all(np.isfinite(table.encode(variable)).all() for variable in range(len(table.names)))


def test_a_first_row_of_data_is_never_quoted_as_names(patients, tmp_path):
    (path := tmp_path / "data.csv").write_text(text(patients, header=False), "utf-8")
    with pytest.raises(
        InputError, match=r"^data.csv has values, not column names, in line 1. Add a header line.$"
    ):
        load(path)


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_laid_out(patients, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "data.xlsx") as book:
        patients.to_excel(book, sheet_name="Data", index=False)
        book.sheets["Data"]["CA1048576"] = 1
    with pytest.raises(InputError, match="82,837,504 cells in use"):
        load(path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("aéß€≥℃蔡✅", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_names_survive_each_encoding(tmp_path, name, encoding):
    name = name.encode(encoding, "replace").decode(encoding)
    # Alone, "ß€" in Windows-1252 is valid UTF-8 too. The cell settles which it is.
    (path := tmp_path / "data.csv").write_text(f"{name},died\nné,0\n", encoding)
    assert read_table(path, ["died"]).columns[0] == name
