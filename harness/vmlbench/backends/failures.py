"""What an HTTP error means: wait, change the request, or stop the model."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import msgspec

from vmlbench.backends.model import Model
from vmlbench.errors import ContextError, ModelUnavailableError, ServiceError, TransientError

SHORTER_PROMPTS = (
    "For shorter prompts use --set batch_size=N, or for a table train_size=N or ignore=COLUMN."
)
SHORTER_TEXTS = f"{SHORTER_PROMPTS} If the model's descriptions are long, lower optimizer_tokens."
_BILLING = re.compile(
    r"insufficient_quota|credit.balance|usage_limit_exceeded|API usage limits|spend.limit",
    re.IGNORECASE,
)
# OpenRouter holds credit for each open call, and frees it when the call ends.
_IN_FLIGHT = re.compile(r"openrouter_in_flight_budget|in_flight_budget_exhausted")
_OVER_QUOTA = re.compile(r"request too large for", re.IGNORECASE)  # So no wait lets it through.
_NO_MODEL = re.compile(
    r"model_not_found|not a valid model|invalid model|model not exist|model names|is pinned to"
    r"|model\b.{0,120}\b(does not exist|not found|has been (deprecated|retired|shut down))",
    re.IGNORECASE,
)
# Faults of the request that OpenRouter answers with 404, and llama.cpp with 500.
_MISFILED = re.compile(
    r"No endpoints found that|image input is not supported|prefill is incompatible|requires --jinja"
)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|maximum model length|prompt is too long"
    r"|inputs. tokens \+",
    re.IGNORECASE,
)
_CAP_TOO_HIGH = re.compile(r"max_\w*tokens. must be less than")  # Groq names the context as well.

# In the words of Azure, OpenAI, OpenRouter, Anthropic, DeepSeek, Alibaba, Gemini and Bedrock.
_FILTERED = re.compile(
    r"content.(filter|management.polic|polic)|ResponsibleAIPolicyViolation|invalid_prompt"
    r"|violating our usage polic|requires moderation|moderation_blocked|input was flagged"
    r"|Content Exists Risk|data.?inspection.?failed|inappropriate content|PROHIBITED_CONTENT"
    r"|blocked (by|due to|for) (\w+ )?(safety|guardrail)|safety (system|filter)",
    re.IGNORECASE,
)
_OUTPUT_FILTERED = re.compile(r"\boutput (blocked|data)", re.IGNORECASE)
# A proxy's 503 for a call that it had passed on.
_LOST_UPSTREAM = re.compile(r"upstream|timed?.?out|reset|terminat", re.IGNORECASE)


class RejectedError(ServiceError):
    """The service finds fault with this request. `words` is its whole answer."""

    may_be_billed = False

    def __init__(self, message: str, words: str = "") -> None:
        super().__init__(message)
        self.words = words


class FilteredError(ServiceError):
    """A content filter refused the prompt, or what the model wrote."""

    def __init__(self, message: str, *, of_output: bool) -> None:
        super().__init__(message)
        self.of_output = of_output


def too_long(evidence: str) -> ContextError:
    return ContextError(
        f"The prompt and reply don't fit the model's context ({evidence}). Use a longer "
        "context (llama.cpp: -c; Ollama: OLLAMA_CONTEXT_LENGTH; vLLM: --max-model-len). "
        + SHORTER_TEXTS
    )


def interpret(model: Model, status: int, headers: Mapping[str, str], body: str) -> ServiceError:
    """Return the error, with its remedy, that an answer of the service stands for."""
    said = f"HTTP {status}: {summary(model.redact(body))}"
    if status == 402 and _IN_FLIGHT.search(body):
        return TransientError(said, retry_after=_retry_after(headers), busy=True)
    if status in (413, 429) and _OVER_QUOTA.search(body):
        return RejectedError(
            f"One call is larger than the account's limit on tokens ({said}). Raise that limit, "
            f"or lower max_tokens in a --models file. {SHORTER_PROMPTS}"
        )
    if status == 402 or (status in (400, 403, 429) and _BILLING.search(body)):
        return ModelUnavailableError(
            f"The balance or spending limit is used up ({said}). Raise it, then run again."
        )
    if status in (400, 403, 422, 451) and _FILTERED.search(body):
        return FilteredError(said, of_output=bool(_OUTPUT_FILTERED.search(body)))
    if status == 401 or (status == 403 and "moderation" not in body):
        remedy = (
            f"Check the key in {model.key_env}, and that it may use this model."
            if model.key_env
            else "Name the variable that holds its key with key_env in a --models file."
        )
        return ModelUnavailableError(f"The service refused access ({said}). {remedy}")
    rejected = RejectedError(f"The service rejected the call ({said}).", body)
    if _MISFILED.search(body):
        return rejected
    if status < 400:
        return ModelUnavailableError(f"The URL redirects (HTTP {status}). Give the final address.")
    if status in (404, 405, 410) or (status == 400 and _NO_MODEL.search(body)):
        where = ", and the URL, which usually ends in /v1" if model.url else ""
        return ModelUnavailableError(
            f"The model is unknown or retired ({said}). Check its name{where}."
        )
    if status != 429 and _TOO_LONG.search(body) and not _CAP_TOO_HIGH.search(body):
        return too_long(said)
    error: ServiceError = rejected
    busy = status in (429, 503, 529)
    if (status in (408, 409, 429) or status >= 500) and headers.get("x-should-retry") != "false":
        error = TransientError(said, retry_after=_retry_after(headers), busy=busy)
    if busy:
        error.may_be_billed = status == 503 and bool(_LOST_UPSTREAM.search(body))
    else:
        error.may_be_billed = status == 408 or status >= 500
    return error


def summary(body: str) -> str:
    """Return the message in an error's body as one short, printable line."""
    found: object = body
    with suppress(msgspec.DecodeError):
        found = msgspec.json.decode(body)
    if isinstance(found, list) and found:  # As Gemini sends it.
        found = found[0]
    for field in ("error", "detail", "message"):
        if isinstance(found, dict):
            found = found.get(field) or found
    text = "".join(char if char.isprintable() else " " for char in str(found)[:300])
    return " ".join(text.split()).rstrip(".") or "no message"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 1e-3), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, TypeError):
        moment = parsedate_to_datetime(headers["retry-after"])
        return max(0, (moment - datetime.now(UTC)).total_seconds())
    return None
