"""A deterministic stand-in for a model: it plays the learner and the optimizer for the test server.

As the optimizer it fits a line to a regression batch, and as the learner it applies that line.
All else is a function of the request's hash, so a changed prompt or seed changes the scores.
"""

import json
import re
import zlib
from statistics import linear_regression

NUMBER = r"(-?\d+(?:\.\d+)?)"


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def play(body):
    prompt = [text_of(message) for message in body["messages"] if message["role"] == "user"][-1]
    noise = zlib.crc32(json.dumps([body["messages"], body.get("seed")]).encode())
    return optimize(prompt, noise) if "Descriptions:" in prompt else predict(prompt, noise)


def optimize(prompt, noise):
    pairs = re.findall(rf"Input: {NUMBER} \| .* Target: {NUMBER}$", prompt, re.MULTILINE)
    description = f"Use rule {noise}."
    if len({x for x, _ in pairs}) > 1:
        slope, intercept = linear_regression(
            *zip(*[map(float, pair) for pair in pairs], strict=True)
        )
        description = f"y = {slope:.2f} * x + {intercept + noise % 10 / 100:.2f}"
    return f"Reasoning: I looked at the batch.\nNew Model Descriptions: {description}"


def predict(prompt, noise):
    line = re.search(rf"y = {NUMBER} \* x \+ {NUMBER}.*Input: {NUMBER}$", prompt, re.DOTALL)
    if line:
        slope, intercept, x = map(float, line.groups())
        output = f"{slope * x + intercept:.2f}"
    elif "probabilities in" in prompt:
        output = ["[0.9, 0.1]", "[0.2, 0.8]"][noise % 2]
    else:
        output = noise % 2
    return f"Explanations: I followed the description.\nOutput: {output}"
