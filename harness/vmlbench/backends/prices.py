"""What a call costs."""

from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from vmlbench.chat import Usage

Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(BaseModel, frozen=True, extra="forbid"):
    """US dollars per million tokens. Cached tokens cost the same as input unless stated."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    # A list's prices for a call whose prompt has more than so many tokens.
    above: tuple[tuple[int, "Price"], ...] = Field(default=(), exclude=True)

    def at(self, prompt_tokens: int) -> "Price":
        """Return the price of one call with a prompt of this length."""
        passed = {start: price for start, price in self.above if prompt_tokens > start}
        return passed[max(passed)] if passed else self

    def cost(self, usage: Usage) -> float:
        """Return the cost, with tokens that went unreported at the most that they can cost."""
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        fresh = max(0, usage.input - usage.cache_read - usage.cache_write)
        prompt = fresh * self.input + usage.cache_read * read + usage.cache_write * write
        unknown = self.most(usage.unknown_input, usage.unknown_output)
        return (prompt + usage.output * self.output) / 1e6 + unknown

    def most(self, input_tokens: int, output_tokens: int) -> float:
        """Return the cost if all of the prompt is billed at its dearest rate."""
        dearest = max(self.input, self.cache_write or 0, self.cache_read or 0)
        return (input_tokens * dearest + output_tokens * self.output) / 1e6


FREE = Price(input=0, output=0)
_RATES = ("input", "output", "cache_read", "cache_write")


class Listing(NamedTuple):
    price: Price | None = None
    context_tokens: int | None = None


def look_up(name: str, *, provider: str | None, url: str | None, tier: str = "") -> Listing:
    """Return what is listed for a model at the provider with this id or, failing an id, URL.

    Where the price depends on the time of day, this is the peak price.
    """
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(name, None, provider, url)
    except LookupError:
        return Listing()
    now = datetime.now(UTC)
    context = {"service_tier": tier, "speed": tier}  # OpenAI's and Anthropic's names for it.
    by_hour = [model.get_prices(now.replace(hour=hour), context) for hour in range(24)]
    peak = max(by_hour, key=lambda prices: _rate(prices.output_mtok, 0) or 0)
    listed = {field: getattr(peak, f"{field}_mtok") for field in _RATES}
    if listed["input"] is None or listed["output"] is None:
        return Listing(None, model.context_window)

    def rates(prompt_tokens: int) -> dict[str, Any]:
        return {field: _rate(rate, prompt_tokens) for field, rate in listed.items()}

    starts = {step.start for rate in listed.values() for step in getattr(rate, "tiers", ())}
    above = tuple((start, Price(**rates(start + 1))) for start in sorted(starts))
    return Listing(Price(**rates(0), above=above), model.context_window)


def _rate(rate: Any, prompt_tokens: int) -> float | None:
    passed = [step.price for step in getattr(rate, "tiers", ()) if prompt_tokens > step.start]
    return None if rate is None else float(passed[-1] if passed else getattr(rate, "base", rate))
