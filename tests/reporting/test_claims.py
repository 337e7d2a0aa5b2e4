"""Every claim of every suite, judged from real runs of stand-ins for which it is true and false."""

import json
import re
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pytest
from scipy.optimize import differential_evolution

from tests.reporting.made_up import titled
from tests.reporting.stand_ins import Knowing, Learning, Searching, good_if
from tests.vml.conftest import noise_images  # noqa: F401
from vmlbench.analysis.board import Board
from vmlbench.hpo.problem import Score
from vmlbench.registry import Registry
from vmlbench.reporting.scorecard import scorecard
from vmlbench.suite import Suite
from vmlbench_suites.hpo.automl import Flaml
from vmlbench_suites.hpo.classifiers import Newsgroups
from vmlbench_suites.vml.suites.numerical_error import IN_WORDS
from vmlbench_suites.vml.suites.priors import PRIORS

SUITES = Registry.installed().suites.values()
CLAIMS = {claim.text: claim for suite in SUITES for claim in suite.claims}
SHORT = {"steps": 2, "batch_size": 2, "train_size": 6, "test_size": 4}


@dataclass
class Case:
    """Stand-ins by the verdict that each must get."""

    supported: list
    contradicted: list
    inconclusive: dict = field(default_factory=dict)  # By the reason that is given.
    settings: dict = field(default_factory=dict)
    tasks: tuple = ()  # If not all the claim's.


def either_way(condition, optimizer=lambda call: "", **rest):
    """The claim holds for a learner that is right just where `condition` does."""
    opposite = good_if(lambda call: not condition(call))
    return Case([Learning(good_if(condition), optimizer)], [Learning(opposite, optimizer)], **rest)


def is_trained(call):
    return call.is_trained


def has_prior(call):
    return any(map(call.says, PRIORS.values()))


def errors(**by_task):
    return Learning(lambda call: call.off_by(by_task[call.task]))


def tell_loss(call):
    """Only a loss is written with four decimals."""
    return "LOSS" if re.search(r"\d\.\d{4}", call.prompt) else ""


def with_loss(error):
    return Learning(lambda call: call.off_by(error if call.says("LOSS") else 3), tell_loss)


def tell_feedback(call):
    """An indirect update reads the optimizer's own feedback, and no target."""
    return "DIRECT" if call.says("Target") else "INDIRECT"


def coding(error, code="print(1)"):
    """It is off by 1 with no interpreter. With one, it runs `code` first, if it has any."""

    def learner(call):
        if not call.body.get("tools"):
            return call.off_by(1)
        if code and len(call.body["messages"]) == 1:
            return {"tool_calls": [{"name": "python", "arguments": json.dumps({"code": code})}]}
        return call.off_by(error)

    return Learning(learner)


def in_ranges(place):
    """It takes each parameter at a place in its range, from 0 to 1."""

    def learner(call):
        ranges = [tuple(map(int, ends)) for ends in re.findall(r"(\d) and (\d)", call.prompt)]
        a, b = (low + place(call, high - low) * (high - low) for low, high in ranges[-2:])
        return f"{a * float(call.shown) + b:.2f}"

    return Learning(learner)


def unsteady(has_it):
    """Its optimizer mends and breaks the description by turns, if the prior is as `has_it`."""

    def optimizer(call):
        breaks = has_prior(call) == has_it and not call.says("BROKEN")
        return "BROKEN" if breaks else ""

    return Learning(good_if(lambda call: not call.says("BROKEN")), optimizer)


def by_size(good, early):
    """Of two models, the one named `good` is nearer: only after the first update, or only later."""

    def learner(call):
        is_nearer = good in call.body["model"] and call.says("FIRST") == early
        return call.off_by(0.2 if is_nearer else 2)

    return Learning(learner, lambda call: "LATER" if call.is_trained else "FIRST")


def aiming(error_at, wobble=1e-3):
    """A searcher whose n-th trial gets `error_at(n, what it has heard)`: see `landscape`."""

    def propose(problem, heard):
        return dict.fromkeys(("C", "reg_alpha"), round(10 * error_at(len(heard), heard), 6))

    return Searching(propose, wobble)


def steady(error, **options):
    return aiming(lambda n, heard: error, **options)


def listening(if_true, if_shuffled):
    """Its last trial depends on whether each error that it heard was that trial's own."""

    def error_at(n, heard):
        if n < 9:
            return 0.61 + n / 100
        is_true = all(f"{0.61 + k / 100:.2f}" in text for k, text in enumerate(heard))
        return if_true if is_true else if_shuffled

    return aiming(error_at)


@cache
def extreme(function, sign):
    found = differential_evolution(
        lambda x: sign * function(*x), [*function.ranges.values()], seed=0
    )
    return dict(zip(function.ranges, found.x.tolist(), strict=True))


MINIMISER, MAXIMISER = (
    Searching(lambda function, heard, sign=sign: extreme(function, sign)) for sign in (1, -1)
)
PERFECT, MUTE = Learning(good_if(lambda call: True)), Learning(lambda call: None)
ECHO = Learning(lambda call: call.shown)
FIRST_CLASS = Learning(lambda call: [1, 0] if call.task == "blobs" else 0)
MUTE_UNTRAINED = Learning(lambda call: call.off_by(0) if call.is_trained else None)
ONE_LINE = {"train_size": 40, "batch_size": 10, "steps": 1, "budget": 1, "draws": 1}
GOOD_FORM = Learning(lambda call: call.off_by(2), formula="a * x + b")
BAD_FORM = Learning(lambda call: call.off_by(0.1), formula="a * x**9")
ONE_LAW = {
    "settings": {"train_size": 60, "steps": 1, "candidates": 1, "draws": 2, "test_size": 100},
    "tasks": ("law-impedance",),
}
NO_DIFFERENCE, SILENT = "no difference", "100% unanswered"
MORE_ITEMS, SIX_ITEMS = "more test items would help", {"test_size": 6}

CASES = {
    "VML beats ICL on regression": either_way(
        is_trained,
        inconclusive={NO_DIFFERENCE: PERFECT, "first failed 3 of 3, second failed 3 of 3": MUTE},
    ),
    "VML beats ICL on images": either_way(
        is_trained, inconclusive={SILENT: MUTE_UNTRAINED}, settings=SIX_ITEMS
    ),
    "VML beats ICL on digits": either_way(
        is_trained, inconclusive={SILENT: MUTE_UNTRAINED}, settings=SIX_ITEMS
    ),
    "VML equals ICL on blobs and circles": Case(
        [PERFECT],
        [Learning(good_if(lambda call: call.is_trained or call.task == "blobs"))],
        {"neither beats a constant": FIRST_CLASS, "both mostly unanswered": MUTE},
        {"test_size": 20},
    ),
    "Chinese prompts do worse than English ones": either_way(lambda call: not call.is_chinese),
    "Accuracy is lower above 7-D than in 2-D": either_way(
        lambda call: call.task == "blobs-2d",
        inconclusive={SILENT: Learning(lambda c: c.off_by(0) if c.task == "blobs-2d" else None)},
        settings=SIX_ITEMS,
    ),
    "An interpreter lowers the error on the sine": Case(
        [coding(0)],
        [coding(3)],
        {"code ran for 0%": coding(0, code="")},
        {"steps": 1, "batch_size": 1, "test_size": 2},
    ),
    "A prior gives a better test score": either_way(has_prior),
    "On circles, a prior steadies the start of training": Case(
        [unsteady(has_it=False)], [unsteady(has_it=True)], settings={"steps": 4, "history": 0}
    ),
    "VML learns to tell 4 from 9": Case(
        [Learning(good_if(is_trained))],
        [Learning(lambda call: 1)],
        {"as good untrained": PERFECT},
        {"test_size": 40},
    ),
    "Training improves accuracy on a word problem": either_way(
        is_trained, inconclusive={SILENT: MUTE_UNTRAINED, MORE_ITEMS: PERFECT}, settings=SIX_ITEMS
    ),
    "VML's description scores better than APE's instruction": either_way(
        lambda call: call.says("UPDATED"),
        lambda call: "UPDATED" if call.says("Descriptions:") else "",
    ),
    "Larger models learn faster": Case(
        [by_size("70B", early=True)], [by_size("8B", early=True)], settings={"train_size": 4}
    ),
    "Larger models reach a lower loss": Case(
        [by_size("70B", early=False)],
        [by_size("8B", early=False)],
        settings={"train_size": 4, "steps": 4},
    ),
    "Direct updates beat indirect ones": either_way(
        lambda call: not call.says("INDIRECT"), tell_feedback, settings={"history": 0}
    ),
    "Loss feedback doesn't help, and may hurt": Case(
        [with_loss(3), with_loss(30)], [with_loss(0)], settings={"train_size": 8, "steps": 8}
    ),
    "The sine is evaluated less exactly than a line or a polynomial": Case(
        [errors(linear=0, polynomial=0, sine=0.3), errors(linear=0.1, polynomial=0.1, sine=1)],
        [PERFECT, errors(linear=1, polynomial=4, sine=0.05)],
        {"depends on the scale": errors(linear=1, polynomial=1, sine=0.8)},
    ),
    "The sine is evaluated better from words than from its formula": either_way(
        lambda call: call.says(IN_WORDS),
        inconclusive={
            NO_DIFFERENCE: Learning(lambda c: round(c.target, 6 if c.says(IN_WORDS) else 2))
        },
    ),
    "Given a range for a parameter, the learner tends to its middle": Case(
        [in_ranges(lambda call, width: 0.5)],
        [in_ranges(lambda call, width: 0), ECHO],
        settings={"test_size": 40},
    ),
    "A narrower range gives outputs that vary less": Case(
        [in_ranges(lambda call, width: call.random.random())],
        [in_ranges(lambda call, width: call.random.random() if width == 2 else 0.5)],
        {NO_DIFFERENCE: in_ranges(lambda call, width: 0)},
        {"test_size": 20},
    ),
    "Wordings with the same meaning give similar outputs": Case(
        [PERFECT],
        [
            Learning(good_if(lambda call: call.says("3.34"))),
            Learning(lambda call: call.off_by(0) if call.says("3.34") else None),
        ],
        {"neither is followed": ECHO},
    ),
    "With two parameters, the LLM beats random search": Case(
        [steady(0.15)], [steady(0.4)], {"every seed scored alike": steady(0.15, wobble=0)}
    ),
    "With nine parameters, 20 trials of the LLM are on a par with 10 random ones": Case(
        [aiming(lambda n, heard: 0.4 if n < 18 else 0.25)], [steady(0.4), steady(0.15)]
    ),
    "After 20 trials, the LLM is on a par with FLAML": Case([steady(0.25)], [steady(0.4)]),
    "The LLM goes on improving after ten trials": Case(
        [aiming(lambda n, heard: 0.49 - n / 100)],
        [aiming(lambda n, heard: 0.21 + n / 100)],
        {NO_DIFFERENCE: aiming(lambda n, heard: 0.4 if n < 3 else 0.3, wobble=0)},
    ),
    "The LLM learns from the errors that it hears": Case(
        [listening(0.15, 0.4)], [listening(0.4, 0.15)], {NO_DIFFERENCE: steady(0.15, wobble=0)}
    ),
    **{
        f"In ten trials, the LLM beats random search on {name} functions": Case(
            [MINIMISER], [MAXIMISER], tasks=(task,)
        )
        for name, task in (("well-known", "ackley"), ("shifted", "shifted-ackley"))
    },
    "VML+ beats plain VML": Case([GOOD_FORM], [BAD_FORM], settings=ONE_LINE, tasks=("linear",)),
    "VML+ beats GEPA": Case([GOOD_FORM], [BAD_FORM], settings=ONE_LINE, tasks=("linear",)),
    "The LLM's forms beat random ones": Case(
        [replace(GOOD_FORM, formula="sin(x)")],
        [BAD_FORM],
        settings=ONE_LINE | {"test_size": 40},
        tasks=("sine",),
    ),
    "On laws of physics, a prior improves the LLM's forms": Case(
        [Knowing(with_prior=True)], [Knowing(with_prior=False)], **ONE_LAW
    ),
    "On laws of physics, the LLM's forms with a prior beat random ones": Case(
        [Knowing(with_prior=True)], [Knowing(with_prior=False)], **ONE_LAW
    ),
}


@pytest.fixture(scope="module")
def data_dir(noise_images):  # noqa: F811
    rows, labels = np.zeros((8, 2), np.float32), np.arange(8) % 2
    features = {"train_x": rows, "train_y": labels, "test_x": rows, "test_y": labels}
    np.savez(noise_images / "20news-distiluse.npz", **features)
    return noise_images


@pytest.fixture(autouse=True)
def landscape(monkeypatch):
    """In place of fits: FLAML and the random grid get 0.25, and other values a tenth of theirs."""

    def evaluator(problem):
        name = "C" if "C" in problem.space else "reg_alpha"

        async def evaluate(config, time_limit):
            error = 0.25 if config[name] in problem.grid[name] else config[name] / 10
            return Score(error, error, error)

        return nullcontext(evaluate)

    async def search(flaml, context):
        return {"trials": [{"config": {}, "error": 0.25, "ended": 1}], "seconds": 1}

    monkeypatch.setattr(Newsgroups, "evaluator", evaluator)
    monkeypatch.setattr(Flaml, "_search", search)


@pytest.fixture
def judged(server, run, data_dir):
    """Run a claim's arms, and return its verdict and the reasons beneath those of its tasks."""

    def judge(text, stand_in):
        claim, case, runs = CLAIMS[text], CASES[text], []
        arms = list(dict.fromkeys(arm for each in claim.contrasts for arm in each.arms))
        models = ["8B", "70B"] if text.startswith("Larger") else ["learner"]
        for task in dict.fromkeys(arm.task for arm in arms):
            own = [arm for arm in arms if arm.task is task]
            known = {name for arm in own for name in type(arm.method).model_fields}
            settings = {k: v for k, v in (SHORT | case.settings).items() if k in known}
            server.respond = stand_in.on(task, data_dir)
            for model in models if task.name in (case.tasks or task.name) else ():
                runs += run(
                    Suite("claim", "", own),
                    model=f"openai:{model}@{server.url}",
                    optimizer=f"openai:{model}-optimizer@{server.url}",
                    seeds=3,
                    settings=settings,
                    data_dir=data_dir,
                ).runs
        assert all(each.complete for each in runs)
        cards = scorecard([Suite("claim", "", arms, claims=[claim])], Board(runs, arms, 3))
        tables = [table for card in cards for table in card.tables()]
        verdicts = {row[-1].text for t in tables if "Scorecard" in t.title for row in t.rows}
        (verdict,) = verdicts - {"not run"}
        return verdict, {row[-1].detail for row in titled(tables, "Evidence").rows}

    return judge


def stand_ins(verdict):
    return [
        pytest.param(text, each, id=f"{text} {n}")
        for text, case in CASES.items()
        for n, each in enumerate(getattr(case, verdict))
    ]


def test_every_claim_has_a_stand_in_for_which_it_is_true_and_one_for_which_it_is_false():
    assert sum(len(suite.claims) for suite in SUITES) == len(CLAIMS)
    paired = {text for text, case in CASES.items() if case.supported and case.contradicted}
    assert paired == CLAIMS.keys()


@pytest.mark.parametrize(("text", "stand_in"), stand_ins("supported"))
def test_a_true_claim_is_supported(judged, text, stand_in):
    assert judged(text, stand_in)[0] == "supported"


@pytest.mark.parametrize(("text", "stand_in"), stand_ins("contradicted"))
def test_a_false_claim_is_contradicted(judged, text, stand_in):
    assert judged(text, stand_in)[0] == "contradicted"


@pytest.mark.parametrize(("text", "reason"), stand_ins("inconclusive"))
def test_no_verdict_is_given_for_the_wrong_reason(judged, text, reason):
    verdict, reasons = judged(text, CASES[text].inconclusive[reason])
    assert verdict == "inconclusive"
    assert reason in reasons


@pytest.mark.parametrize(
    ("code", "share"), [("print(1)", "100%"), ("import numpy", "0%"), ("1 +", "0%"), ("", "0%")]
)
def test_table_5_shows_how_often_code_ran(server, run, code, share):
    suite = next(suite for suite in SUITES if suite.name == "tools")
    server.respond = coding(0, code).on(suite.arms[0].task, None)
    options = {"optimizer": f"openai:optimizer@{server.url}", "method": "vml", "seeds": 1}
    table = run(suite, settings=SHORT | {"steps": 1}, **options).tables[0]
    row = dict(zip(table.columns, table.rows[1], strict=True))
    assert (row["Method"].text, row["Code ran"].text) == ("VML with prior and interpreter", share)
