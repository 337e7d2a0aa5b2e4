"""What the runner relies on in every backend."""

import asyncio
import json
import math
from base64 import b64decode
from collections.abc import Callable, Iterator

import msgspec
import pytest
from msgspec.structs import replace

from vmlbench.backends.base import Backend, used_capabilities
from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Hints, Image, Message, Reply, Request, Tool, user

Ask = Callable[[Request], Reply]

COUNT = Request((user("Count from one to twenty in words, separated by commas."),), max_tokens=12)
QUESTION = user("What is the capital of France?")
BLACK_SQUARE = Image(
    b64decode(
        "iVBORw0KGgoAAAANSUhEUgAAADgAAAA4AQAAAACA/QazAAAADklE"
        "QVR42mNgGAVDGQAAAcAAAb8Xq8EAAAAASUVORK5CYII="
    )
)
ADD = Tool(
    "add",
    "Add two numbers.",
    {
        "type": "object",
        "properties": {"a": {"type": "number"}, "b": {"type": "number"}},
        "required": ["a", "b"],
    },
)


class BackendContract:
    """Subclass this as `TestSomething`, and give it a class-scoped fixture `backend`.

    The checks hold for any model that answers with a few words, however small it is. Each
    capability in the backend's profile must work. Only the checks of other capabilities skip.
    """

    @pytest.fixture(scope="class")
    @classmethod
    def loop(cls) -> Iterator[asyncio.Runner]:
        with asyncio.Runner() as runner:
            yield runner

    @pytest.fixture(scope="class")
    @classmethod
    def gateway(cls, backend: Backend, loop: asyncio.Runner) -> Iterator[Gateway]:
        gateway = Gateway(backend)
        yield gateway
        loop.run(gateway.close())

    @pytest.fixture
    def ask(self, gateway: Gateway, loop: asyncio.Runner) -> Ask:
        def ask(request: Request) -> Reply:
            for capability in used_capabilities(request):
                if capability not in gateway.profile.capabilities:
                    pytest.skip(f"The backend doesn't claim {capability}.")
            return loop.run(gateway.complete(request))

        return ask

    def test_profile_is_stable_and_includes_text(self, backend: Backend) -> None:
        assert "text" in backend.profile().capabilities
        assert backend.profile() == backend.profile()

    def test_reply_has_text_usage_and_version(self, ask: Ask) -> None:
        reply = ask(COUNT)
        assert reply.text.strip()
        assert reply.version
        assert reply.usage.input >= reply.usage.cache_read + reply.usage.cache_write
        assert reply.usage.input > 0
        assert reply.usage.output > reply.usage.reasoning

    def test_reply_survives_the_journal(self, ask: Ask) -> None:
        reply = ask(COUNT)
        assert msgspec.json.decode(msgspec.json.encode(reply), type=Reply) == reply

    def test_reply_cut_at_the_cap_says_so(self, backend: Backend, ask: Ask) -> None:
        request = replace(COUNT, max_tokens=1)
        reply = ask(request)
        if (cap := backend.most_output(request)) == 1:
            assert (reply.finish, reply.usage.output) == ("length", 1)
        else:  # The model has room to reason, and may have got it on a second attempt.
            assert reply.usage.output <= request.max_tokens + cap

    def test_text_ends_before_a_stop_sequence(self, ask: Ask) -> None:
        reply = ask(replace(COUNT, stop=("e", "o")))
        assert not {"e", "o"} & set(reply.text)
        assert reply.finish == "stop"

    def test_prefill_starts_the_text_once_or_is_left_out(self, ask: Ask) -> None:
        reply = ask(replace(COUNT, prefill="Very well:"))
        left_out = "prefill" in reply.left_out
        assert reply.text.count("Very well:") == (0 if left_out else 1)
        assert left_out or reply.text.startswith("Very well:")

    def test_every_turn_is_read(self, ask: Ask) -> None:
        first = ask(COUNT)
        turns = (*COUNT.messages, first.message, user("用中文再说一遍。"))
        second = ask(replace(COUNT, messages=turns))
        system = Message("system", ("You are a careful assistant, and you like counting. " * 8,))
        third = ask(replace(COUNT, messages=(system, *turns)))
        assert first.usage.input < second.usage.input < third.usage.input

    def test_parts_and_hints_change_no_prompt(self, ask: Ask) -> None:
        text = COUNT.messages[0].text
        hinted = replace(COUNT, messages=(user(text[:8], text[8:]),), hints=Hints(7, 1))
        assert ask(hinted).usage.input == ask(COUNT).usage.input

    def test_concurrent_calls_get_their_own_replies(
        self, gateway: Gateway, loop: asyncio.Runner
    ) -> None:
        async def all_at_once() -> list[Reply]:
            prompts = [user("Say something about it. " * count) for count in range(1, 6)]
            return await asyncio.gather(*(gateway.complete(Request((p,), 2)) for p in prompts))

        sizes = [reply.usage.input for reply in loop.run(all_at_once())]
        assert sizes == sorted(set(sizes))

    def test_a_cancelled_call_leaves_the_backend_working(
        self, gateway: Gateway, loop: asyncio.Runner, ask: Ask
    ) -> None:
        async def cancel_one() -> None:
            call = asyncio.ensure_future(gateway.complete(COUNT))
            await asyncio.sleep(0.001)
            call.cancel()
            await asyncio.wait([call])

        loop.run(cancel_one())
        assert ask(COUNT).text

    def test_an_image_is_read(self, ask: Ask) -> None:
        seen = ask(Request((user(BLACK_SQUARE, "What colour is this?"),), 8))
        unseen = ask(Request((user("What colour is this?"),), 8))
        assert seen.usage.input > unseen.usage.input

    def test_a_tool_call_can_be_answered(self, ask: Ask) -> None:
        request = Request((user("Use the tool to add 1234 and 4321."),), 100, tools=(ADD,))
        reply = ask(request)
        assert reply.finish == "tool_calls"
        assert [call.name for call in reply.tool_calls] == ["add"]
        (call,) = reply.tool_calls
        assert sorted(json.loads(call.arguments).values()) == [1234, 4321]
        result = Message("tool", ("5555",), tool_call_id=call.id)
        final = ask(replace(request, messages=(*request.messages, reply.message, result)))
        assert "5555" in final.text.replace(",", "")

    def test_a_score_covers_the_answer_and_nothing_else(self, ask: Ask) -> None:
        def score(answer: str) -> float:
            reply = ask(Request((QUESTION, Message("assistant", (answer,))), 1, score=True))
            assert reply.text == ""
            assert reply.logprob is not None
            return reply.logprob

        assert -math.inf < score("Paris is the one, I think") < score("Paris") < 0
        assert score("Paris") > -25  # The question's tokens would take it lower.
