import math
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from scipy import stats

from tests.reporting.made_up import runs_of, texts, titled
from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.correction import holm
from vmlbench.analysis.paired import Paired
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.verdicts import Evidence, judge, overall
from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim, LargerIsBetter
from vmlbench.reporting.effects import effect_cells
from vmlbench.reporting.scorecard import scorecard
from vmlbench.suite import Arm, Suite
from vmlbench.task import ACCURACY, MSE
from vmlbench_suites.vml.tasks.plane import CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

LINE, CURVE, RING = (Arm(task, VML()) for task in (LINEAR, POLYNOMIAL, CIRCLES))
LINE_ICL, CURVE_ICL = (Arm(task, ICL()) for task in (LINEAR, POLYNOMIAL))
LOW, HIGH, NOISY = [1, 2, 1.5, 1.2, 2.2], [30, 41, 28, 55, 39], [0.1, 300, 2, 0.01, 40]


def paired(first, second, arm=LINE):
    return Paired.of(*(Scores(arm.task.metric, runs_of(arm, side)) for side in (first, second)))


def verdict(first, second, arm=LINE, margin=None, by=None):
    return judge([Evidence("", paired(first, second, arm), by)], margin)[0].verdict


def test_intervals_and_p_values_are_scipys():
    random = Random(0)
    for size in (3, 5, 20):
        first, second = ([random.uniform(0.1, 1) for _ in range(size)] for _ in "ab")
        logs = [list(map(math.log, side)) for side in (second, first)]
        for arm, theirs in ((RING, stats.ttest_rel(first, second)), (LINE, stats.ttest_rel(*logs))):
            ours = paired(first, second, arm)
            assert ours.p() == pytest.approx(theirs.pvalue)
            assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))


def test_holm_corrects_in_order_and_passes_over_missing_tests():
    assert holm([0.01, None, 0.04, 0.03, 0.005]) == pytest.approx([0.03, None, 0.06, 0.06, 0.02])


def test_equal_heavy_tailed_methods_rarely_give_a_verdict():
    random = Random(0)

    def five():
        return [random.lognormvariate(2, 3) for _ in range(5)]

    families = [judge([Evidence("", paired(five(), five())) for _ in range(3)]) for _ in range(200)]
    assert sum(any(f.verdict != "inconclusive" for f in family) for family in families) <= 16


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (LOW, HIGH, "supported"),
        (HIGH, LOW, "contradicted"),
        (LOW, NOISY, "inconclusive"),
        (LOW, LOW, "inconclusive"),
        ([0] * 5, HIGH, "supported"),
        ([0] * 5, [0] * 5, "inconclusive"),
        (LOW[:2], HIGH, "inconclusive"),
        ([*LOW[:4], None], HIGH, "inconclusive"),
        ([*LOW * 2, None], HIGH * 3, "supported"),
        (LOW, [*HIGH[:4], None], "supported"),
        (HIGH, [None] * 5, "supported"),
        ([None] * 5, HIGH, "contradicted"),
        ([None] * 5, [None] * 5, "inconclusive"),
        ([], HIGH, "not run"),
    ],
)
def test_a_claim_of_an_effect(first, second, expected):
    assert verdict(first, second) == expected


def test_a_claim_of_no_effect_needs_the_interval_inside_its_margin():
    assert verdict(LOW, [1.1, 1.9, 1.6, 1.1, 2.3], margin=2) == "supported"
    assert verdict(LOW, NOISY, margin=2) == "inconclusive"
    assert verdict(LOW, HIGH, margin=2) == verdict(HIGH, LOW, margin=2) == "contradicted"
    assert verdict(LOW, [*LOW[:4], None], margin=2) == "inconclusive"
    assert verdict(LOW, [*(1.1 * value for value in LOW[:4]), None], margin=2) == "inconclusive"
    assert verdict([1.0] * 5, [1.0] * 5, RING, margin=0.05) == "supported"
    assert verdict([1.0] * 5, [1, 1, 1, 1, 0.8], RING, margin=0.05) == "inconclusive"


@pytest.mark.parametrize(
    ("first", "by", "expected"),
    [
        (LOW, 2, "contradicted"),
        ([value / 3 for value in LOW], 2, "supported"),
        (LOW, 0.8, "supported"),
        (HIGH, 0.8, "contradicted"),
        ([value / 100 for value in LOW], 0.8, "supported"),
    ],
)
def test_a_claim_of_a_least_effect_has_one_side(first, by, expected):
    assert verdict(first, LOW, by=by) == expected


@pytest.mark.parametrize(
    ("first", "second", "margin", "expected"),
    [
        ((0.0, 0.9), (0.0, 0.9), 0.1, "inconclusive"),
        ((0.7, 0.3), (0.7, 0.0), 0.1, "inconclusive"),
        ((0.9, 0.0), (0.6, 0.3), 0.1, "inconclusive"),
        ((0.7, 0.3), (0.4, 0.0), 0.1, "contradicted"),
        ((0.9, 0.0), (0.6, 0.3), None, "inconclusive"),
        ((0.6, 0.3), (0.9, 0.0), None, "inconclusive"),
        ((0.7, 0.3), (0.5, 0.0), None, "supported"),
        ((0.5, 0.0), (0.7, 0.3), None, "contradicted"),
    ],
)
def test_silence_decides_no_verdict(first, second, margin, expected):
    sides = (
        Scores(ACCURACY, runs_of(RING, [score] * 5, unanswered=share))
        for score, share in (first, second)
    )
    assert judge([Evidence("", Paired.of(*sides))], margin)[0].verdict == expected


def test_a_claim_of_no_effect_must_hold_on_every_task():
    def summed_up(*others):
        return overall(judge([Evidence("", paired(LOW, other)) for other in others], 2), 2)

    assert summed_up(LOW, LOW, []) == "supported"
    assert summed_up(LOW, NOISY) == "inconclusive"
    assert summed_up(LOW, HIGH) == "contradicted"


@given(st.lists(st.tuples(*[st.floats(0, 1e308)] * 2), min_size=3, max_size=6))
def test_swapping_the_sides_mirrors_the_interval(pairs):
    first, second = zip(*pairs, strict=True)
    ours, mirrored = paired(first, second), paired(second, first)
    assert ours.interval == pytest.approx([-end for end in mirrored.interval[::-1]])
    assert len(effect_cells(ours, ours.p())) == 5


def test_an_effect_is_the_first_side_against_the_second():
    halved = effect_cells(paired([1, 2, 4], [2, 4, 8]), 0)
    assert [cell.text for cell in halved] == ["×0.500", "×0.500 to ×0.500", "3", "–", "<0.001"]
    gained = effect_cells(paired([0.9, 0.8, 1.0], [0.8, 0.6, 0.7], RING), 0.074)
    assert [cell.text for cell in gained] == ["+20.0%", "−4.8% to +44.8%", "3", "–", "0.074"]


def test_runs_on_other_data_are_not_paired():
    runs = runs_of(RING, [1.0] * 5)
    others = [replace(r, manifest=structs.replace(r.manifest, data={"test": "x"})) for r in runs]
    assert Paired.of(Scores(ACCURACY, runs), Scores(ACCURACY, others)).pairs == 0


def test_the_scorecard_judges_each_model_and_names_what_to_run():
    claim = Claim("VML wins", "Source", [Beats(LINE, LINE_ICL), Beats(CURVE, CURVE_ICL)])
    suites = [
        Suite("own", "", [LINE, CURVE], claims=[claim]),
        Suite("icl", "", [LINE_ICL, CURVE_ICL]),
    ]
    runs = runs_of(LINE, LOW, "idle")
    for model in ("half", "mixed"):
        runs += runs_of(LINE, LOW, model) + runs_of(LINE_ICL, HIGH, model)
    runs += runs_of(CURVE, HIGH, "mixed") + runs_of(CURVE_ICL, LOW, "mixed")
    cards = scorecard(suites, Board(runs, [LINE, CURVE, LINE_ICL, CURVE_ICL]))
    tables = [table for card in cards for table in card.tables()]
    cards = {name: titled(tables, f"Scorecard: {name}") for name in ("idle", "half", "mixed")}
    verdicts = {name: card.rows[0][-1] for name, card in cards.items()}
    assert {name: [cell.text, cell.detail] for name, cell in verdicts.items()} == {
        "idle": ["not run", ""],
        "half": ["supported", "1 supported\n1 not run"],
        "mixed": ["inconclusive", "1 supported\n1 contradicted"],
    }
    assert cards["half"].commands == ["vmlbench run own icl --model half"]
    assert not cards["mixed"].commands


def test_models_are_set_against_the_next_smaller():
    claim = Claim("Size helps", "", [LargerIsBetter(LINE, MSE)])
    scores = {"x-70B": LOW, "x-8B": HIGH, "x-135M": NOISY, "unsized": LOW}
    runs = [run for model, values in scores.items() for run in runs_of(LINE, values, model)]
    (card,) = scorecard([Suite("s", "", [LINE], claims=[claim])], Board(runs, [LINE]))
    _, evidence = card.tables()
    assert [(row[0], row[-1]) for row in texts(evidence)] == [
        ("linear: x-8B against x-135M", "inconclusive"),
        ("linear: x-70B against x-8B", "supported"),
    ]


@pytest.mark.parametrize(
    ("spec", "size"),
    [
        ("hf:HuggingFaceTB/SmolLM2-1.7B-Instruct", 1.7e9),
        ("vllm:Qwen/Qwen3-30B-A3B@http://gpu-8b:8000/v1", 30e9),
        ("openai:mixtral-8x7b", 56e9),
        ("openai:llama3.1:70b", 70e9),
        ("openai:gpt-4o-mini", None),
    ],
)
def test_a_size_is_read_from_the_name(spec, size):
    assert Entrant({"learner": spec}, {"learner": spec}, {}).size == size


def test_vml_runs_from_before_formula_and_patience_are_plain_runs():
    (run,) = runs_of(LINE, [1.0])
    settings = {k: v for k, v in LINE.settings.items() if k not in ("formula", "patience")}
    old = replace(run, manifest=structs.replace(run.manifest, settings=settings))
    assert [entrant.label for entrant in Board([old], [LINE]).entrants([LINE])] == ["m"]
