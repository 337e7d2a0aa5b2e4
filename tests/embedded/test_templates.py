"""Real chat templates, which need a model's tokenizer and none of its weights."""

import asyncio
from datetime import datetime

import pytest

from tests.embedded.tiny import TEMPLATE, save_model, transformers
from vmlbench.backends.embedded import EmbeddedBackend
from vmlbench.backends.embedded.prompts import Codec
from vmlbench.backends.embedded.templates import with_fixed_date
from vmlbench.backends.gateway import Gateway
from vmlbench.backends.model import Model
from vmlbench.chat import Message, Request, user

SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
FAMILIES = [
    SMOLLM3,
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "allenai/OLMo-2-0425-1B-Instruct",
    "ibm-granite/granite-3.3-2b-instruct",
]
CHAT = (user("First question"), Message("assistant", ("First answer",)), user("第二个问题"))


def codec_of(name, effort=None):
    codec = Codec(transformers.AutoTokenizer.from_pretrained(name))
    codec.effort = effort
    return codec


@pytest.mark.parametrize("name", FAMILIES)
def test_a_real_template_holds_every_turn_and_ends_in_the_prefill(name):
    codec = codec_of(name)
    prompt = codec.encode(Request(CHAT, 8, prefill="Output:"))
    places = [prompt.text.index(message.text) for message in CHAT]
    assert places == sorted(places)
    assert codec.decode(prompt.tokens) == prompt.text
    assert prompt.text.endswith("Output:")
    assert str(datetime.now().year) not in prompt.text
    assert codec.encode(Request(CHAT[:2], 0, score=True)).scored == 2


def test_smollm3_gets_a_fixed_date_and_thinks_only_with_an_effort():
    plain, thinking = (codec_of(SMOLLM3, effort) for effort in (None, "high"))
    assert "Today Date: 01 January 2025" in plain.encode(Request(CHAT, 8)).text
    assert plain.encode(Request(CHAT, 8)).text.endswith("<think>\n\n</think>\n")
    assert thinking.encode(Request(CHAT, 8)).text.endswith("assistant\n")
    assert (plain.takes_effort, thinking.takes_effort) == (False, True)


def test_the_date_is_fixed_however_a_template_quotes_its_format():
    template = """{{ strftime_now("%d %b %Y") }} {{ strftime_now( '%B %d, %Y' ) }}"""
    assert with_fixed_date(template) == """{{ "01 Jan 2025" }} {{ 'January 01, 2025' }}"""


@pytest.mark.parametrize(("effort", "opens"), [(None, False), ("low", True)])
def test_a_thought_that_the_template_opens_is_marked_and_gets_room(tmp_path, effort, opens):
    folder = save_model(tmp_path, eos_token_id=None, max_position_embeddings=60)
    opening = "{% if enable_thinking %}<think>{% endif %}"
    (folder / "chat_template.jinja").write_text(TEMPLATE + opening, encoding="utf-8")

    async def call():
        gateway = Gateway(EmbeddedBackend(Model(backend="hf", name=str(folder), effort=effort)))
        try:
            return await gateway.complete(Request((user("Hello"),), 3))
        finally:
            await gateway.close()

    reply = asyncio.run(call())
    assert (reply.text.startswith("<think>"), reply.usage.output > 3) == (opens, opens)
    assert not reply.left_out
