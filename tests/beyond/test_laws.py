"""The laws of physics, their three rivals, and the table that tells whether knowledge helps."""

import json
from random import Random

import pytest

import vmlbench
from tests.reporting.made_up import titled
from tests.reporting.stand_ins import Knowing
from tests.vml.support import cells, last_turn
from vmlbench.formulas.evaluation import apply, input_names
from vmlbench.formulas.fitting import fit
from vmlbench.formulas.form import Form
from vmlbench.formulas.random_forms import products
from vmlbench_suites.beyond.knowledge import FORMS, RIVALS
from vmlbench_suites.beyond.laws import LAWS

# Each law, as the random rival would have to draw it.
AS_DRAWN = {
    "gravity": "x1**a * x2**a * x3**a",
    "projectile": "sin(a*x2 + b) * x1**a * x3**a",
    "discharge": "exp(-0.1*x2**a * x3**a * x4**a) * x1**a",
    "impedance": "(x2**2 + a*x3**2)**b * x1**a",
}


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.name)
def test_random_forms_have_a_fair_chance_at_each_law(law):
    inputs, data = input_names(len(law.ranges)), law.task.load(0, None)
    assert sum(AS_DRAWN[law.name] in products(inputs, Random(n), FORMS) for n in range(5)) >= 2
    train = data.train[:40]
    found = fit(
        Form.of(AS_DRAWN[law.name], inputs), inputs, *zip(*((e.x, e.y) for e in train), strict=True)
    )
    error = data.score(data.test, apply(f"y = {found}", data.answer, [e.x for e in data.test]))
    assert error < data.score(data.test, [data.best_constant()] * 200) / 200


@pytest.mark.parametrize("count", [1, 3, 40])
def test_no_random_product_is_drawn_twice(count):
    inputs = input_names(count)
    forms = [Form.of(each, inputs) for each in products(inputs, Random(0), 12)]
    assert len(set(forms)) == len(forms) > 6


def test_the_rivals_differ_in_the_prior_alone_and_propose_as_many_forms():
    for each in RIVALS:
        informed, uninformed, random = (a.resolve({}) for a in vars(each).values())
        assert informed.differences(uninformed).keys() == {"prior"}
        (calls,) = informed.calls(each.informed.task.load(0, None), frozenset())
        assert (calls.count, informed.holdout) == (random.draws, random.holdout)
        assert not informed.stops_itself


def test_the_table_tells_that_knowledge_helps_a_model_that_has_it(run, server, results):
    server.respond = Knowing(with_prior=True).on(RIVALS[3].informed.task, None)
    settings = {"steps": 1, "candidates": 2, "draws": 1, "test_size": 100}
    summary = run("beyond", task="law-impedance", seeds=3, settings=settings)
    answers = cells(titled(summary.tables, "Beyond the paper. Does knowledge help?"))
    assert [row[-1] for row in answers if row[0] == "law-impedance"] == ["yes", "yes"]
    scores = cells(titled(summary.tables, "Beyond the paper. Laws"))
    (informed,) = (r for r in scores if r[1] == "VML+ with the prior" and r[-1].startswith("y"))
    assert informed[-2] == "1"
    assert float(informed[-1].split()[2]) == pytest.approx(8.2, rel=0.02)
    blind = [body for body in server.requests if "resistor" not in last_turn(body)]
    assert len(blind) == len(server.requests) / 2
    assert not any(word in json.dumps(blind) for word in ("voltage", "impedance", "law"))
    assert {check.status for check in vmlbench.verify(results)} == {"verified"}


def test_a_tables_column_is_read_as_its_input(run, server, prices):
    server.respond = lambda body: "Formula: y = a * area + b"
    settings = {"columns": "Area", "formula": True, "steps": 1}
    (stored,) = run(prices, target="Price", method="vml", seeds=1, settings=settings).runs
    assert " * x " in stored.details()["steps"][0]["description"]
