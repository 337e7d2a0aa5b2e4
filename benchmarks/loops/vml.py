"""The VML loop as a user of another library would write it. It needs no vmlbench.

Each script in this folder is run as `python SCRIPT WORK.json URL`.
"""

import asyncio
import json
import sys
from pathlib import Path

WORK = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
URL = sys.argv[2]
RUNS = WORK["runs"]
STEPS, BATCH = 20, 10


async def train(ask, run, test_each_step=False):
    """Return the test MSE. `ask(messages, **settings)` gives a reply's text."""

    async def predict(theta, x):
        prompt = WORK["learner"].replace("<theta>", theta).replace("<input>", str(x))
        reply = await ask([user(prompt)], temperature=0.0, max_tokens=1024, seed=run["seed"])
        return float(reply.rpartition("Output:")[2])

    async def test(theta):
        guesses = await asyncio.gather(*(predict(theta, x) for x, _ in run["test"]))
        errors = [(guess - y) ** 2 for guess, (_, y) in zip(guesses, run["test"], strict=True)]
        return sum(errors) / len(errors)

    theta, history = WORK["definition"], []
    for step in range(STEPS):
        if test_each_step and step:
            await test(theta)
        start = step * BATCH % len(run["train"])
        batch = run["train"][start : start + BATCH]
        guesses = await asyncio.gather(*(predict(theta, x) for x, _ in batch))
        rows = "\n".join(
            f"Input: {x} | Prediction: {guess} | Target: {y}"
            for (x, y), guess in zip(batch, guesses, strict=True)
        )
        prompt = user(WORK["optimizer"].replace("<theta>", theta).replace("<rows>", rows))
        reply = await ask([*history, prompt], temperature=0.7, max_tokens=4096, seed=run["seed"])
        history = [prompt, {"role": "assistant", "content": reply}]
        theta = f"{WORK['definition']}\n{reply.rpartition('Descriptions:')[2].strip()}"
    return await test(theta)


def user(text):
    return {"role": "user", "content": text}
