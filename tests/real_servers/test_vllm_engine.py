import json
import multiprocessing
import shutil

import pytest

from tests.backends.support import HELLO, ask_all, backend_for
from tests.real_servers.support import (
    CONTEXT,
    MODEL,
    STARTED,
    ContextContract,
    check_a_short_suite,
    cramped,
)
from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Request
from vmlbench.errors import ModelUnavailableError
from vmlbench.testing.backends import QUESTION

OPTIONS = {"max_model_len": CONTEXT, "enforce_eager": True}
# Like SmolLM3's, it prints the day and thinks unless told not to. It ignores one effort.
THINKING = """
{%- if messages[0].content == 'Hello' -%}
  {{ strftime_now('%d %B %Y') }}
  {%- if reasoning_effort == 'high' %} hard{% endif %}
  {%- if enable_thinking | default(true) and reasoning_effort != 'minimal' %} /think{% endif %}
{%- endif -%}
"""


@pytest.fixture(scope="module")
def folder(checkpoint, tmp_path_factory):
    """SmolLM2, with a chat template that treats one prompt as a reasoning model's does."""
    folder = shutil.copytree(checkpoint, tmp_path_factory.mktemp("model") / "smol")
    settings = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
    settings["chat_template"] = THINKING + settings["chat_template"]
    (folder / "tokenizer_config.json").write_text(json.dumps(settings), encoding="utf-8")
    return str(folder)


class TestEngine(ContextContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, folder):
        return backend_for("vllm", folder, options=OPTIONS)

    @pytest.fixture
    def ask_with(self, backend, ask, loop, monkeypatch):
        """Call a model with other settings on the running engine, which takes long to start.

        Return the reply and the text of the prompt that the engine got.
        """
        ask(STARTED)
        engine, prompts = backend._engine, []
        generate = engine.generate

        def watched(prompt, *rest):
            prompts.append(engine.renderer.get_tokenizer().decode(prompt["prompt_token_ids"]))
            return generate(prompt, *rest)

        def ask_with(request, **settings):
            other = backend_for("vllm", backend.model.name, options=OPTIONS, **settings)
            other._engine = engine
            return loop.run(Gateway(other).complete(request)), prompts[-1]

        monkeypatch.setattr(engine, "generate", watched)
        return ask_with

    def test_it_continues_a_prefill(self, ask):
        reply = ask(STARTED)
        assert (reply.text, reply.cost) == ("The capital of France is Paris", 0)

    def test_plans_know_its_context(self, backend):
        assert backend.context_tokens() == CONTEXT

    @pytest.mark.parametrize(
        ("effort", "opening", "left_out"),
        [
            (None, "01 January 2025", ()),
            ("none", "01 January 2025", ()),
            ("minimal", "01 January 2025", ("effort",)),
            ("low", "01 January 2025 /think", ()),
            ("high", "01 January 2025 hard /think", ()),
        ],
    )
    def test_the_template_gets_the_effort_and_a_fixed_date(
        self, ask_with, effort, opening, left_out
    ):
        reply, prompt = ask_with(HELLO, effort=effort, max_tokens=1)
        assert (prompt.partition("<|im_start|>")[0], reply.left_out) == (opening, left_out)

    def test_an_effort_gives_room_to_reason(self, ask_with):
        request = Request((QUESTION,), 2)
        assert ask_with(request)[0].usage.output == 2
        assert ask_with(request, effort="low")[0].usage.output > 2

    def test_room_to_reason_that_the_context_takes_is_recorded(self, ask_with):
        reply, _ = ask_with(cramped(CONTEXT, 2), effort="low")
        assert (reply.finish, reply.left_out) == ("length", ("full room to reason",))

    def test_special_tokens_stay_in_the_text(self, backend, ask_with, monkeypatch):
        """Gemma and gpt-oss mark their thinking with them. Here the model can write no other."""
        engine = backend._engine
        marker = engine.renderer.get_tokenizer().convert_tokens_to_ids("<|im_start|>")
        generate = engine.generate

        def forced(prompt, sampling, name):
            sampling.allowed_token_ids = [marker]
            return generate(prompt, sampling, name)

        monkeypatch.setattr(engine, "generate", forced)
        assert ask_with(Request((QUESTION,), 2))[0].text == "<|im_start|><|im_start|>"


def test_an_engine_that_cannot_start_stops_the_model(folder):
    errors = ask_all(backend_for("vllm", folder, options={"no_such_option": 1}), [HELLO] * 2)
    assert all(isinstance(error, ModelUnavailableError) for error in errors)
    assert "no_such_option" in str(errors[0])


def test_a_suite_runs_from_the_command_line(cli, results):
    check_a_short_suite(cli, results, f"vllm:{MODEL}", options=OPTIONS | {"max_model_len": 2048})
    assert not multiprocessing.active_children()
