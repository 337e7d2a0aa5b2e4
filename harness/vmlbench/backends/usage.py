"""Reading token counts and costs, of which a service may leave out any."""

import math
from typing import Any

from msgspec import structs

from vmlbench.chat import Reply, Request, Usage


def number(usage: Any, *paths: str) -> float | None:
    """Return the first valid number at one of these dotted paths in a reply's `usage`."""
    for path in paths:
        value = usage
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if isinstance(value, str) and value.isdecimal():
            value = float(value)
        if isinstance(value, int | float) and 0 <= value < math.inf:
            return value
    return None


def read_usage(usage: Any) -> Usage:
    """Read the counts of any of the three wire formats. One that can't be told is 0."""

    def count(*paths: str) -> int:
        return int(max(number(usage, path) or 0 for path in paths))

    prompt = count("prompt_tokens", "input_tokens")
    output = count("completion_tokens", "output_tokens")
    read = count(
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        "prompt_cache_hit_tokens",  # DeepSeek
        "cache_read_input_tokens",  # Anthropic
    )
    written = count(
        "prompt_tokens_details.cache_write_tokens",
        "input_tokens_details.cache_write_tokens",
        "cache_creation_input_tokens",  # Anthropic
    )
    reasoning = count(
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.reasoning_tokens",
        "output_tokens_details.thinking_tokens",  # Anthropic
        "reasoning_tokens",  # SGLang
    )
    if number(usage, "prompt_tokens") is None and number(usage, "input_tokens") is not None:
        # Anthropic's `input_tokens` leaves out the cached ones.
        prompt += count("cache_read_input_tokens") + count("cache_creation_input_tokens")
    total = count("total_tokens")
    if not prompt:
        prompt = max(0, total - output) if output else 0
    elif (unlisted := total - prompt - output) > 0:
        # Gemini and xAI bill thinking that is in the total alone.
        if number(usage, "completion_tokens", "output_tokens") is not None:
            reasoning = max(reasoning, unlisted)
        output += unlisted
    if output and reasoning > output:
        output += reasoning
    return Usage(prompt, output, read, written, reasoning)


def with_unknown_counts(reply: Reply, request: Request, prompt: int, cap: int) -> Reply:
    """Put a bound on each count that is missing. No call reads, or writes text with, 0 tokens."""
    usage = reply.usage
    wrote = reply.text not in ("", request.prefill) or reply.reasoning or reply.tool_calls
    if not usage.output and (wrote or reply.finish == "length" or not usage.input):
        usage = structs.replace(usage, unknown_output=cap)
    if not usage.input:
        usage = structs.replace(usage, unknown_input=prompt)
    return structs.replace(reply, usage=usage)
