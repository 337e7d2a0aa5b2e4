"""Reading a formula, fitting its constants and applying it."""

import ast
import math
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vmlbench.formulas.evaluation import apply, function_of
from vmlbench.formulas.fitting import fit
from vmlbench.formulas.form import Form
from vmlbench.learning.answers import Label, Number, Probabilities
from vmlbench.parsing import UnreadableError
from vmlbench.parsing.formulas import read_formula

X, PLANE = ["x"], ["x1", "x2"]


@pytest.mark.parametrize(
    ("reply", "formula"),
    [
        ("Formula: y = mx + b", "m * x + b"),
        ("**Formula:** `y = 3x² − 2x + 1`", "3 * x ** 2 - 2 * x + 1"),
        ("It bends, unlike y = x.\nFormula: y = a(x-h)^2 + k, where a < 0", "a * (x - h) ** 2 + k"),
        ("Formula:\n```python\ny = a * np.exp(-b * x)  # decay\n```", "a * exp(-b * x)"),
        (r"Formula: \(y = a \cdot \sin\left(b x\right) + e^{-x}\)", "a * sin(b * x) + e ** (-x)"),
        ("f(x) = 2.5e-3x + ln(x)", "0.0025 * x + log(x)"),
        ("y = f(x) = 2(x+1)(x-3)", "2 * (x + 1) * (x - 3)"),
        ("公式：y = a * x + b", "a * x + b"),
        # These are SmolLM2-1.7B's.
        ("Formula: y = 2 + 3cos(πx/2)", "2 + 3 * cos(pi * x / 2)"),
        ("Formula: y = |0.773x - 0.653| + 2.581", "abs(0.773 * x - 0.653) + 2.581"),
        ("Formula: y = a * x^2 + c. No additional terms are needed.", "a * x ** 2 + c"),
        ("Formula: y = a * x * x + c, adjusted for the imposed constant terms.", "a * x * x + c"),
        ("Formula: y = a * x + c<br>y = 0.5506 * x + 13.9350", "a * x + c"),
        ("Formula: y = a * cos^2(b * x) + c₁", "a * cos(b * x) ** 2 + c1"),
        ("Formula: y = a * b^(x-1) + c, \nThe best so far is y = a * x.", "a * b ** (x - 1) + c"),
    ],
)
def test_a_formula_is_read_as_a_person_would(reply, formula):
    assert read_formula(reply, X) == formula


def test_inputs_are_found_inside_products():
    assert read_formula("y = αx1 + b2x_2 + cx1x2", PLANE) == "α * x1 + b2 * x2 + c * x1 * x2"


@pytest.mark.parametrize(
    "reply",
    [
        "It is linear.",
        "y = a * x\ny = b * x ** 2",
        "y = a * x + b or y = a * x ** 2",
        "y = a * x, or else y = b",
        "y = a * x ** 2 + b * x3",
        "y = a * x + y",
        "y = a * x if x > 0 else b",
        "y = a * cosec(x)",
        "y = f(x) + b",
        "y = x 2",
        "y = sin(x, 2)",
        "y = __import__('os').system('true')",
        "y = x.real",
        "y = " + "-" * 300 + "x",
        "y = " + "x + " * 200 + "x",
    ],
)
def test_an_unclear_formula_is_not_guessed(reply):
    with pytest.raises(UnreadableError):
        read_formula(reply, X)


PIECES = [*"x+-*/^()|., 210abe{}\\²π\0", "sin(", "pow(", "max(", "1e999", "x1", "lambda", "True"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_whatever_is_read_has_a_form_that_can_be_written(text):
    with suppress(UnreadableError):
        form = Form.of(read_formula(f"y = {text}", X), X)
        written = form.written(form.guesses, [1.0] * (len(form.terms) + 1))
        assert Form.of(read_formula(f"y = {written}", X), X).size <= form.size


@pytest.mark.parametrize(
    ("formula", "terms", "guesses"),
    [
        ("3 * x + 2 - a * x", ("x",), ()),
        ("a * (x ** 2 + b * x) / 7", ("x ** 2", "x"), ()),
        ("sin(2 * pi * x - 0.5)", ("sin({} * x - {})",), (2 * math.pi, 0.5)),
        ("a * e ** (-k * x)", ("exp({} * x)",), (-1,)),
        ("a / x + pow(x, 0.5) + x ** 1.3", ("x ** 0.5", "x ** {}", "1 / x"), (1.3,)),
        ("sin(a * x) + sin(3 * x)", ("sin({} * x)", "sin({} * x)"), (1, 3)),
        ("9 ** 9 ** 9 ** 9", (), ()),
    ],
)
def test_a_form_has_a_coefficient_for_each_term_and_frees_its_numbers(formula, terms, guesses):
    assert Form.of(formula, X) == Form(terms, guesses)


numbers = st.sampled_from([-2.5, -1.0, 0.5, 1.0, 3.0])
expressions = st.recursive(
    st.sampled_from(["x", "a", "2", "1"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(
            ["({} + {})", "({} - {})", "{} * {}", "{} / {}", "-{}", "sin({})", "({}) ** 2"]
        ),
        part,
        part,
    ),
    max_leaves=6,
)


@given(expressions, st.data())
def test_the_written_formula_computes_what_was_fitted(formula, data):
    form = Form.of(formula, X)
    constants = [data.draw(numbers) for _ in form.guesses]
    coefficients = [data.draw(numbers) for _ in range(len(form.terms) + 1)]
    terms = [*form.filled([f"({constant})" for constant in constants]), "1"]
    fitted = " + ".join(f"({c}) * ({term})" for c, term in zip(coefficients, terms, strict=True))
    with function_of(f"{fitted}, {form.written(constants, coefficients)}", X, [[0.7]]) as both:
        (values,) = both([])
    assert values is None or values[0] == pytest.approx(values[1])


@pytest.mark.parametrize(
    ("formula", "function", "span"),
    [
        ("a * x + b", lambda x: 1200 * x - 2.4e6, (1990, 2030)),
        ("a * sin(b * x + c)", lambda x: 3 * math.cos(2.7 * x) - 1, (-3, 3)),
        ("a * exp(b * x)", lambda x: 4e5 * math.exp(-0.004 * x) + 9, (0, 900)),
        ("a * x ** b", lambda x: 2 * x**1.5, (0.4, 30)),
        ("a / (1 + exp(-b * (x - c)))", lambda x: 7 / (1 + math.exp(3 * (x - 2))), (0, 4)),
    ],
)
def test_constants_are_recovered_at_any_scale(formula, function, span):
    random = Random(0)
    rows = [[random.uniform(*span)] for _ in range(60)]
    targets = [function(x) for (x,) in rows]
    found = fit(Form.of(formula, X), X, rows[:40], targets[:40])
    ast.parse(found)
    tolerance = 1e-3 * (max(targets) - min(targets))
    assert apply(f"y = {found}", Number(), rows) == pytest.approx(targets, abs=tolerance)


@pytest.mark.parametrize("formula", ["log(x)", "x ** 0.5", "1 / (x - x)", "x + x ** 2 + x ** 3"])
def test_a_form_that_is_undefined_or_has_too_many_constants_does_not_fit(formula):
    assert fit(Form.of(formula, X), X, [[-1], [1], [2]], [1, 2, 3]) is None


@pytest.mark.parametrize(
    ("description", "answer", "outputs"),
    [
        ("y = 1 / x", Number(), [-1, None, 0.25]),
        ("y = x ** 0.5", Number(), [None, 0, 2]),
        ("y = 1e308 * x * x", Number(), [1e308, 0, None]),
        ("y = 'up' if x > 0 else 'down'", Label(("down", "up")), ["down", "down", "up"]),
        ("y = x", Label(), [None, 0, None]),
        ("y = [0.0, 1.0]", Probabilities(), [[0, 1]] * 3),
        ("It rises.", Number(), [None] * 3),
        ("y = open('results').read()", Number(), [None] * 3),
        ("y = len([0] * 10 ** 9)", Number(), [None] * 3),
    ],
)
def test_a_row_with_no_valid_output_has_no_answer(description, answer, outputs):
    assert apply(description, answer, [[-1], [0], [4]]) == outputs
