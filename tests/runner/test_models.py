"""What a run does about a model that can't, won't or changes."""

import gzip

import pytest

from tests.player import play
from tests.runner.support import SHORT, arguments, scores, statuses
from tests.server import Fault
from vmlbench.chat import Request, user
from vmlbench.method import IMAGE_TOKENS, Calls, Method, Outcome
from vmlbench.store.runs import load_runs
from vmlbench.suite import Arm, Suite
from vmlbench.testing.backends import BLACK_SQUARE
from vmlbench_suites.vml.tasks.regression import LINEAR


class Look(Method):
    name = "look"

    def calls(self, data, tests):
        tokens = 100 + 2 * IMAGE_TOKENS
        return [Calls("learner", 1, tokens, 10, frozenset({"text", "images"}), images=2)]

    async def run(self, context):
        request = Request((user(BLACK_SQUARE, BLACK_SQUARE, "What is this?"),), 10)
        await context.ask("learner", "look/0", request, lambda reply: reply.text)
        return Outcome({"test_mse": 0.0})


LOOKING = Suite("looking", "", [Arm(LINEAR, Look(), seeds=1)])


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ('capabilities = ["text"]', "takes no images"),
        ("max_images = 1", "this run sends 2"),
        ("context_tokens = 50", "about 100"),
    ],
)
def test_a_run_that_a_model_cannot_do_is_skipped_for_free(
    run, server, models_file, setting, reason
):
    summary = run(LOOKING, models_file=models_file(setting))
    assert (statuses(summary), summary.complete, server.requests) == (["skipped"], True, [])
    assert reason in summary.runs[0].result.reason
    assert statuses(run(LOOKING)) == ["complete"]
    assert statuses(run(LOOKING, models_file=models_file(setting))) == ["complete"]


def test_a_guess_at_the_size_of_images_skips_no_run(run, models_file):
    assert statuses(run(LOOKING, models_file=models_file("context_tokens = 200"))) == ["complete"]


def test_a_refused_capability_skips_the_run(run, server):
    server.faults = [Fault(400, {"error": {"message": "player is not a multimodal model"}})]
    assert statuses(run(LOOKING)) == ["skipped"]


def test_a_stopped_model_stops_no_other(cli, server, spec, tmp_path):
    no_money = Fault(429, {"error": {"type": "insufficient_quota", "message": "Pay."}})
    server.faults = lambda body: body["model"] == "poor" and no_money
    shown = cli(*arguments(spec, "--model", f"openai:poor@{server.url}", "--seeds", 2))
    assert shown.code == 1
    assert "2 runs incomplete" in shown.err
    assert "Raise it" in shown.err
    assert {run.model for run in load_runs(tmp_path / "results") if run.complete} == {spec}
    assert sum(body["model"] == "poor" for body in server.requests) <= 20


def test_a_version_that_changes_stops_the_run_even_across_commands(run, server):
    run("llms", seeds=1, max_calls=30, **SHORT)
    server.respond = lambda body: {"text": play(body), "model": "player-2"}
    assert "from player to player-2" in run("llms", seeds=1, **SHORT).reason
    server.respond = play
    assert run("llms", seeds=1, **SHORT).runs[0].result.spending["learner"].versions == ["player"]


def test_settings_that_are_left_out_are_recorded(run, server, capsys):
    summary = run("llms", model=f"anthropic:claude-sonnet-5-6@{server.url}", seeds=1, **SHORT)
    assert summary.runs[0].result.spending["optimizer"].left_out == ["seed", "temperature"]
    assert "seed, temperature" in capsys.readouterr().err


def test_seeds_share_no_calls_though_the_service_takes_no_seed(run, server):
    run("llms", model=f"anthropic:any@{server.url}", seeds=2, **SHORT)
    assert len(server.requests) == 2 * 145


def test_another_model_or_setting_gets_no_stored_reply(run, server, models_file):
    first = run("llms", seeds=1, **SHORT)
    assert run("llms", seeds=1, model=f"openai:other@{server.url}", **SHORT).calls == 145
    assert (
        run("llms", seeds=1, models_file=models_file("options.top_p = 0.5"), **SHORT).calls == 145
    )
    renamed = run("llms", seeds=1, models_file=models_file('display_name = "P"'), **SHORT)
    assert (renamed.calls, scores(renamed)) == (0, scores(first))


def test_a_clones_finished_runs_need_no_key(run, models_file, monkeypatch):
    options = {"seeds": 1, "models_file": models_file('key_env = "MINE"'), **SHORT}
    monkeypatch.setenv("MINE", "sk-mine")
    first = run("llms", **options)
    monkeypatch.delenv("MINE")
    again = run("llms", **options)
    assert (again.complete, again.calls, scores(again)) == (True, 0, scores(first))


@pytest.mark.parametrize("status", [None, 400, 401])
def test_no_secret_reaches_the_results_or_the_screen(
    cli, server, models_file, tmp_path, monkeypatch, status
):
    monkeypatch.setenv("MINE", "sk-hunter2")
    echo = Fault(status, {"error": {"message": "No: sk-hunter2, pw-hunter2, token-hunter2"}})
    server.faults = lambda body: status and len(server.requests) > 30 and echo
    spec = f"openai:player@{server.url.replace('://', '://me:pw-hunter2@')}?key=token-hunter2"
    shown = cli(*arguments(spec, "--seeds", 1, "--models", models_file('key_env = "MINE"')))
    assert shown.code == bool(status)
    files = [path for path in (tmp_path / "results").rglob("*") if path.is_file()]
    stored = [
        (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()) for path in files
    ]
    assert b"player" in b"".join(stored)
    assert "hunter2" not in f"{shown}{files}{stored}"


def test_a_value_that_json_cannot_hold_is_null_with_a_reason(run, results):
    class Diverge(Method):
        name = "diverge"

        async def run(self, context):
            return Outcome({"test_mse": float("nan")})

    run(Suite("own", "", [Arm(LINEAR, Diverge(), seeds=1)]))
    (stored,) = load_runs(results)
    assert (stored.result.metrics, "test_mse" in stored.result.reason) == ({"test_mse": None}, True)
