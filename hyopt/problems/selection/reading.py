"""Reading a table from a CSV, TSV, Excel or Parquet file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from hyopt.core.errors import InputError
from hyopt.problems.selection.delimited import text_rows
from hyopt.problems.selection.layout import assemble
from hyopt.problems.selection.limits import MAX_FILE_BYTES, check_limit, check_shape
from hyopt.problems.selection.workbook import sheet_rows

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SMALLER = "Use fewer rows or columns."


def read_table(path: str | Path, expected: Sequence[str] = (), *, ragged: bool = False) -> pd.DataFrame:
    """Read a file's cells as they are written, for `VariableSelection` or a rule to interpret.

    `expected` are column names, any of which marks the header and the worksheet. With `ragged`, rows may
    leave off their last cells.
    """
    path = Path(path).expanduser()
    try:
        if not path.is_file():
            raise InputError(
                f"{path} is not a regular file." if path.exists() else f"There is no file {path}."
            )
        check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes", _SMALLER)
        if path.suffix.lower() in (".parquet", ".pq"):
            return _read_parquet(path)
        if path.suffix.lower() in WORKBOOKS:
            return assemble(path.name, sheet_rows(path, expected), expected, ragged)
        rows, separator = text_rows(path, expected)
        frame = assemble(path.name, rows, expected, ragged)
        frame.attrs["separator"] = separator
        return frame
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or 'the file is damaged'}.") from None


def read_costs(path: str | Path) -> pd.DataFrame:
    """Read a costs file, whose rows need not spell out an empty group."""
    return read_table(path, ["variable"], ragged=True)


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
        # pandas stores an unnamed index as a column, which is row names like R's.
        names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        return table.rename_columns(names).to_pandas(ignore_metadata=True, use_threads=False)
    except (pa.ArrowException, UnicodeError):
        raise InputError(f"{path.name} is damaged or not a Parquet file.") from None
