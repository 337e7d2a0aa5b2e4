import csv
import json
import sys
from pathlib import Path
from typing import Literal

import vmlbench
from vmlbench.api.export import COLUMNS
from vmlbench.errors import UsageError, needs_extra
from vmlbench.reporting.text import spreadsheet_text


def command(
    *, results: Path = Path("results"), format: Literal["csv", "jsonl", "parquet"] = "csv"
) -> None:
    """Write a row for each run and metric to standard output.

    Parameters
    ----------
    results
        The folder in which runs are kept.
    format
        The format of the rows.
    """
    rows = vmlbench.export(results)
    if format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(COLUMNS)
        for row in rows:
            writer.writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in row.values())
    elif format == "jsonl":
        sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)
    elif sys.stdout.isatty():
        raise UsageError("Parquet is not text. Send it to a file: add `> scores.parquet`.")
    else:
        with needs_extra("tables"):
            import pyarrow.parquet
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), sys.stdout.buffer)
