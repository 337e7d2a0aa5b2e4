import asyncio
import json
from statistics import fmean

import pytest
from scipy.stats import ttest_1samp

from vmlbench_suites.bayesmark import published
from vmlbench_suites.bayesmark.regret import Course, Measure, bounds
from vmlbench_suites.bayesmark.tasks import TASKS


def test_the_objective_gives_llambos_logged_scores():
    """Each seed's first trial is among the records. The slowest tasks are left to a benchmark."""

    async def scores(problem):
        async with problem.evaluator() as evaluate:
            first = problem.starts[0]
            return [1, (await evaluate(first, 60)).error, await problem.test(first, 60)]

    names = [name for name in TASKS if published.records(name) and name != "bayesmark-digits-mlp"]

    async def main():
        return await asyncio.gather(*(scores(TASKS[name].load(0, None)) for name in names))

    assert len(names) == 19
    for name, ours in zip(names, asyncio.run(main()), strict=True):
        assert ours == pytest.approx(published.records(name)[0][0], abs=1e-9), name


def test_every_task_has_a_scale():
    assert bounds().keys() == TASKS.keys()
    for name, (best, worst, _) in bounds().items():
        assert 0 <= best < worst <= 1, name


def test_regret_is_of_the_best_trial_within_the_budget_and_at_most_one():
    best, worst, held_out = bounds()[task := "bayesmark-wine-svm"]
    records = [(2, 1e9, None), (10, (best + worst) / 2, held_out), (11, 2 * best - worst, None)]
    course = Course(task, records, 30)
    assert [course.regret(Measure(n)) for n in (1, 9, 10, 30)] == pytest.approx([1, 1, 0.5, -1])
    assert [course.regret(Measure(n, held_out=True)) for n in (10, 30)] == [0, 1]


def test_the_chat_shows_the_starts_in_few_digits_and_asks_only_after_the_last(run, server):
    server.respond = lambda body: '{"C": 1.23456789, "gamma": 0.0001, "tol": 0.1}'
    run("hpo-bayesmark", task="bayesmark-iris-svm", method="llm", seeds=1, settings={"trials": 7})
    turns = [message["content"] for message in server.requests[-1]["messages"]]
    for said, start in zip(turns[1:11:2], published.starts("svm")[0], strict=True):
        assert json.loads(said) == pytest.approx(start, rel=0.005)
        assert len(said) < 55
    assert "1.23456789" in turns[11]
    assert ["Propose" in turn for turn in turns[::2]] == [True, *[False] * 4, True, True]


def test_a_short_search_of_an_llm_is_paired_with_the_logs(run, server):
    server.respond = lambda body: '{"C": 1, "gamma": 0.0001, "tol": 0.1}'  # It never improves.
    tasks = [f"bayesmark-{data}-svm" for data in ("wine", "iris", "diabetes")]
    summary = run("hpo-bayesmark", task=tasks, method="llm", seeds=1, settings={"trials": 10})
    assert summary.calls == len(server.requests) == 3 * 5

    def scaled(task, error):
        best, worst, _ = bounds()[task]
        return (error - best) / (worst - best)

    def logged(task, trials):
        return scaled(task, min(e for n, e, _ in published.records(task)[0] if n <= trials))

    ours = [scaled(each.manifest.task, each.score) for each in summary.runs]
    assert sorted(ours) == pytest.approx(sorted(logged(task, 5) for task in tasks), abs=1e-7)
    tables = {table.name: table for table in summary.tables}
    means, less = (
        [r for r in tables[n].rows if r[0].text == "LLM chat"] for n in ("regret", "differences")
    )
    assert [cell.text for cell in means[0][1:3]] == [f"{fmean(ours):.3f}", "–"]
    assert means[0][1].detail == "3 of 20 runs"
    differences = [logged(task, 5) - logged(task, 10) for task in tasks]
    low, high = ttest_1samp(differences, 0).confidence_interval()
    assert less[0][1].text == f"{fmean(differences):+.3f}"
    assert less[0][1].detail.startswith(f"{low:+.3f} to {high:+.3f}")
    assert {row[-1].text for row in tables["trials-10"].rows if "adaboost" in row[0].text} == {"–"}
