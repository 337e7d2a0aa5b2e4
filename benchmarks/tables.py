"""CPU time and peak memory for a run on a user's table, from the shell and from Python.

    python -m benchmarks.tables [FORMAT ...]

Each run reads the table, looks for leaks, draws the split and scores the `constant` control.
From Python, the time is that of a second call in a process that has its imports.
"""

import multiprocessing
import sys
import time
from contextlib import chdir
from resource import RUSAGE_SELF, getrusage
from tempfile import TemporaryDirectory

import vmlbench
from benchmarks.harness import VMLBENCH, measure, peak_megabytes

COST = "{:6.2f} s{:7.0f} MB"
# A usual table and a wide one, each also at ten times its rows.
USUAL = [(10_000, 20), (100_000, 20)]
WIDE = [(2_000, 1_990), (20_000, 1_990)]
FORMATS = {
    "csv": USUAL + WIDE,
    **dict.fromkeys(["jsonl", "json", "arff", "parquet"], USUAL),
    "frame": USUAL + WIDE,
}


def table(rows, columns):
    import numpy as np
    import pandas

    random = np.random.default_rng(0)
    frame = pandas.DataFrame(random.integers(100, size=(rows, columns - 2)) / 10).add_prefix("x")
    return frame.assign(id=range(rows), y=random.choice(["yes", "no"], rows))


def write(form, rows, columns):
    import pyarrow.csv

    frame, path = table(rows, columns), f"table.{form}"
    if form == "csv":  # pandas would take a minute.
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pyarrow.table(frame), path, options)
    elif form == "arff":
        head = [f"@attribute {name} {'{yes,no}' if name == 'y' else 'real'}" for name in frame]
        with open(path, "w") as file:  # noqa: PTH123
            print("@relation table", *head, "@data", sep="\n", file=file)
            frame.to_csv(file, header=False, index=False)
    elif form.startswith("json"):
        frame.to_json(path, orient="records", lines=form == "jsonl")
    else:
        frame.to_parquet(path, index=False)


def warm(form, rows, columns):
    options = {"target": "y", "method": "constant", "seeds": 1, "quiet": True}
    vmlbench.run(table(50, 3), results="small", **options)
    source = table(rows, columns) if form == "frame" else f"table.{form}"
    start = time.process_time()
    vmlbench.run(source, results="python", **options)
    return time.process_time() - start, peak_megabytes(getrusage(RUSAGE_SELF))


def apart(function, *arguments):
    """Call a function in a new process, since a child inherits its parent's peak memory."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pandas", "vmlbench.api.run", "vmlbench.tabular.features"])
    with context.Pool(1) as pool:
        return pool.apply(function, arguments)


def main():
    print(f"{'':26}{'shell':>18}{'Python':>18}")
    for form in sys.argv[1:] or FORMATS:
        for rows, columns in FORMATS[form]:
            with TemporaryDirectory() as folder, chdir(folder):
                shell = ""
                if form != "frame":
                    apart(write, form, rows, columns)
                    run = ["run", f"table.{form}", "--target", "y", "--method", "constant"]
                    shell = COST.format(*measure([*VMLBENCH, *run, "--seeds", 1])[1:])
                python = COST.format(*apart(warm, form, rows, columns))
            size = f"{rows:,} × {columns:,}"
            print(f"{form:10}{size:16}{shell:18}{python}", flush=True)


if __name__ == "__main__":
    main()
