"""The tests that Optuna ships for samplers, with a stand-in that knows only what it is told."""

import json
import random
import re

import pytest
from optuna.testing import pytest_samplers

from tests.server import LlmServer, text_of
from vmlbench import LLMSampler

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


@pytest.fixture(scope="module")
def url():
    with LlmServer(propose, record=False) as server:
        yield server.url


class TestLLMSampler(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self, url):
        return lambda: LLMSampler(f"openai:player@{url}")
