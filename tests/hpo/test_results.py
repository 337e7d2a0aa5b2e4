"""The committed full-size searches, beside the article's own logs."""

import pytest

from vmlbench.hpo.tuning import read_trials
from vmlbench.store.runs import open_run


@pytest.mark.parametrize(
    ("model", "searches", "tolerance"), [("svc", 20, 0.001), ("xgboost", 5, 0.005)]
)
def test_committed_searches_give_the_recorded_errors(
    recorded, pytestconfig, model, searches, tolerance
):
    runs = map(open_run, pytestconfig.rootpath.glob(f"results/newsgroups-{model}-random-*"))
    runs = [run for run in runs if run.complete and not run.variant]
    assert len({run.manifest.seed for run in runs}) >= searches
    rows = [
        row for row in recorded("hpo-trials") if (row["model"], row["search"]) == (model, "random")
    ]
    for run in runs:
        theirs = [row for row in rows if row["repeat"] == run.manifest.seed]
        trials = read_trials(run.details())
        for row in theirs:
            [trial] = [trial for trial in trials if trial.config == pytest.approx(row["config"])]
            # A sigmoid kernel with a large C feels the rounding of the features, and a GPU
            # samples other rows.
            assert trial.error == pytest.approx(row["error"], abs=0.02)
        best = run.result.metrics["best_error"]
        assert best == pytest.approx(theirs[-1]["error"], abs=tolerance)
