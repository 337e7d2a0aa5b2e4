import pytest

import vmlbench
from tests.reporting.made_up import runs_of, spending, store, texts, titled
from vmlbench.errors import UsageError
from vmlbench.methods.vml import VML
from vmlbench.store.records import ModelRecord
from vmlbench.suite import Arm
from vmlbench_suites.vml import published
from vmlbench_suites.vml.tasks.plane import CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

LINE, CURVE, RING = (Arm(task, VML()) for task in (LINEAR, POLYNOMIAL, CIRCLES))


@pytest.fixture
def compared(results):
    def compare(*scores, **options):
        for arm, model, values in scores:
            store(runs_of(arm, values, model), results)
        return vmlbench.compare(results, **options)

    return compare


def test_the_papers_polynomial_runs_cant_tell_its_models_apart(compared):
    tables = compared(*((CURVE, *row) for row in published.LLMS["English", "polynomial"].items()))
    assert [row[-1] for row in texts(titled(tables, "Differences"))] == ["can't tell"] * 6
    assert texts(tables[0])[0] == ["Claude-3.5-Sonnet", "1.015", "131.843", "3.789", "5", "0%"]


def test_best_at_5_keeps_to_five_seeds_and_the_rest_use_all(compared):
    tables = compared((LINE, "a", [5, 5, 5, 5, 5, 1, 2]), (LINE, "b", [50, 60, 40, 55, 45, 9, 21]))
    assert texts(tables[0])[0][:5] == ["a", "5.000", "4.000", "5.000", "7"]
    (row,) = texts(titled(tables, "Differences"))
    assert (row[0], row[3], row[-1]) == ("a", "7", "better")


LOW, HIGH = [1, 2, 1, 2, 1], [90, 80, 95, 85, 99]


@pytest.mark.parametrize(
    ("line", "curve", "answer"),
    [
        (LOW, [1, 900, 1, 900, 80], ["a is better than b", "1 of 2", "–", "1 of 2"]),
        ([9000, 8000, 9500, 8500, 9000], HIGH, ["b is better than a", "1 of 2", "–", "1 of 2"]),
        (LOW, [None] * 5, ["It depends: a against b", "1 of 2", "1 of 2", "–"]),
        ([1, 900, 1, 900, 80], HIGH, ["Can't tell a from b", "–", "–", "2 of 2"]),
    ],
)
def test_a_pair_gets_one_answer(compared, line, curve, answer):
    tables = compared((LINE, "a", line), (CURVE, "a", curve), (LINE, "b", HIGH), (CURVE, "b", HIGH))
    assert texts(tables[-1]) == [answer]


def test_more_tasks_give_a_pair_no_more_chances_of_a_verdict(compared):
    narrow = compared((LINE, "a", [9, 8, 7, 6, 4]), (LINE, "b", [10] * 5))
    assert texts(narrow[-1])[0][0] == "a is better than b"
    tables = compared((CURVE, "a", [1, 900, 1, 900, 80]), (CURVE, "b", HIGH))
    assert texts(tables[-1])[0][0] == "Can't tell a from b"
    assert [row[-1] for row in texts(titled(tables, "Differences"))] == ["can't tell"] * 2
    assert {row[2] for row in texts(titled(tables, "Mean rank"))} == {"0"}


def test_runs_with_equal_settings_give_the_answer(compared, results):
    store(runs_of(LINE, [9000, 8000, 9500, 8500, 9000], "a", {"epochs": 1}), results)
    (row,) = compared((LINE, "b", HIGH))[-1].rows
    assert (row[0].text, row[0].detail) == ("b is better than a", "their settings differ")
    answers = [row[0] for row in texts(compared((LINE, "a", LOW))[-1])]
    assert sorted(answers) == ["a is better than a [epochs=1]", "a is better than b"]


def test_a_failed_run_ranks_last(compared):
    tables = compared((LINE, "a", [1, 1, None, None, None]), (LINE, "b", [9, 8, 9, 8, 9]))
    assert texts(tables[0])[0][1:4] == ["1.000", "failed", "failed"]
    assert [row[:2] for row in texts(titled(tables, "Mean rank"))] == [["b", "1.00"], ["a", "2.00"]]


@pytest.mark.parametrize(
    ("first", "second", "verdict", "detail"),
    [
        ([None] * 3, [9, 8, 9], "worse", ""),
        ([None] * 2, [9, 8], "can't tell", "needs 3 seeds"),
        ([9, 8, 9, 8, 9], [1, None, None, None, None], "better", ""),
        ([1, 1, None, None, None], [9, 8, 9, 8, 9], "can't tell", "more seeds would help"),
        ([90, 80, 95, 85, None], [9, 8, 9, 8, 9], "worse", ""),
        ([1, 1, 1, 1, None], [9, 8, 9, 8, 9], "can't tell", "more seeds would help"),
        ([1] * 9 + [None], [9, 8] * 5, "better", ""),
        ([1] * 6 + [None] * 4, [9, 8] * 5, "can't tell", "more seeds would help"),
        ([None] * 3, [None] * 3, "can't tell", "first failed 3 of 3, second failed 3 of 3"),
    ],
)
def test_failed_runs_count_against_their_side(compared, first, second, verdict, detail):
    cell = titled(compared((LINE, "a", first), (LINE, "b", second)), "Differences").rows[0][-1]
    assert (cell.text, cell.detail) == (verdict, detail)


def test_failing_every_run_is_worse_however_many_pairs_are_tested(compared):
    sound = [(LINE, name, [n, 2, 3]) for n, name in enumerate("bcdef", 1)]
    rows = texts(titled(compared((LINE, "a", [None] * 3), *sound), "Differences"))
    assert [row[-1] for row in rows] == ["worse"] * 5 + ["can't tell"] * 10


def test_mean_ranks_share_ties_and_use_only_common_tasks_and_seeds(compared):
    tables = compared(
        *((LINE, "a", [1, 99, 99]), (LINE, "b", [2]), (LINE, "c", [3])),
        *((RING, "a", [0.9]), (RING, "b", [0.9]), (RING, "c", [1.0])),
        *((CURVE, "a", [9]), (CURVE, "b", [1])),
    )
    ranks = [row[:2] for row in texts(titled(tables, "Mean rank"))]
    assert ranks == [["a", "1.75"], ["c", "2.00"], ["b", "2.25"]]


def test_many_models_are_each_set_against_the_first_named(compared):
    tables = compared(*((LINE, name, [1, 2, 3]) for name in "abcdefg"), model=list("cabdefg"))
    names = [row[0] for row in titled(tables, "Differences").rows]
    assert [name.detail for name in names] == ["against c"] * 6


def test_spending_is_the_mean_of_a_run_and_an_unknown_price_is_a_dash(results):
    store(
        spending(runs_of(LINE, [1, 2], "a"), calls=200, failed=5, cost=0.25, seconds=150), results
    )
    store(spending(runs_of(LINE, [1, 2], "b")), results)
    assert texts(titled(vmlbench.compare(results), "Spending")) == [
        ["a", "200", "2.5%", "1,000", "100", "$0.2500", "2.5 min"],
        ["b", "10", "0%", "1,000", "100", "–", "1.0 s"],
    ]


def test_bad_choices_name_a_remedy(compared):
    assert "another --model" in compared((LINE, "a", [1]))[0].notes[-1]
    for options, hint in [
        ({"model": "A"}, "Did you mean 'a'"),
        ({"task": "lineer"}, "Did you mean 'linear'"),
        ({"task": "circles"}, "no complete run"),
    ]:
        with pytest.raises(UsageError, match=hint):
            compared(**options)


def test_the_command_prints_the_tables_and_writes_the_plot(cli, made, tmp_path):
    done = cli("compare", "--results", made)
    assert done.code == 0
    assert "Mean rank" in done.out
    assert "Tokens" in (tmp_path / "reports/compare/quality-against-cost.svg").read_text("utf-8")
    assert "runs.html" not in (tmp_path / "reports/compare/index.html").read_text("utf-8")


def test_a_precision_is_in_the_label_and_plain_names_still_choose_and_order(results):
    for spec, label, precision in [("a", "a", "int8"), ("a", "a", "float32"), ("b", "Bee", "int8")]:
        record = ModelRecord(spec, label, {"name": spec, "precision": precision})
        store(runs_of(LINE, [1], record), results)
    store(runs_of(LINE, [1], "c"), results)

    def labels(*names):
        return [row[0] for row in texts(vmlbench.compare(results, model=names)[0])]

    assert labels("Bee", "a") == labels("b", "a") == ["Bee (int8)", "a (float32)", "a (int8)"]
    assert labels("c", "a (int8)") == ["c", "a (int8)"]
