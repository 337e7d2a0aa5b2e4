"""Each setting changes what it claims to, and nothing else."""

import re
from statistics import fmean

import pytest

from tests.player import play, text_of
from tests.vml.support import alone, entries_of, last_turn, trace_of, updates
from vmlbench.analysis.scores import Scores
from vmlbench.errors import UsageError
from vmlbench.methods.vml import VML
from vmlbench.reporting.curves import learning_curve
from vmlbench_suites.vml.summaries import TRAIN_MSE
from vmlbench_suites.vml.tasks.plane import CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

SHORT = {"steps": 3, "test_size": 2}


@pytest.fixture
def train(run, server):
    """Run VML briefly, leaving only its requests on the server."""

    def train(task=LINEAR, prompts=None, **settings):
        server.requests.clear()
        (stored,) = run(alone(task, VML(**SHORT | settings)), prompts=prompts).runs
        return stored

    return train


def added_lines(prompt, plain):
    lines = prompt.splitlines()
    assert [line for line in lines if line in plain.splitlines() and line] == [
        line for line in plain.splitlines() if line
    ]
    return [line for line in lines if line not in plain.splitlines()]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"step_size": "small"}, "small step"),
        ({"step_size": "large"}, "large step"),
        ({"momentum": True}, "momentum"),
        ({"max_words": 25}, "under 25 words"),
        ({"guidance": "Prefer {{ lines }}."}, "Prefer {{ lines }}."),
        ({"loss_feedback": True}, "mean squared error"),
    ],
)
def test_steering_adds_one_line_to_the_optimizers_prompt(train, server, settings, words):
    plain = train(steps=1)
    plain_prompt = last_turn(*updates(server))
    steered = train(steps=1, **settings)
    (line,) = added_lines(last_turn(*updates(server)), plain_prompt)
    assert words in line
    assert entries_of(steered)["train/1/0/0"].request == entries_of(plain)["train/1/0/0"].request
    assert steered.manifest.templates.keys() - plain.manifest.templates.keys() == {"notes"}


def test_loss_feedback_is_each_batchs_own_loss(train, server):
    steps = trace_of(train(POLYNOMIAL, loss_feedback=True)).steps
    data = POLYNOMIAL.load(0, None)
    for step, body in zip(steps, updates(server), strict=True):
        pairs = zip(step.batch, step.predictions, strict=True)
        mse = fmean((data.train[n].y - prediction) ** 2 for n, prediction in pairs)
        assert f"error of the predictions is {mse:.4f}." in last_turn(body)


def test_a_template_with_no_place_for_steering_still_gets_it(train, server, tmp_path):
    (tmp_path / "optimizer.j2").write_text("{{ theta }} Descriptions:", encoding="utf-8")
    train(prompts=tmp_path, max_words=7, steps=1)
    assert last_turn(*updates(server)).endswith("under 7 words.")


@pytest.mark.parametrize(("history", "turns"), [(0, [1, 1, 1, 1]), (2, [1, 3, 5, 5])])
def test_history_is_the_number_of_earlier_exchanges(train, server, history, turns):
    train(history=history, steps=4)
    assert [len(body["messages"]) for body in updates(server)] == turns


def test_a_prior_joins_at_its_step(train, server):
    train(prior="It is a line.", prior_step=2)
    told = ["It is a line." in last_turn(body) for body in server.requests]
    assert told == [False] * 11 + [True] * (22 + 2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"prior_step": 21}, "after the last step, 20"),
        ({"momentum": True, "history": 0}, "history"),
        ({"update": "merge"}, "'rewrite', 'append' or 'summarize'"),
    ],
)
def test_bad_settings_are_refused_before_any_call(run, server, settings, cause):
    with pytest.raises(UsageError, match=cause):
        run("llms", task="linear", method="vml", settings=settings)
    assert not server.requests


def test_an_indirect_step_is_four_calls_that_each_feed_the_next(train, server):
    stored = train(indirect=True)
    assert stored.result.spending["optimizer"].calls == 4 * 3
    loss, of_predictions, of_description, update = server.requests[24:28]
    assert trace_of(stored).steps[1].feedback == tuple(
        map(play, [loss, of_predictions, of_description])
    )
    assert play(loss) in last_turn(of_predictions)
    assert play(of_predictions) in last_turn(of_description)
    assert play(of_description) in last_turn(update)
    calls = [last_turn(body) for body in (loss, of_predictions, of_description, update)]
    assert ["Target: " in text for text in calls] == [True, False, False, False]
    assert ["Input: " in text for text in calls] == [False, False, True, False]
    theta = trace_of(stored).steps[0].description
    assert [theta in text for text in calls] == [False, False, True, True]


def test_an_indirect_step_with_no_gradient_keeps_the_description(train, server):
    server.respond = lambda body: "" if "You give" in text_of(body["messages"][0]) else play(body)
    stored = train(indirect=True, steps=1)
    assert trace_of(stored).steps[0].kept == "no reply"
    assert stored.result.spending["optimizer"].calls == 1 + 3


def test_append_keeps_all_the_earlier_text(train, server):
    stored = train(CIRCLES, update="append")
    texts = [entries_of(stored)[f"update/{step}/0/0"].value for step in (1, 2, 3)]
    assert trace_of(stored).description == "\n".join(texts)
    assert "\n".join(texts) in last_turn(server.requests[-1])
    assert stored.result.metrics["description_words"] == 9


def test_summarize_appends_to_a_summary_of_the_earlier_text(train, server):
    stored = train(CIRCLES, update="summarize", summary_words=12)
    entries, steps = entries_of(stored), trace_of(stored).steps
    assert "summary/1/0" not in entries
    assert steps[2].description == "\n".join(
        entries[place].value for place in ("summary/3/0", "update/3/0/0")
    )
    asked = [last_turn(body) for body in server.requests if "Summarize" in last_turn(body)]
    assert steps[1].description in asked[1]
    assert "at most 12 words" in asked[1]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"prefill": True, "loss_feedback": True, "momentum": True, "step_size": "small"},
        {"indirect": True, "update": "summarize", "max_words": 9, "step_size": "large"},
        {"update": "append"},
    ],
)
def test_no_chinese_prompt_holds_english(run, server, settings):
    # Every first reply is unreadable, so that the corrective turns are sent too.
    def respond(body):
        asked_again = "回复被截断" in "".join(map(text_of, body["messages"][-2:]))
        return (
            "输出：７\n新的模式描述：输出为七"
            if asked_again
            else {"text": "嗯", "finish": "length"}
        )

    server.respond = respond
    summary = run("chinese", task="linear", method="vml", seeds=1, settings=SHORT | settings)
    assert trace_of(summary.runs[0]).tests[-1].predictions == [7, 7]
    sent = "".join(text_of(turn) for body in server.requests for turn in body["messages"])
    assert "回归任务" in sent
    assert not re.findall("[A-Za-z]+", sent)


def test_curves_add_a_grid_to_a_trained_run(run, server):
    options = {"task": "circles", "method": ["vml", "icl"], "seeds": 1, "settings": SHORT}
    before = run("vml-vs-icl", **options)
    server.respond = lambda body: f"Output: {int('Input: [-' in last_turn(body))}"
    after = run("vml-vs-icl", curves=True, **options)
    assert after.calls == 2 * 15 * 15 + 3 * 2
    assert [each.id for each in after.runs] == [each.id for each in before.runs]
    for stored in after.runs:
        grid = trace_of(stored).grid
        assert len({point.x for point in grid}) == 225
        assert all(point.y == (point.x[0] < 0) for point in grid)


def test_training_metrics_average_the_batches(train):
    stored = train(steps=6, train_size=40)
    scores = [step.score for step in trace_of(stored).steps]
    assert stored.result.metrics["train_mse"] == pytest.approx(fmean(scores[2:]))
    assert stored.result.metrics["early_train_mse"] == pytest.approx(fmean(scores[1:4]))


def test_silence_in_training_gives_no_training_loss(train, server):
    def respond(body):
        return "No idea." if len(server.requests) <= 30 else play(body)

    server.respond = respond
    stored = train()
    assert stored.result.metrics["train_unanswered"] == pytest.approx(1 / 3)
    assert stored.result.metrics["unanswered"] == 0
    assert Scores(TRAIN_MSE).value(stored) is None
    assert [loss is None for loss in learning_curve(stored, POLYNOMIAL.metric).values()] == [
        True,
        False,
        False,
    ]
