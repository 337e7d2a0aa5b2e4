"""Reading token counts and costs, of which a service may leave out any."""

import math
from typing import Any

from msgspec import structs

from vmlbench.chat import Reply, Request, Usage


def numbers(usage: Any) -> dict[str, float]:
    """Return the valid numbers in a reply's `usage` and its details, by their dotted paths."""
    values = dict(usage) if isinstance(usage, dict) else {}
    for name, details in list(values.items()):
        if isinstance(details, dict):
            values |= {f"{name}.{detail}": value for detail, value in details.items()}
    found = {}
    for path, value in values.items():
        number = float(value) if isinstance(value, str) and value.isdecimal() else value
        if isinstance(number, int | float) and 0 <= number < math.inf:
            found[path] = number
    return found


def read_usage(usage: Any) -> Usage:
    """Read the counts of any of the three wire formats. One that can't be told is 0."""
    given = numbers(usage)

    def count(*paths: str) -> int:
        return int(max([given.get(path, 0) for path in paths]))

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
    if "prompt_tokens" not in given and "input_tokens" in given:
        # Anthropic's `input_tokens` leaves out the cached ones.
        prompt += count("cache_read_input_tokens") + count("cache_creation_input_tokens")
    total = count("total_tokens")
    if not prompt:
        prompt = max(0, total - output) if output else 0
    elif (unlisted := total - prompt - output) > 0:
        # Gemini and xAI bill thinking that is in the total alone.
        if "completion_tokens" in given or "output_tokens" in given:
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
