"""Reading a table from a CSV, TSV, Excel or Parquet file."""

from collections.abc import Sequence
from json import JSONDecodeError
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa

from hyopt.core.errors import InputError
from hyopt.tables.excel import read_workbook
from hyopt.tables.header import assemble
from hyopt.tables.limits import MAX_FILE_BYTES, check_limit, check_shape
from hyopt.tables.text import text_rows

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SMALLER = "Use fewer rows or columns."


def read_table(
    path: str | PathLike[str],
    expected: Sequence[str] = (),
    *,
    sheet: str | None = None,
    ragged: bool = False,
    strict: bool = True,
    sheet_setting: str = "sheet",
) -> pd.DataFrame:
    """Read a file's cells as they are written, for `VariableSelection` or a rule to interpret.

    `expected` are column names, any of which marks the header and the worksheet. Where several worksheets
    could be the table, `sheet` must name one; a refusal calls that argument `sheet_setting`. With `ragged`,
    rows may leave off their last cells. Unless `strict`, the likeliest worksheet is taken, and a formula
    with no saved value is a blank.
    """
    path = Path(path).expanduser()
    try:
        if not path.is_file():
            raise InputError(
                f"{path} is not a regular file." if path.exists() else f"There is no file {path}."
            )
        check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes", _SMALLER)
        if path.suffix.lower() in WORKBOOKS:
            return read_workbook(path, expected, sheet, sheet_setting, strict)
        if sheet is not None:
            raise InputError(f"{path.name} is not a workbook, so it has no sheets. Remove {sheet_setting}.")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _read_parquet(path)
        rows, separator = text_rows(path, expected)
        frame = assemble(path.name, rows, expected, ragged)
        frame.attrs["separator"] = separator
        return frame
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or 'the file is damaged'}.") from None


def read_costs(
    path: str | PathLike[str], *, sheet: str | None = None, strict: bool = True, sheet_setting: str = "sheet"
) -> pd.DataFrame:
    """Read a costs file, whose rows need not spell out an empty group."""
    return read_table(
        path, ["variable"], sheet=sheet, ragged=True, strict=strict, sheet_setting=sheet_setting
    )


def source_name(path: Path, frame: pd.DataFrame) -> str:
    """What to call the file, and the worksheet, that a frame was read from."""
    return f"{path.name}, sheet {frame.attrs['sheet']}" if "sheet" in frame.attrs else path.name


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            check_shape(path.name, file.metadata.num_rows, file.metadata.num_columns)
            batches, size = [], 0
            for batch in file.iter_batches(8192, use_threads=False):
                size += batch.nbytes
                check_limit(path.name, size, MAX_FILE_BYTES, "bytes or more when unpacked", _SMALLER)
                batches.append(batch)
            table = pa.Table.from_batches(batches, file.schema_arrow)
        table.validate(full=True)
        # Parquet itself keeps only text as a category. For numbers, pandas leaves a note.
        notes = (table.schema.pandas_metadata or {}).get("columns", [])
        categories = {note["field_name"] for note in notes if note["pandas_type"] == "categorical"}
        for index, field in enumerate(table.schema):
            if field.name in categories:
                table = table.set_column(index, field.name, table.column(index).dictionary_encode())
        # pandas stores an unnamed index as a column, which is row names like R's.
        names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        return table.rename_columns(names).to_pandas(ignore_metadata=True, use_threads=False)
    except pa.ArrowException, UnicodeError, JSONDecodeError, KeyError:
        raise InputError(f"{path.name} is damaged or not a Parquet file.") from None
