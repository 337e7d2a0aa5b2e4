import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error

import vmlbench
from tests.reporting.made_up import runs_of, store, texts, titled
from vmlbench import (
    ICL,
    MSE,
    VML,
    Arm,
    Calls,
    Constant,
    Message,
    Method,
    Metric,
    Outcome,
    Request,
    Task,
    gather,
    plain_suite,
)
from vmlbench.errors import UsageError
from vmlbench.store.files import write_json
from vmlbench.store.runs import PREDICTIONS
from vmlbench_suites.vml.tasks.regression import LINEAR

OURS, BASE = Arm(LINEAR, VML()), Arm(LINEAR, ICL())


class Line(Method, frozen=True):
    """A user's method, with no model, no details and NumPy's numbers."""

    name = "line"
    degree: int = 1

    async def run(self, context):
        data = context.data
        fit = np.polyfit([e.x[0] for e in data.train], [e.y for e in data.train], self.degree)
        metrics = data.test_metrics(np.polyval(fit, [e.x[0] for e in data.test]))
        data.test_metrics([0.0] * len(data.test))  # A baseline that it doesn't report.
        return Outcome(metrics)


class Asking(Method, frozen=True):
    """Like the manual's own."""

    name = "asking"

    def calls(self, data, tests):
        return [Calls("learner", len(data.test), 10, 5)]

    async def run(self, context):
        async def predict(number, example):
            request = Request((Message("user", (example.shown,)),), max_tokens=5)
            entry = await context.ask(
                "learner", f"test/{number}/0", request, lambda r: float(r.text)
            )
            return entry.value

        data = context.data
        return Outcome(data.test_metrics(await gather(predict(*e) for e in enumerate(data.test))))


def verdicts(tables, title="Differences"):
    rows = titled(tables, title).rows
    return {f"{row[0].text} {row[0].detail}": (row[4].text, row[-1].text) for row in rows}


def suite_of(task, *methods):
    return plain_suite("mine", "", [Arm(task, method, seeds=3) for method in methods])


def test_methods_are_compared_within_each_model_and_test(results):
    for model, ours in (("a", [1, 2, 1]), ("b", [900, 800, 900])):
        store(runs_of(OURS, ours, model) + runs_of(BASE, [30, 31, 32], model), results)
    store(runs_of(OURS, [1, 2, 1], "a", {"test_size": 5}), results)
    tables = vmlbench.compare(results)
    methods = titled(tables, "Differences between methods")
    assert tables[0].columns[0] == "Model"
    assert [each.title for each in methods.sections] == ["(MSE ↓) linear, a", "(MSE ↓) linear, b"]
    assert [row[::6] for row in texts(methods)] == [["vml", "better"], ["vml", "worse"]]
    assert methods.title not in [table.title for table in vmlbench.compare(results, by="model")]

    named = vmlbench.compare(results, method=["icl", "vml"])
    assert [row[::6] for row in texts(named[2])] == [["icl", "worse"], ["icl", "better"]]
    assert [row[:2] for row in texts(named[3])] == [["icl", "1.50"], ["vml", "1.50"]]
    assert vmlbench.compare(results, method="icl")[0].columns[0] == "Model"
    for options, hint in [({"method": "vlm"}, "Did you mean 'vml'"), ({"by": "x"}, "'method'")]:
        with pytest.raises(UsageError, match=hint):
            vmlbench.compare(results, **options)


@pytest.mark.parametrize("task", [LINEAR, Task("my-line", MSE, LINEAR.load)], ids=["ours", "own"])
def test_a_method_of_a_script_is_compared_with_or_without_its_suite(run, results, task):
    suite = suite_of(task, Line(), Line(degree=0), Constant())
    run(suite)
    for options in ({"suite": suite}, {}):
        found = verdicts(vmlbench.compare(results, method=["line", "constant"], **options))
        assert found["line against constant"] == ("40", "better")
        assert found["line against line [degree=0]"] == ("40", "better")


def test_the_command_compares_methods_and_draws_them(run, cli, server, results, tmp_path):
    server.respond = lambda body: "1000"
    run(suite_of(LINEAR, Asking(), Constant()))
    done = cli("compare", "--results", results, "--by", "method")
    assert done.code == 0
    assert "asking" in (tmp_path / "reports/compare/differences.csv").read_text("utf-8")

    for path in results.glob(f"*/{PREDICTIONS}"):  # 0.1.0 kept none, but the journal has them.
        path.unlink()
    assert verdicts(vmlbench.compare(results)) == {"asking against constant": ("40", "worse")}


def test_without_predictions_there_is_no_verdict_and_verify_sees_a_change(run, cli, results):
    run(suite_of(LINEAR, Line(), Constant()))
    write_json(next(results.glob(f"*/{PREDICTIONS}")), {})
    (row,) = titled(vmlbench.compare(results), "Differences").rows
    assert (row[-1].text, row[-1].detail) == ("can't tell", "needs the runs' predictions")
    assert f"{PREDICTIONS}: the file was changed" in cli("verify", "--results", results).out


def test_a_scripts_own_metric_needs_its_suite(run, results):
    metric = Metric("test_miss", "Miss", is_loss=True, compute=mean_absolute_error)
    suite = suite_of(Task("missing", metric, LINEAR.load), Line(), Constant())
    run(suite)
    with pytest.raises(UsageError, match=r"left out: missing\. Pass its Suite"):
        vmlbench.compare(results)
    found = verdicts(vmlbench.compare(results, suite=suite))
    assert found == {"line against constant": ("40", "better")}
