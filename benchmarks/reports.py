"""How long `vmlbench report` takes on the committed results, and on ten times as many.

    python -m benchmarks.reports [COPIES ...]

Each copy has its models under other names, and its runs with no model under other seeds.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec.structs import replace

from benchmarks.harness import peak_megabytes
from vmlbench.store.records import Manifest, ModelRecord
from vmlbench.store.runs import MANIFEST, load_runs

RESULTS = Path(__file__).parents[1] / "results"


def renamed(model: ModelRecord, copy: int) -> ModelRecord:
    names = {"spec": f"{model.spec}-v{copy}", "label": f"{model.label}-v{copy}"}
    return replace(model, **names, identity=model.identity | {"name": names["spec"]})


def copied(manifest: Manifest, copy: int) -> Manifest:
    manifest = replace(manifest, id=f"{manifest.id}-{copy}")
    if not manifest.models:
        return replace(manifest, seed=manifest.seed + 1000 * copy)
    models = {role: renamed(model, copy) for role, model in manifest.models.items()}
    return replace(manifest, models=models, setup=f"{manifest.setup}-{copy}")


def fill(results: Path, copies: int) -> int:
    """Return the number of runs."""
    runs = load_runs(RESULTS)
    for run in runs:
        for copy in range(copies):
            manifest = copied(run.manifest, copy) if copy else run.manifest
            shutil.copytree(run.folder, results / manifest.id)
            (results / manifest.id / MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return len(runs) * copies


def measure(title: str, folder: str, *options: str) -> None:
    """The CPU time is that of all the command's processes, and the memory that of the largest."""
    command = [sys.executable, "-m", "vmlbench", "report", *options]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The report failed.")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    figures = len(list(Path(folder, "reports").rglob("*.pdf")))
    print(
        f"  {title:<12} {seconds:6.1f} s, {cpu:6.1f} s of CPU, "
        f"{peak_megabytes(usage):4.0f} MB, {figures} figures",
        flush=True,
    )


if __name__ == "__main__":
    for copies in list(map(int, sys.argv[1:])) or [1, 10]:
        with TemporaryDirectory() as folder:
            print(f"{fill(Path(folder, 'results'), copies):,} runs")
            measure("tables only", folder, "--tables-only", "--out", "tables")
            measure("first", folder)
            measure("repeated", folder)
