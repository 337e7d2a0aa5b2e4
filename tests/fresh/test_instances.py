"""What is drawn: new, as hard as the paper's, and the same for the same seeds."""

import json
import math
import re
from statistics import fmean, pvariance

import pytest

from vmlbench_suites.fresh.classes import PAPER_CENTRES
from vmlbench_suites.fresh.tasks import FAMILIES

BY_NAME = {family.paper.name: family for family in FAMILIES}
every_task = pytest.mark.parametrize("name", BY_NAME)


def nearer_centre(x):
    first, second = (abs(complex(*x) - centre) for centre in PAPER_CENTRES)
    return [1.0, 0.0] if first < second else [0.0, 1.0]


PAPER_RULES = {
    "linear": lambda x: 3 * x + 4,
    "polynomial": lambda x: 3 * x * x + x + 2,
    "sine": lambda x: math.sin(x) + 2,
    "blobs": nearer_centre,
    "circles": lambda x: int(math.hypot(*x) < 0.65),
    "digits": lambda x: int(x[0] != 0),
}


def drawn(name, count=30):
    return [BY_NAME[name].fresh.load(n % 5, None, fresh_seed=n // 5) for n in range(count)]


def score(data, rule):
    return data.score(data.test, [rule(json.loads(example.shown)) for example in data.test])


@every_task
def test_an_instance_has_200_distinct_test_items_and_follows_from_its_seeds(name):
    first, again = drawn(name, 10), drawn(name, 10)
    assert first == again
    assert len({data.digests["train"] for data in first}) == 10
    assert len({data.rule for data in first}) >= 8
    for data in first:
        assert (len(data.train), len({example.shown for example in data.test})) == (100, 200)
        assert data.answer == BY_NAME[name].paper.load(0, None).answer
        if not data.metric.is_loss:
            assert not {e.shown for e in data.train} & {e.shown for e in data.test}
            assert score(data, lambda x, data=data: data.test[0].y) == 0.5


@every_task
def test_the_papers_rule_solves_its_own_instance_and_no_fresh_one(name):
    rule, paper = PAPER_RULES[name], BY_NAME[name].paper.load(0, None)
    assert score(paper, rule) == pytest.approx(0 if paper.metric.is_loss else 1)
    for data in drawn(name):
        if data.metric.is_loss:
            assert score(data, rule) > pvariance([example.y for example in data.test]) / 2
        else:
            assert 0.4 <= score(data, rule) <= 0.6


@every_task
def test_the_classical_fit_finds_fresh_instances_as_easy_as_the_papers(name):
    def unexplained(data):
        value = data.score(data.test, BY_NAME[name].fit(data))
        return value / pvariance([e.y for e in data.test]) if data.metric.is_loss else 1 - value

    fresh = fmean(map(unexplained, drawn(name, 15)))
    paper = fmean(unexplained(BY_NAME[name].paper.load(seed, None)) for seed in range(5))
    assert max(paper, fresh) < 0.005
    if paper:
        assert 1 / 3 < fresh / paper < 3


@pytest.mark.parametrize("name", ["linear", "polynomial", "sine"])
def test_the_stated_formula_gives_the_targets(name):
    for data in drawn(name, 15):
        text = data.rule.removeprefix("y = ").replace("−", "-").replace("²", "**2")
        rule = eval("lambda x: " + re.sub(r"(?<=\d)x", "*x", text), vars(math).copy())
        assert score(data, rule) == pytest.approx(0)


def test_parabolas_open_both_ways():
    upwards = fmean(not data.rule.startswith("y = −") for data in drawn("polynomial", 60))
    assert 0.1 < upwards < 0.9
