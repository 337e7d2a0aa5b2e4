"""vLLM's server on a stand-in with chosen scores. tests/real_servers has the real one."""

from importlib.util import find_spec

import pytest
from msgspec.structs import replace

from tests.backends.support import HELLO, ask, backend_for
from tests.server import Fault
from vmlbench.backends.base import CapabilityError
from vmlbench.chat import Hints, Message, Request, user
from vmlbench.errors import UsageError

SCORE = Request((user("Two and two?"), Message("assistant", ("It is four",))), 1, score=True)


def test_score_sums_exactly_the_answers_tokens(server):
    server.logprob = lambda before, token: {"It": -1, " is": -0.5, " four": -0.25}.get(token, -100)
    assert ask(backend_for("vllm", "any", server.url), SCORE).logprob == -1.75


@pytest.mark.parametrize("logprobs", [None, [None], [None, {"7": {"logprob": -1}}]])
def test_scores_that_miss_a_token_are_refused(server, logprobs):
    choice = {"message": {"content": "."}, "finish_reason": "length"}
    reply = {"choices": [choice], "prompt_token_ids": [0, 99], "prompt_logprobs": logprobs}
    server.faults = [Fault(200, reply)]
    with pytest.raises(CapabilityError, match="every token"):
        ask(backend_for("vllm", "any", server.url), SCORE)


def test_priority_is_sent_only_on_request(server):
    request = replace(HELLO, hints=Hints(rounds_left=40))
    for priority in (False, True):
        ask(backend_for("vllm", "any", server.url, priority=priority), request)
    assert [body.get("priority") for body in server.requests] == [None, -40]


@pytest.mark.skipif(find_spec("vllm") is not None, reason="vLLM is installed.")
def test_a_missing_vllm_gets_its_install_command():
    with pytest.raises(UsageError, match=r"\.\[vllm\]"):
        backend_for("vllm", "a/b").profile()
