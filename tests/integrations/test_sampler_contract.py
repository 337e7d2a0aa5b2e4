"""The tests that Optuna ships for samplers, with a stand-in that knows only what it is told."""

import pytest
from optuna.testing import pytest_samplers

from tests.proposer import propose
from tests.server import LlmServer
from vmlbench import LLMSampler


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
