"""Models that know a task's targets, and are as right or wrong as a test tells them to be.

They go by a prompt's data and the names of its fields, never by its wording.
"""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from tests.server import text_of
from vmlbench.chat import Image
from vmlbench.hpo.space import Choice

INPUT = re.compile(r"^(?:Input: |输入：)(.+)$", re.MULTILINE)
CHINESE = re.compile(r"[\u4e00-\u9fff]")


@dataclass
class Call:
    """One request, as a stand-in sees it."""

    body: dict
    task: str
    shown: str = ""  # For a learner: the input, and its target.
    target: object = None

    @property
    def prompt(self):
        return "\n".join(text_of(turn) for turn in self.body["messages"])

    @property
    def random(self):
        return Random(json.dumps([self.body["messages"], self.body.get("seed")]))

    @property
    def is_trained(self):
        return "LEARNED" in self.prompt

    @property
    def is_chinese(self):
        return bool(CHINESE.search(self.prompt))

    def says(self, text):
        return text in self.prompt

    def off_by(self, error):
        """A number that is off by about `error`, or for any error at all the wrong class."""
        if isinstance(self.target, float):
            return f"{self.target + error * self.random.uniform(0.9, 1.1):.2f}"
        if not error:
            return self.target
        return self.target[::-1] if isinstance(self.target, list) else 1 - self.target


def good_if(condition):
    """A learner that is right where `condition` holds for its call, and else well off."""
    return lambda call: call.off_by(0 if condition(call) else 2)


@dataclass
class Learning:
    """`learner` returns an output, a whole reply as a dict, or None for no answer."""

    learner: Callable
    optimizer: Callable = lambda call: ""  # What it adds to the description.
    formula: str = ""

    def on(self, task, data_dir):
        sets = [task.load(seed, data_dir) for seed in range(5)]
        targets = {_key(e.shown): e.y for data in sets for e in (*data.train, *data.test)}

        def respond(body):
            call = Call(body, task.name)
            if body["model"].endswith("optimizer"):
                return self._update(call)
            call.shown = _last_input(body["messages"][0])
            call.target = targets[call.shown]
            if (output := self.learner(call)) is None:
                return "I can't say."
            field = "输出：" if call.is_chinese else "Output: "
            return output if isinstance(output, dict) else f"{field}{output}"

        return respond

    def _update(self, call):
        text = f"LEARNED {self.optimizer(call)}"
        if call.says("Formula:"):
            return f"Formula: y = {self.formula}"
        if call.is_chinese:
            return f"新的模式描述：{text}"
        return f"New Model Descriptions: {text}" if call.says("Descriptions:") else text


@dataclass
class Knowing:
    """It gives the law of `law-impedance` only with the prior, or only without it."""

    with_prior: bool

    def on(self, task, data_dir):
        def respond(body):
            if Call(body, task.name).says("resistor") != self.with_prior:
                return "Formula: y = a * x2"
            law = "V / √(R² + X²)" if self.with_prior else "x1 / sqrt(x2^2 + x3^2)"
            return f"Formula: y = {law}"

        return respond


@dataclass
class Searching:
    """`propose` returns the parameters that it cares about. The others get any valid value."""

    propose: Callable
    wobble: float = 0  # The share by which a value differs from one seed to the next.

    def on(self, task, data_dir):
        problem = task.load(0, data_dir)
        rest = {
            name: each.values[0] if isinstance(each, Choice) else each.high
            for name, each in problem.space.items()
        }

        def respond(body):
            heard = [text_of(turn) for turn in body["messages"] if turn["role"] == "user"][1:]
            factor = 1 + self.wobble * Random(body.get("seed")).random()
            wanted = {name: factor * x for name, x in self.propose(problem, heard).items()}
            return json.dumps({name: wanted.get(name, value) for name, value in rest.items()})

        return respond


def _key(shown):
    return base64.b64encode(shown.png).decode() if isinstance(shown, Image) else shown


def _last_input(message):
    content = message["content"]
    parts = [] if isinstance(content, str) else content
    if images := [part["image_url"]["url"] for part in parts if "image_url" in part]:
        return images[-1].partition(",")[2]
    return INPUT.findall(text_of(message))[-1].strip()
