"""A model that a service runs: what it costs, and which settings it takes."""

import os
import re
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar, TypeVar

from msgspec import structs

from vmlbench.backends import prices, rejections
from vmlbench.backends.base import (
    AdjustedError,
    Backend,
    CapabilityError,
    Profile,
    after_paying_for,
    used_capabilities,
)
from vmlbench.backends.connection import Connection, Sdk
from vmlbench.backends.connection import Json as Json
from vmlbench.backends.failures import RejectedError, too_long
from vmlbench.backends.model import Model, public_url
from vmlbench.backends.option_tokens import OptionTokens
from vmlbench.chat import Capability, Reply, Request
from vmlbench.errors import UsageError

T = TypeVar("T")

# OpenAI's and Anthropic's own models never put their thinking in the text.
_THINKS_APART = re.compile(r"(\w+/)?(gpt-\d|o\d\b|claude-)")


class RemoteBackend(Backend):
    """A setting that the service rejects is left out from then on."""

    sdk: ClassVar[Sdk]

    def __init__(self, model: Model) -> None:
        self.hosted = model.url is None  # By the SDK's maker.
        super().__init__(self._at_home(model) if self.hosted else model)
        self.refused: set[str] = set()  # Settings that the model doesn't take.
        self.bills_cache = self.hosted
        self._output_limit: int | None = None  # The highest cap that the service takes.
        self._option_tokens = OptionTokens.of(model)
        self._tier_prices: dict[str, prices.Price | None] = {}
        self._connection = Connection(self.sdk, self.model, self.base_url, hosted=self.hosted)

    def _at_home(self, model: Model) -> Model:
        """Add the SDK's own variables for the key and the address."""
        prefix = self.sdk.module.upper()
        update: Json = {"key_env": model.key_env or f"{prefix}_API_KEY"}
        if moved := os.environ.get(f"{prefix}_BASE_URL"):
            try:
                there = Model(backend=model.backend, name=model.name, url=moved)
            except ValueError:
                raise UsageError(f"{prefix}_BASE_URL is not a valid http(s) URL.") from None
            update["full_url"] = there.full_url
            update["deployment"] = model.deployment or (
                there.url if there.url != self.sdk.home else None
            )
        return model.model_copy(update=update)

    @cached_property
    def url(self) -> str:
        full_url = self.model.full_url
        return public_url(full_url.get_secret_value()) if full_url else self.sdk.home

    @property
    def root(self) -> str:
        """The server's address, under which its own routes lie."""
        return self.url.removesuffix("/v1")

    @property
    def base_url(self) -> str:
        """The address that the SDK puts before a path."""
        return self.url

    def capabilities(self) -> set[Capability]:
        return {"text", "images", "tools"}

    def profile(self) -> Profile:
        stated = self.model.capabilities
        return Profile(
            frozenset(self.capabilities()) if stated is None else stated | {"text"},
            max_images=self.model.max_images or self._listed_max_images,
            reasons=self.reasons,
            may_open_thought=not _THINKS_APART.match(self.model.name),
            endpoint=self.url,
            bills_cache=self.bills_cache,
        )

    @cached_property
    def _listed_max_images(self) -> int | None:
        """Claude takes 100 images where its context is 200,000 tokens, and else 600."""
        name = self.model.name.rpartition("/")[2]
        if not name.startswith("claude-"):
            return None
        context = prices.look_up(name, provider="anthropic", url=None).context_tokens
        return 100 if context == 200_000 else 600

    def list_price(self) -> prices.Price | None:
        return self._listing.price

    def tier_price(self, tier: str) -> prices.Price | None:
        if tier not in self._tier_prices:
            self._tier_prices[tier] = self._look_up(tier).price
        return self._tier_prices[tier]

    def context_tokens(self) -> int | None:
        return self.model.context_tokens or self._listing.context_tokens

    @cached_property
    def _listing(self) -> prices.Listing:
        options = self.model.options
        return self._look_up(str(options.get("speed") or options.get("service_tier") or ""))

    def _look_up(self, tier: str) -> prices.Listing:
        if self.hosted:
            return prices.look_up(self.model.name, provider=self.sdk.module, url=None, tier=tier)
        if self.url.startswith("https://"):
            return prices.look_up(self.model.name, provider=None, url=self.url, tier=tier)
        return prices.Listing()

    def most_output(self, request: Request) -> int:
        wanted = super().most_output(request)
        return min(wanted, self._output_limit or wanted)

    def most_tokens(self, request: Request) -> tuple[int, int]:
        return self._option_tokens.widen(*super().most_tokens(request))

    def settings(self, request: Request) -> Json:
        """Return the settings that the call would like, but can do without."""
        if request.score:
            return {}
        given = {"effort": self.model.effort, "stop": request.stop, "prefill": request.prefill}
        always = {"temperature": request.temperature, "seed": request.seed}
        return always | {name: value for name, value in given.items() if value}

    @abstractmethod
    async def send(self, request: Request, settings: Json) -> Reply:
        """Make the call with just these settings. The reply's text leaves out the prefill."""

    async def complete(self, request: Request) -> Reply:
        wanted = self.settings(request)
        sent = {name: value for name, value in wanted.items() if name not in self.refused}
        cap, wanted_cap = self.most_output(request), super().most_output(request)
        try:
            reply = await self.send(request, sent)
        except RejectedError as error:
            if limit := rejections.output_limit(error.words, cap):
                self._output_limit = limit
            else:
                self.learn(request, sent, error)
            raise AdjustedError(str(error)) from None
        unasked = {"cache", "max_tokens"} | (set() if self.model.effort else {"effort"})
        left_out = wanted.keys() - sent.keys() - unasked | {*reply.left_out}
        if reply.finish == "length" and not request.score:
            with after_paying_for(reply):
                granted = await self.granted(cap, reply)
                if granted < (needed := self.model.max_tokens or request.max_tokens):
                    raise too_long(f"the server ended a reply at {granted:,} of {needed:,} tokens")
            if granted < wanted_cap and (self.reasons or request.room_to_reason):
                left_out.add("full room to reason")
        text = sent.get("prefill", "") + reply.text
        return structs.replace(reply, text=text, left_out=tuple(sorted(left_out)))

    async def granted(self, cap: int, cut_off: Reply) -> int:
        """Return the cap that a reply really had, which a server may have lowered in silence."""
        return cap

    def learn(self, request: Request, sent: Json, error: RejectedError) -> None:
        """Leave out the setting that the service says it doesn't take, or raise."""
        if setting := rejections.refused_setting(error.words, sent):
            self.refused.add(setting)
            return
        for capability in used_capabilities(request):
            if rejections.lacks(error.words, capability):
                raise CapabilityError(f"It takes no {capability}. {error}", capability)
        raise error

    async def call(self, path: str, body: Json | None, read: Callable[[bytes], T]) -> T:
        return await self._connection.call(path, body, read)

    async def close(self) -> None:
        await self._connection.close()
