"""Models that see only their prompts: some learn lines from data, and some recall the paper's."""

import re
from statistics import linear_regression

from tests.player import NUMBER, text_of

PAPER = (3, 4)


def learns(pairs):
    return linear_regression(*zip(*pairs, strict=True))


def rounds(pairs):
    """It learns, and takes the constants for whole numbers."""
    return map(round, learns(pairs))


def recalls(pairs):
    return PAPER


def recalls_if_it_fits(pairs):
    """It learns as well as `learns`, but knows the paper's line when it sees it."""
    return PAPER if all(abs(3 * x + 4 - y) < 0.5 for x, y in pairs) else learns(pairs)


def respond(body):
    """The model's name tells how it gets from examples to a line."""
    prompt, line_of = text_of(body["messages"][-1]), MODELS[body["model"]]
    found = re.findall(rf"^(?:Input: )?{NUMBER} (?:->|\| .* Target:) {NUMBER}$", prompt, re.M)
    pairs = [(float(x), float(y)) for x, y in found]
    if "Descriptions:" in prompt:
        return "New Pattern Descriptions: y = {:.2f} * x + {:.2f}".format(*line_of(pairs))
    described = re.search(rf"y = {NUMBER} \* x \+ {NUMBER}", prompt)
    a, b = line_of(pairs) if pairs else map(float, described.groups() if described else (1, 0))
    return f"Output: {a * float(prompt.rpartition('Input: ')[2]) + b:.2f}"


MODELS = {each.__name__: each for each in (learns, rounds, recalls, recalls_if_it_fits)}
