"""Stand-ins for each family of model that reasons, to be a test server's `respond`.

Each thinks at length, and drafts a wrong answer, before it says what its `player` does. The cap and
the stop sequences act on all that it generates, as a real server's do, and it keeps its own bill.
"""

from dataclasses import dataclass

from tests.player import play, text_of
from tests.server import Fault

TOKEN = 4  # Characters.
THOUGHT = "We need care here.\n\nOutput: -999\n\n" + "No, let me check that once more. " * 180


def play_unseeded(body):
    """Some services take no seed, and they differ in a message's fields."""
    turns = [{"role": turn["role"], "content": text_of(turn)} for turn in body["messages"]]
    return play({"messages": turns})


@dataclass
class Reasoner:
    """It thinks in its text, between markers that may be empty."""

    opening: str = ""
    closing: str = ""
    thought: str = THOUGHT
    player: object = play_unseeded
    input_tokens: int = 0
    output_tokens: int = 0

    def __call__(self, body):
        thinking = self.opening + self.thought + self.closing
        text, finish = thinking + self.player(body), "stop"
        for stop in body.get("stop") or ():
            text = text.partition(stop)[0]
        cap = body.get("max_completion_tokens") or body["max_tokens"]
        if len(text) > TOKEN * cap:
            text, finish = text[: TOKEN * cap], "length"
        prompt = sum(count(text_of(turn)) for turn in body["messages"])
        self.input_tokens += prompt
        self.output_tokens += count(text)
        reply = {"finish": finish, "usage": (prompt, count(text))}
        return reply | self.show(body, text[: len(thinking)], text[len(thinking) :], prompt)

    def show(self, body, thinking, answer, prompt):
        return {"text": thinking + answer}


class InAField(Reasoner):
    """DeepSeek, and a server with a reasoning parser."""

    def show(self, body, thinking, answer, prompt):
        return {"text": answer, "reasoning": thinking}


class OnlyInTheTotal(Reasoner):
    """Gemini."""

    def show(self, body, thinking, answer, prompt):
        usage = {"prompt_tokens": prompt, "completion_tokens": count(answer)}
        usage["total_tokens"] = prompt + count(thinking + answer)
        return {"text": answer, "fields": {"usage": usage}}


class Claude(InAField):
    def __call__(self, body):
        if "temperature" in body or body["messages"][-1]["role"] == "assistant":
            return Fault(400, {"error": {"message": "This model takes no sampling settings."}})
        return super().__call__(body)


class Gpt(Reasoner):
    """It shows only a count of its thinking, in Chat Completions or in Responses."""

    def __call__(self, body):
        words = None
        if (effort := body.get("reasoning_effort")) in ("none", "max"):
            words = f"Unsupported value: 'reasoning_effort' does not support '{effort}'."
        elif "temperature" in body:
            words = "Unsupported parameter: 'temperature' is not supported with this model."
        return Fault(400, {"error": {"message": words}}) if words else super().__call__(body)

    def show(self, body, thinking, answer, prompt):
        read, written = ("input", "output") if "input" in body else ("prompt", "completion")
        usage = {f"{read}_tokens": prompt, f"{written}_tokens": count(thinking + answer)}
        usage[f"{written}_tokens_details"] = {"reasoning_tokens": count(thinking)}
        return {"text": answer, "fields": {"usage": usage}}


def count(text):
    return -(-len(text) // TOKEN)


@dataclass(frozen=True)
class Family:
    kind: type = Reasoner
    opening: str = ""
    closing: str = ""
    spec: str = (
        "openai:thinker@{url}"  # With no URL, the provider's variables must name the server.
    )
    effort: str | None = None

    def create(self, **options):
        return self.kind(self.opening, self.closing, **options)


FAMILIES = {
    "reasoning field": Family(InAField),
    "only in the total": Family(OnlyInTheTotal),
    "think": Family(opening="<think>\n", closing="\n</think>\n\n"),
    "think, opened by the template": Family(closing="\n</think>\n\n"),
    "think, opened by vLLM's template": Family(closing="</think>", spec="vllm:thinker@{url}"),
    "harmony": Family(
        opening="<|channel|>analysis<|message|>",
        closing="<|end|><|start|>assistant<|channel|>final<|message|>",
    ),
    "harmony without special tokens": Family(opening="analysis", closing="assistantfinal"),
    "Magistral": Family(opening="[THINK]", closing="[/THINK]"),
    "Gemma": Family(opening="<|channel>thought\n", closing="<channel|>"),
    "Claude": Family(Claude, spec="anthropic:claude-sonnet-5-6"),
    "thinking blocks at a server": Family(InAField, spec="anthropic:thinker@{url}"),
    "GPT": Family(Gpt, spec="openai:gpt-6-astra"),
    "GPT, not yet known": Family(Gpt, spec="openai:gpt-9"),
    "GPT at the highest effort": Family(Gpt, spec="openai:gpt-6-sol", effort="max"),
}
