import asyncio
import json

from msgspec.structs import replace

from tests.player import play
from tests.server import Fault
from vmlbench.method import Method, Outcome
from vmlbench.store.runs import load_runs
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.tasks.regression import LINEAR

ONE = {"task": "linear", "method": "vml", "seeds": 1}


def test_a_linear_run_makes_260_calls_and_then_none(run, server):
    first = run("llms", **ONE)
    assert len(server.requests) == first.calls == 260
    assert first.runs[0].result.metrics["test_mse"] < 0.1
    assert run("llms", **ONE).calls == 0
    assert len(server.requests) == 260


def test_a_run_is_shared_between_suites_but_not_between_seeds(run, server):
    summary = run("llms", "vml-vs-icl", **ONE | {"seeds": 2})
    assert len(summary.runs) == 2
    assert len({json.dumps(body) for body in server.requests}) == len(server.requests) == 520


def test_curves_pay_only_for_the_new_tests(run):
    plain = run("llms", **ONE).runs[0]
    curves = run("llms", curves=True, **ONE)
    assert curves.runs[0].id == plain.id
    assert curves.runs[0].result.metrics["test_mse"] == plain.result.metrics["test_mse"]
    assert curves.calls == 20 * 40
    assert run("llms", **ONE).runs[0].result == curves.runs[0].result


def test_a_services_fault_leaves_the_run_out_until_it_is_resumed(run, server, tmp_path):
    whole = run("llms", results=tmp_path / "whole", **ONE).runs[0]
    server.faults = lambda body: Fault(400) if len(server.requests) == 260 + 100 else None
    broken = run("llms", **ONE)
    assert not broken.complete
    assert broken.runs[0].result.status == "incomplete"
    assert not broken.tables

    resumed = run("llms", **ONE)
    assert resumed.complete
    assert broken.calls + resumed.calls == 260
    assert resumed.runs[0].result.metrics == whole.result.metrics
    for role, spent in resumed.runs[0].result.spending.items():
        assert replace(spent, seconds=0) == replace(whole.result.spending[role], seconds=0)


def test_each_role_gets_its_own_model(run, server):
    summary = run("llms", optimizer=f"openai:coach@{server.url}", **ONE)
    coached = [body for body in server.requests if body["model"] == "coach"]
    assert len(coached) == 20
    assert all("Descriptions:" in play(body) for body in coached)
    assert "coach" in summary.runs[0].model


def test_a_run_may_have_no_model(run, server):
    computed = []

    class Mean(Method):
        name = "mean"

        async def run(self, context):
            async def fit():
                computed.append(context.seed)
                return context.data.score(context.data.test, [None] * 40)

            return Outcome({"test_mse": await context.record("fit", [], fit)})

    suite = Suite("own", "", [Arm(LINEAR, Mean(), seeds=2)])
    for _ in range(2):
        summary = run(suite, model=[f"openai:a@{server.url}", f"openai:b@{server.url}"])
    assert [each.model for each in summary.runs] == ["", ""]
    assert sorted(computed) == [0, 1]


def test_own_prompts_make_another_run_with_its_own_label(run, server, tmp_path):
    (tmp_path / "input.j2").write_text("Here it is.\nInput: {{ input }}", encoding="utf-8")
    plain = run("llms", **ONE).runs[0]
    own = run("llms", prompts=tmp_path, **ONE).runs[0]
    assert "Here it is." in json.dumps(server.requests[-1])
    assert own.id != plain.id
    assert own.variant.startswith("prompts=#")


def test_a_newer_format_is_refused(run, results):
    manifest = run("llms", **ONE).runs[0].folder / "manifest.json"
    manifest.write_text('{"format": 99}', encoding="utf-8")
    (stored,) = load_runs(results)
    assert not stored.complete
    assert "Upgrade vmlbench" in stored.result.reason


def test_it_runs_inside_an_event_loop(run):
    async def notebook_cell():
        return run("llms", **ONE)

    assert asyncio.run(notebook_cell()).calls == 260
