"""vLLM has no CPU wheel, so its engine is stood in for, and names are checked in its source."""

import ast
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace as Fake

import pytest
from msgspec.structs import replace

from tests.backends.support import HELLO, ask, ask_all, backend_for
from tests.server import Fault, tokenize
from vmlbench.backends.base import CapabilityError
from vmlbench.chat import Hints, Message, Request, user
from vmlbench.errors import ModelUnavailableError, UsageError
from vmlbench.testing.backends import ADD

SCORE = Request((user("Two and two?"), Message("assistant", ("It is four",))), 1, score=True)
INSTALLED = find_spec("vllm")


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


class EngineDeadError(Exception):
    pass


class Engine:
    def __init__(self):
        self.renderer = self.default_chat_tok_params = self
        self.log = {}
        self.starts = 0

    def from_engine_args(self, arguments):
        self.starts += 1
        self.log["arguments"] = arguments
        if arguments.get("tensor_parallel_size") == 99:
            raise RuntimeError("Not enough GPUs.")
        return self

    def with_kwargs(self, add_special_tokens):
        assert not add_special_tokens

    async def render_chat_async(self, conversations, chat_params, tok_params):
        self.log["chat"] = chat_params
        texts = [turn["content"] for turn in conversations[0]]
        opening = "\n" if chat_params["chat_template_kwargs"]["add_generation_prompt"] else ""
        return [None], [
            {"prompt_token_ids": [hash(t) for t in tokenize("\n".join(texts) + opening)]}
        ]

    async def generate(self, prompt, sampling, request_id):
        self.log["sampling"] = sampling
        ids = prompt["prompt_token_ids"]
        yield Fake(
            prompt_token_ids=ids,
            prompt_logprobs=[None] + [{token: Fake(logprob=-1)} for token in ids[1:]],
            outputs=[Fake(text=" four", token_ids=[4], finish_reason="stop")],
            num_cached_tokens=None,
        )

    def shutdown(self):
        self.log["shut down"] = True


@pytest.fixture
def engine(monkeypatch):
    engine = Engine()
    module = Fake(
        __spec__=ModuleSpec("vllm", None),
        AsyncLLM=engine,
        RequestOutputKind=Fake(FINAL_ONLY=2),
        **dict.fromkeys(["AsyncEngineArgs", "SamplingParams", "ChatParams"], dict),
        **dict.fromkeys(["VLLMError", "EngineDeadError"], EngineDeadError),
    )
    for name, _ in engine_imports():
        monkeypatch.setitem(sys.modules, name, module)
    return engine


@pytest.fixture
def folder(tmp_path):
    for name in ("config.json", "tokenizer_config.json", "model.safetensors"):
        (tmp_path / name).write_text("{}", encoding="utf-8")
    return str(tmp_path)


def engine_imports():
    source = Path(find_spec("vmlbench.backends.vllm_engine").origin).read_text(encoding="utf-8")
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    return [(n.module, alias.name) for n in nodes for alias in n.names if n.module[:4] == "vllm"]


def test_engine_generates_scores_and_shuts_down(engine, folder):
    backend = backend_for("vllm", folder, options={"tensor_parallel_size": 2})
    scored, reply = ask_all(backend, [SCORE, replace(HELLO, prefill="It is")])
    assert (scored.logprob, reply.text, reply.cost) == (-3, "It is four", 0)
    assert engine.log["arguments"] == {"model": folder, "tensor_parallel_size": 2}
    assert engine.log["sampling"]["max_tokens"] == 50  # vLLM's own default is 16.
    assert (engine.starts, engine.log["shut down"]) == (1, True)


def test_an_engine_that_cannot_start_is_tried_once(engine, folder):
    errors = ask_all(backend_for("vllm", folder, options={"tensor_parallel_size": 99}), [HELLO] * 3)
    assert all(isinstance(error, ModelUnavailableError) for error in errors)
    assert engine.starts == 1


@pytest.mark.skipif(INSTALLED, reason="vLLM is installed.")
def test_a_missing_vllm_gets_its_install_command():
    with pytest.raises(UsageError, match=r"\.\[vllm\]"):
        backend_for("vllm", "a/b").profile()


@pytest.mark.skipif(not INSTALLED, reason="vLLM's source is not on the path.")
class TestAgainstItsSource:
    def read(self, module):
        path = Path(INSTALLED.origin).parent.joinpath(*module.split(".")[1:])
        path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        return ast.parse(path.read_text(encoding="utf-8"))

    def fields(self, module, name):
        found = next(n for n in self.read(module).body if getattr(n, "name", "") == name)
        return {line.target.id for line in found.body if isinstance(line, ast.AnnAssign)}

    def test_server_requests_use_its_fields(self, server):
        """It accepts unknown fields in silence, so a misspelt one would do nothing."""
        backend = backend_for("vllm", "any", server.url, priority=True, effort="low")
        ask_all(backend, [SCORE, replace(HELLO, prefill="So", stop=("X",), tools=(ADD,))])
        protocol = "vllm.entrypoints.openai.chat_completion.protocol"
        assert set().union(*server.requests) <= self.fields(protocol, "ChatCompletionRequest")
        response = self.fields(protocol, "ChatCompletionResponse")
        assert {"prompt_logprobs", "prompt_token_ids"} <= response
        tokenizing = "vllm.entrypoints.serve.tokenize.protocol"
        assert {"model", "messages"} <= self.fields(tokenizing, "TokenizeChatRequest")
        assert "tokens" in self.fields(tokenizing, "TokenizeResponse")

    def test_engine_uses_its_names(self, engine, folder):
        for module, name in engine_imports():
            nodes = ast.walk(self.read(module))
            assert name in {getattr(node, "name", None) for node in nodes}, module
        ask(backend_for("vllm", folder), SCORE)
        assert engine.log["sampling"].keys() <= self.fields(
            "vllm.sampling_params", "SamplingParams"
        )
        assert engine.log["chat"].keys() <= self.fields("vllm.renderers.params", "ChatParams")
