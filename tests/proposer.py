"""A stand-in for the LLM of a study. It draws each parameter from the range in its prompt."""

import json
import random
import re

from tests.server import text_of

PARAMETER = re.compile(
    r"^- (\w+): (?:one of (.*?)|\w+ (\w+) from (\S+) to (\S+?)(?: in steps of (\S+?))?)"
    r"(?: \(log scale\))?\.(?: |$)",
    re.MULTILINE,
)


def propose(body):
    chance, config = random.Random(body["seed"]), {}
    for name, choices, kind, low, high, step in PARAMETER.findall(text_of(body["messages"][0])):
        if choices:
            config[name] = chance.choice(json.loads(f"[{choices}]"))
            continue
        offset = chance.uniform(0, float(high) - float(low))
        step = float(step or kind == "integer")
        config[name] = float(low) + (offset // step * step if step else offset)
    return json.dumps(config)
