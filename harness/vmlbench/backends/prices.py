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
        dearest = max(self.input, self.cache_write or 0)
        return (input_tokens * dearest + output_tokens * self.output) / 1e6


FREE = Price(input=0, output=0)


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
    peak = max(by_hour, key=lambda prices: _base(prices.output_mtok) or 0)
    rates = {field: _base(getattr(peak, f"{field}_mtok")) for field in Price.model_fields}
    priced = rates["input"] is not None and rates["output"] is not None
    return Listing(Price.model_validate(rates) if priced else None, model.context_window)


def _base(rate: Any) -> float | None:
    return None if rate is None else float(getattr(rate, "base", rate))
