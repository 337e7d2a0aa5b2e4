"""A task, and a stand-in whose descriptions are of every quality and whose learner is noisy."""

import json
import re
import zlib
from dataclasses import replace

from tests.player import text_of
from tests.vml.support import alone
from vmlbench import ACCURACY, Dataset, Example, Label, Task
from vmlbench.store.journal import Journal


def _load(seed, data_dir):
    examples = [Example(f"n{n}", n * n // 7 % 2) for n in range(200)]
    return Dataset(Label(), examples[seed : seed + 60], examples[-8:])


TASK = Task("numbers", ACCURACY, _load, {"learner_tokens": 32})
TARGETS = {f"n{n}": n * n // 7 % 2 for n in range(200)}


def chance(*keys):
    return zlib.crc32(json.dumps(keys).encode()) % 1000 / 1000


def noisy(body):
    """`Rule 73.` is right on about 73% of the inputs. A tenth of first replies can't be read."""
    turns = [text_of(turn) for turn in body["messages"]]
    prompt = turns[0]
    if not prompt.startswith("You are a predictive model"):
        rule = f"Rule {40 + int(55 * chance(turns, body.get('seed')))}."
        if "New Model Descriptions" in turns[-1]:
            return f"Reasoning: I looked.\nNew Model Descriptions: {rule}"
        return f"```\n{rule}\n```" if "```" in prompt else rule
    if len(turns) == 1 and chance(prompt) < 0.1:
        return "Let me think."
    quality = int(found[1]) / 100 if (found := re.search(r"Rule (\d+)", prompt)) else 0.3
    shown = re.findall(r"Input: (n\d+)", prompt)[-1]
    is_right = chance(shown, quality) < quality
    return f"Explanations: by the rule.\nOutput: {TARGETS[shown] ^ (not is_right)}"


def one(run, method, task=TASK, settings=None, **options):
    task = replace(task, settings={**task.settings, **(settings or {})}) if settings else task
    (stored,) = run(alone(task, method), **options).runs
    assert stored.complete, stored.result.reason
    return stored


def training_calls(stored):
    """Return the tokens of each call that is no part of a test."""
    entries = [e for e in Journal(stored.folder) if e.reply and not e.place.startswith("test/")]
    return [entry.reply.usage.input + entry.reply.usage.output for entry in entries]
