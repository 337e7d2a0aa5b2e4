"""Formulas that call their inputs by the names in a prior, a table or the reply itself."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vmlbench.formulas.evaluation import input_names
from vmlbench.formulas.form import Form
from vmlbench.parsing import UnreadableError
from vmlbench.parsing.formulas import read_formula
from vmlbench_suites.beyond.laws import LAWS

BY_NAME = {law.name: law for law in LAWS}
GRAVITY, RANGE = "G * x1 * x2 / x3 ** 2", "x1 ** 2 * sin(2 * x2) / x3"


def read(law, formula):
    law = BY_NAME[law]
    return read_formula(f"Formula: {formula}", input_names(len(law.ranges)), prior=law.prior)


@pytest.mark.parametrize(
    ("law", "reply", "formula"),
    [
        ("gravity", "y = G * m1 * m2 / r**2", GRAVITY),
        ("gravity", "F = Gm₁m₂/r²", GRAVITY),
        ("gravity", "y = F = G m_1 m_2 / r^2", GRAVITY),
        ("gravity", r"$F = \frac{G \, m_{1} m_{2}}{r^{2}}$", GRAVITY),
        ("gravity", "y = G * mass1 * mass_2 / Distance^2", GRAVITY),
        ("gravity", "y(x1, x2, x3) = G X1 x_{2} / x3^2", GRAVITY),
        ("gravity", "y = G * M * m / d^2, where M = x1, m = x2 and x3 is d.", GRAVITY),
        ("gravity", "y = a * [m1 * m2] * r⁻² + b", "a * (x1 * x2) * x3 ** (-2) + b"),
        ("gravity", "y = a * x1 * x2 / x3 ** r", "a * x1 * x2 / x3 ** r"),
        ("projectile", "y = v² sin(2θ) / g", RANGE),
        ("projectile", r"\(R = \dfrac{v^2 \sin(2\theta)}{g}\)", RANGE),
        ("projectile", "y = velocity**2 * np.sin(2 * launch_angle) / gravity", RANGE),
        ("projectile", r"y = \text{initial velocity}^2 \cdot \sin(2 x2) / g", RANGE),
        ("projectile", "y = v^2 sin²(θ)/2g", "x1 ** 2 * sin(x2) ** 2 / 2 / x3"),
        ("projectile", "y = 1/2gv^2", "1 / 2 * x3 * x1 ** 2"),
        ("discharge", "V(t) = V0 e^(-t/RC)", "x1 * e ** (-x2 / x3 / x4)"),
        ("discharge", r"y = aV_0 e^{-\frac{t}{RC}} + c", "a * x1 * e ** (-(x2 / (x3 * x4))) + c"),
        ("impedance", "I = V / √(R² + X²)", "x1 / sqrt(x2 ** 2 + x3 ** 2)"),
        ("impedance", r"y = \frac{V}{\sqrt{R^{2} + X^2}}", "x1 / sqrt(x2 ** 2 + x3 ** 2)"),
        ("impedance", "y = a * V / R + b", "a * x1 / x2 + b"),
    ],
)
def test_the_priors_names_stand_for_the_inputs(law, reply, formula):
    assert read(law, reply) == formula


@pytest.mark.parametrize(
    ("law", "reply"),
    [
        ("gravity", "y = a * mass * m2 / r^2"),
        ("gravity", "y = a * x1 * x2 / separation^2"),
        ("projectile", "y = a * u^2 * sin(2θ) / g"),
        ("projectile", "y = v^2 * sinθ / g"),
        ("impedance", "y = a * V / Z"),
    ],
)
def test_a_name_that_may_be_a_missing_input_is_not_taken_for_a_constant(law, reply):
    with pytest.raises(UnreadableError, match="may be an input"):
        read(law, reply)


@pytest.mark.parametrize(
    ("law", "reply", "formula"),
    [
        ("gravity", "y = a * m1 * m2 / r^2 + bx1 + cx3", "a * x1 * x2 / x3 ** 2 + b * x1 + c * x3"),
        ("projectile", "y = a * x1^2 / g + b * x3", "a * x1 ** 2 / x3 + b * x3"),
        ("projectile", "y = f * x1 * x2 + g * x3", "f * x1 * x2 + g * x3"),
        ("discharge", "y = x1 * x2 / (x3 * x4) + C", "x1 * x2 / (x3 * x4) + C"),
    ],
)
def test_an_input_may_go_by_both_of_its_names(law, reply, formula):
    assert read(law, reply) == formula


def test_with_no_names_given_none_is_guessed():
    with pytest.raises(UnreadableError):
        read_formula("y = a * m * v^2", ["x1", "x2"])
    assert read_formula("y = m * x1 + q", ["x1", "x2"]) == "m * x1 + q"


@pytest.mark.parametrize(
    ("columns", "reply", "formula"),
    [
        (["Area"], "y = a * area + b", "a * x + b"),
        (["sepal length (cm)", "sepal width (cm)"], "y = SepalLength * width", "x1 * x2"),
        (["floor_area", "2nd floor"], "y = a * floor_area + b * x2", "a * x1 + b * x2"),
        (["b", "a"], "y = a * x1 + b", "a * x1 + b"),
        (["x2", "x1"], "y = a * x1", "a * x1"),
        (["x", "y"], "y = x^2 + y^2", "x1 ** 2 + x2 ** 2"),
        (["x", "y"], "y = a * x2", "a * x2"),
        (["pH", "m₀"], r"y = pH * m\_0", "x1 * x2"),
        (["max speed", "exp"], "y = max(speed, exp(x2))", "max(x1, exp(x2))"),
    ],
)
def test_a_columns_name_stands_for_its_input(columns, reply, formula):
    assert read_formula(reply, input_names(len(columns)), columns) == formula


PIECES = [*"tRC+-*/^()[]{} 2aθ²⁻√_=", "V0", "time", r"\frac", "exp(", "x1", " is ", ","]
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@given(texts, texts)
def test_any_reply_with_any_names_is_read_as_a_form_or_refused(text, column):
    inputs, prior = input_names(4), BY_NAME["discharge"].prior
    with suppress(UnreadableError):
        formula = read_formula(f"y = {text}", inputs, [column] * 2, prior)
        assert "time" not in "".join(Form.of(formula, inputs).terms)
