"""Why a reply ended, in the words of any service."""

import math

from vmlbench.backends.base import AnswerLostError, after_paying_for
from vmlbench.chat import Finish, Reply, Usage
from vmlbench.errors import ServiceError

_SPELLINGS: dict[Finish, str] = {
    "stop": "stop stop_sequence stopped eos eos_token end end_turn end_of_turn end_of_text "
    "endoftext complete completed finished",
    "tool_calls": "tool_calls tool_call tool_use function_call",
    "length": "length max_tokens max_output_tokens max_length model_length token_limit "
    "model_context_window_exceeded",
    "refusal": "refusal content_filter content_filtered safety recitation prohibited_content "
    "blocklist spii sensitive guardrail_intervened",
}
_FINISHES = {word: finish for finish, words in _SPELLINGS.items() for word in words.split()}
_PASSING_FAULTS = ("", "abort", "aborted", "error", "insufficient_system_resource")
_NO_USAGE = Usage()


def read_finish(reason: str | None, usage: Usage = _NO_USAGE, cap: float = math.inf) -> Finish:
    """Translate a finish reason. One that is not known to be a success is a failure.

    Where it is empty, a count of output tokens shows that the reply was ended in good order.
    """
    word = (reason or "").partition(":")[0].strip().lower()  # Gemini adds details after a colon.
    if word in _FINISHES:
        return _FINISHES[word]
    if usage.output and not word:
        return "stop" if usage.output < cap else "length"
    error = AnswerLostError if word in _PASSING_FAULTS else ServiceError
    with after_paying_for(Reply("", "length", usage)):
        raise error(f"The reply ended with {reason!r}.")
