"""What a service objects to, read from the words with which it rejects a request."""

import re
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from vmlbench.backends.failures import summary
from vmlbench.chat import Capability

# How services name each setting that a call can do without.
_OPTIONAL = {
    "effort": r"(\b|_|reasoning)effort\b",
    "cache": r"prompt_cache|cache_control",
    "temperature": r"\btemperature\b",
    "seed": r"(\b|_)seed\b",
    "stop": r"\bstop(_?sequences?)?\b",
    "prefill": r"prefill|continue_final_message|end with a user",
}
_NOT_TAKEN = re.compile(
    r"support|deprecated|unrecogni|unknown|unexpected|unavailable|incompatible|disallowed|forbid"
    r"|(not|n't|no longer) (be )?(allow|permit|availab|accept|recogni|implement|enabl|used|set\b)"
    r"|(invalid|not a valid|extra|extraneous|additional|no such) (\w+ )?(param|field|arg|prop|key)"
    r"|cannot find|may only|must end|only [^ ]+ is allowed|不支持",
    re.IGNORECASE,
)
# A field and the start of its value, in a copy of the request.
_ECHOED = re.compile(
    r"""\\?["'](?:(seed|temperature)\\?["']\s*:\s*[-\d]"""
    r"""|(?!seed|temperature)\w+\\?["']\s*:\s*(\\?["'\[{\d]|[Tt]rue|[Ff]alse|null|None))"""
)
_LACKS: dict[Capability, str] = {
    "images": r"(support|at most|unknown variant|too many).{0,60}(image|vision)"
    r"|(image|vision).{0,60}support|not a multi-?modal|too much media",
    "tools": r"(support|enable|requires?).{0,40}\btool|tools?\b.{0,60}(support|requires)",
}
_FLAGS = re.IGNORECASE | re.ASCII  # Chinese puts no space around a setting's name.
_CAP = re.compile(r"max_?(completion|output|new)?_?tokens", re.IGNORECASE)
_TOO_HIGH = re.compile(r"greater than|less than|at most|too large|exceed|maximum|range|<=")
_LOWEST_LIMIT = 256  # A smaller number in such an error is something else, such as a range's start.


def refused_setting(words: str, sent: Iterable[str]) -> str | None:
    """Return the first of the settings sent that the service says it doesn't take."""
    words = _objection(words)
    named = {
        found.start(): name
        for name in sent
        if name in _OPTIONAL and (found := re.search(_OPTIONAL[name], words, _FLAGS))
    }
    return named[min(named)] if named and _NOT_TAKEN.search(words) else None


def lacks(words: str, capability: Capability) -> bool:
    pattern = _LACKS.get(capability)
    return bool(pattern and re.search(pattern, _objection(words), _FLAGS))


def output_limit(words: str, cap: int) -> int | None:
    """Return the highest cap that the service takes, if it says that `cap` is above it."""
    message = summary(words)
    if not (_CAP.search(message) and _TOO_HIGH.search(message)):
        return None
    numbers = re.findall(r"(?<![\w.-])(\d+)\b( \(exclusive\))?", message)
    limits = (int(digits) - bool(exclusive) for digits, exclusive in numbers)
    return max((limit for limit in limits if _LOWEST_LIMIT <= limit < cap - 1), default=None)


def _objection(body: str) -> str:
    """Return an error's body with its letters unescaped, and no copy of the request's fields."""
    with suppress(msgspec.DecodeError):
        body = msgspec.json.encode(msgspec.json.decode(body)).decode().replace("\\n", " ")
    return _ECHOED.sub(" ", body)
