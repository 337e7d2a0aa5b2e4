"""The repository's own results/ and reports/."""

from pathlib import Path

import vmlbench
from vmlbench.api.report import Report
from vmlbench.own.stored import registry_for
from vmlbench.store.runs import open_run

ROOT = Path(__file__).parents[2]
RESULTS, REPORTS = ROOT / "results", ROOT / "reports"


def test_the_results_verify():
    """In part is enough only for a task whose data set is a download."""
    tasks = registry_for(RESULTS).tasks
    for check in vmlbench.verify(RESULTS):
        assert check.faults == [], check.folder
        run = open_run(check.folder)
        assert run.result.status != "incomplete", check.folder
        assert not check.unchecked or not tasks[run.manifest.task].available(None), check


def test_the_reports_are_not_stale(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert Report(RESULTS, REPORTS).stale() == [], "Run `vmlbench report` and commit reports/."


def test_they_stay_small():
    files = [path for folder in (RESULTS, REPORTS) for path in folder.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 40e6


def test_a_grid_fills_in_the_settings_that_its_labels_name():
    headings = vmlbench.table("ape", results=RESULTS, columns="method").columns
    assert "APE, 50 tokens, by likelihood" in headings
