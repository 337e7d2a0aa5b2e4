"""Forms that need no LLM: random ones, and polynomials."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations_with_replacement, islice
from random import Random

from vmlbench.formulas.form import Form

MAX_DEGREE = 5
MAX_TERMS = 30  # Of a polynomial.
SHAPES = (
    *("{u}", "{u}**2", "{u}**3", "{u}*{v}", "1/({u} + a)", "sqrt({u})", "log({u} + a)"),
    *("exp(a*{u})", "sin(a*{u} + b)", "tanh(a*{u} + b)", "abs({u} + a)"),
)
MAX_FACTORS = 6  # The most inputs in a product.
FUNCTIONS = ("exp(-0.1*{})", "sin(a*{} + b)", "tanh(0.1*{})", "log({} + a)", "1/({} + a)")
SUMS = ("({} + a*{})**b", "({}**2 + a*{}**2)**b")
TRIES = 20  # For each form. Few inputs have few forms.


def sums(inputs: Sequence[str], random: Random, count: int) -> list[str]:
    def term() -> str:
        return random.choice(SHAPES).format(u=random.choice(inputs), v=random.choice(inputs))

    return [" + ".join(term() for _ in range(random.randint(1, 3))) for _ in range(count)]


def products(inputs: Sequence[str], random: Random, count: int) -> list[str]:
    """Return distinct forms in which the inputs interact.

    The first are those that anyone would try: a plane, and a product of free powers.
    """
    first = [" + ".join(inputs), _power_law(inputs[:MAX_FACTORS])]
    drawn = iter(lambda: _sum_of_products(inputs, random), None)
    forms: dict[Form, str] = {}
    for formula in islice(chain(first, drawn), TRIES * count):
        if len(forms) == count:
            break
        forms.setdefault(Form.of(formula, inputs), formula)
    return list(forms.values())


def _sum_of_products(inputs: Sequence[str], random: Random) -> str:
    """Most are one product of all the inputs, since a form that lacks an input seldom fits."""
    most = min(len(inputs), MAX_FACTORS)
    sizes = [most] if random.random() < 0.95 else [random.randint(1, most) for _ in range(2)]
    return " + ".join(" * ".join(_factors(random.sample(inputs, n), random)) for n in sizes)


def _factors(names: list[str], random: Random) -> Iterator[str]:
    """Some inputs go into a function or a sum. Powers are left free, so one form covers many."""
    count = random.randint(1, len(names))
    inner, outer = sorted(names[:count]), sorted(names[count:])
    if count == 2 and random.random() < 0.3:
        yield random.choice(SUMS).format(*inner)
    else:
        yield random.choice(FUNCTIONS).format(inner[0] if count == 1 else _power_law(inner))
    if outer:
        yield _power_law(outer)


def _power_law(names: Sequence[str]) -> str:
    return " * ".join(f"{name}**a" for name in names)


def polynomials(inputs: Sequence[str]) -> list[str]:
    terms: list[str] = []
    forms: list[str] = []
    for degree in range(1, MAX_DEGREE + 1):
        for factors in combinations_with_replacement(inputs, degree):
            powers = {name: factors.count(name) for name in factors}
            terms.append("*".join(f"{k}**{n}".removesuffix("**1") for k, n in powers.items()))
            if len(terms) > MAX_TERMS:
                return forms
        forms.append(" + ".join(terms))
    return forms
