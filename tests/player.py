"""A deterministic stand-in for a model: it plays the learner and the optimizer for the test server.

As the optimizer it fits a line to a regression batch, and as the learner it applies that line, by
way of Python if it has an interpreter. All else is a function of the request's hash, so a changed
prompt or seed changes the scores.
"""

import json
import re
import zlib
from statistics import linear_regression

NUMBER = r"(-?\d+(?:\.\d+)?)"
FROM_CHINESE = {
    "输入：": "Input: ",
    "目标：": "Target: ",
    "描述：完整": "Descriptions:",
    "输出：": "Output: ",
}
TO_CHINESE = {
    "Explanations: I followed the description.": "解释：我按照描述计算。",
    "Output: ": "输出：",
    "Reasoning: I looked at the batch.": "推理：我查看了这批数据。",
    "New Model Descriptions: ": "新的模式描述：",
    "Use rule": "使用规则",
}


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def play(body):
    prompt = [text_of(turn) for turn in body["messages"] if turn["role"] in ("user", "tool")][-1]
    noise = zlib.crc32(json.dumps([body["messages"], body.get("seed")]).encode())
    if "请" in prompt:
        return translate(reply(translate(prompt, FROM_CHINESE), noise), TO_CHINESE)
    if "use Python" in prompt:
        code = f"print({formula(prompt) or noise % 2})"
        call = {"name": "python", "arguments": json.dumps({"code": code})}
        return {"tool_calls": [call]} if body.get("tools") else f"```python\n{code}\n```"
    return reply(prompt, noise)


def translate(text, words):
    for word, other in words.items():
        text = text.replace(word, other)
    return text


def reply(prompt, noise):
    if "Formula: y =" in prompt:
        return f"Formula: y = {form(prompt, noise)}"
    if "write a new instruction" in prompt:
        pairs = re.findall(rf"Inputs\n{NUMBER}\n.*?target is {NUMBER}\.", prompt, re.DOTALL)
        return f"```\n{fit(pairs, noise)}\n```"
    if "Descriptions:" in prompt:
        return optimize(prompt, noise)
    if prompt.startswith("Result of the code:"):
        return f"Explanations: I ran it.\nOutput: {prompt.splitlines()[1]}"
    if "What was the instruction?" in prompt:
        return fit(re.findall(rf"Input: {NUMBER}\nOutput: {NUMBER}", prompt), noise)
    if prompt.startswith(("You are the loss", "You give the gradient", "The text below")):
        return f"Remark {noise}."
    return predict(prompt, noise)


def optimize(prompt, noise):
    pairs = re.findall(rf"Input: {NUMBER} \| .* Target: {NUMBER}$", prompt, re.MULTILINE)
    return f"Reasoning: I looked at the batch.\nNew Model Descriptions: {fit(pairs, noise)}"


def form(prompt, noise):
    forms = ["a * x + b", "ax^2 + bx + c", "a sin(bx + c)", "a * log(x - 1000)", "a e^(-bx)"]
    if "x2" in prompt:
        forms = ["a * x1 + b * x2", "x1^2 + x2^2 - c", "a * x1 * x2"]
    return forms[noise % len(forms)]


def fit(pairs, noise):
    if len({x for x, _ in pairs}) < 2:
        return f"Use rule {noise}."
    slope, intercept = linear_regression(*zip(*[map(float, pair) for pair in pairs], strict=True))
    return f"y = {slope:.2f} * x + {intercept + noise % 10 / 100:.2f}"


def formula(prompt):
    line = re.search(rf"y = {NUMBER} \* x \+ {NUMBER}.*Input: {NUMBER}$", prompt, re.DOTALL)
    return line and "{0} * {2} + {1}".format(*line.groups())


def predict(prompt, noise):
    if line := formula(prompt):
        slope, x, intercept = map(float, line.split()[::2])
        output = f"{slope * x + intercept:.2f}"
    elif "probabilities in" in prompt:
        output = ["[0.9, 0.1]", "[0.2, 0.8]"][noise % 2]
    else:
        output = noise % 2
    return f"Explanations: I followed the description.\nOutput: {output}"
