"""What every model behind an SDK has in common."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar, TypeVar

import msgspec
from msgspec import structs

from vmlbench.backends import prices
from vmlbench.backends.base import (
    AdjustedError,
    AnswerLostError,
    Backend,
    CapabilityError,
    Profile,
    UnreachableError,
    used_capabilities,
)
from vmlbench.backends.direct import CONNECT_SECONDS, IDLE_SECONDS, DirectClient, is_direct
from vmlbench.backends.failures import RejectedError, interpret, summary
from vmlbench.backends.model import Model, public_url
from vmlbench.chat import Capability, Reply, Request
from vmlbench.errors import ModelUnavailableError, ServiceError, UsageError

T = TypeVar("T")
Json = dict[str, Any]

REASONING_ROOM = 16_384  # Tokens added to the cap of a model that reasons before it answers.

# How services name, in an error, each setting that a call can do without.
_OPTIONAL = {
    "effort": re.compile(r"(\b|_)effort\b"),
    "cache": re.compile(r"prompt_cache|cache_control"),
    "temperature": re.compile(r"\btemperature\b"),
    "seed": re.compile(r"\bseed\b"),
    "stop": re.compile(r"""['"`]stop(_sequences)?\b|\bstop(_sequences)?\b.{0,30}support"""),
    "prefill": re.compile(r"prefill|continue_final_message|end with a user", re.IGNORECASE),
}
_NOT_TAKEN = re.compile(
    r"support|not (allowed|permitted|available)|deprecated|unrecogni|unknown|unexpected"
    r"|incompatible|may only|must end",
    re.IGNORECASE,
)
_ECHOED = re.compile(r"""\\?["']\w+\\?["']\s*:""")  # A field's name in a copy of the request.
_LACKS: dict[Capability, re.Pattern[str]] = {
    "images": re.compile(
        r"(support|at most|unknown variant).{0,60}(image|vision)|(image|vision).{0,60}support"
        r"|not a multi-?modal",
        re.IGNORECASE,
    ),
    "tools": re.compile(
        r"(support|enable|requires?).{0,40}\btool|tools?\b.{0,60}(support|requires)", re.IGNORECASE
    ),
}


class RemoteBackend(Backend):
    """A model behind the OpenAI or the Anthropic SDK.

    Bodies go through the SDK's `post` as bytes: its typed methods take more CPU than the rest of
    a call, and don't validate a reply. A setting that the service rejects is left out from then on.
    """

    sdk_name: ClassVar[str]
    home: ClassVar[str]  # The provider's own address.
    speaks_plain_http: ClassVar[bool] = False  # Its SDK adds nothing that a server needs.

    def __init__(self, model: Model) -> None:
        self.hosted = model.url is None  # By the SDK's maker.
        super().__init__(self._at_home(model) if self.hosted else model)
        self.refused: set[str] = set()  # Settings that the model doesn't take.
        self.reasons = False
        self.bills_cache = self.hosted

    def _at_home(self, model: Model) -> Model:
        """Add the SDK's own variables for the key and the address."""
        prefix = self.sdk_name.upper()
        update: Json = {"key_env": model.key_env or f"{prefix}_API_KEY"}
        if moved := os.environ.get(f"{prefix}_BASE_URL"):
            try:
                there = Model(backend=model.backend, name=model.name, url=moved)
            except ValueError:
                raise UsageError(f"{prefix}_BASE_URL is not a valid http(s) URL.") from None
            update["full_url"] = there.full_url
            update["deployment"] = model.deployment or (
                there.url if there.url != self.home else None
            )
        return model.model_copy(update=update)

    @cached_property
    def url(self) -> str:
        full_url = self.model.full_url
        return public_url(full_url.get_secret_value()) if full_url else self.home

    def capabilities(self) -> set[Capability]:
        return {"text", "images", "tools"}

    def profile(self) -> Profile:
        stated = self.model.capabilities
        return Profile(
            frozenset(self.capabilities()) if stated is None else stated | {"text"},
            max_images=self.model.max_images,
            reasons=self.reasons,
            endpoint=self.url,
            bills_cache=self.bills_cache,
        )

    def list_price(self) -> prices.Price | None:
        return self._listing.price

    def context_tokens(self) -> int | None:
        return self.model.context_tokens or self._listing.context_tokens

    @cached_property
    def _listing(self) -> prices.Listing:
        if self.hosted:
            return prices.look_up(self.model.name, provider=self.sdk_name, url=None)
        if self.url.startswith("https://"):
            return prices.look_up(self.model.name, provider=None, url=self.url)
        return prices.Listing()

    def most_output(self, request: Request) -> int:
        if request.score:
            return 1
        return self.model.max_tokens or request.max_tokens + REASONING_ROOM * self.reasons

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
        try:
            reply = await self.send(request, sent)
        except RejectedError as error:
            self.learn(request, sent, error)
            raise AdjustedError(str(error)) from None
        text, finish = reply.text, reply.finish
        if reply.reasoning or reply.usage.reasoning or text.lstrip().startswith("<think>"):
            self.reasons = True
        if request.stop:  # Some services take no stop sequences, and some keep them in the text.
            text, *rest = re.split("|".join(map(re.escape, request.stop)), text, maxsplit=1)
            finish = "stop" if rest and finish == "length" else finish
        unasked = {"cache", "max_tokens"} | (set() if self.model.effort else {"effort"})
        return structs.replace(
            reply,
            text=sent.get("prefill", "") + text,
            finish=finish,
            left_out=tuple(sorted(wanted.keys() - sent.keys() - unasked | {*reply.left_out})),
        )

    def learn(self, request: Request, sent: Json, error: RejectedError) -> None:
        """Leave out the first setting that the service says it doesn't take, or raise."""
        words = _ECHOED.sub("", error.words)
        named = {
            found.start(): name
            for name in sent.keys() & _OPTIONAL.keys()
            if (found := _OPTIONAL[name].search(words))
        }
        if named and _NOT_TAKEN.search(words):
            self.refused.add(named[min(named)])
            return
        for capability in used_capabilities(request):
            if capability in _LACKS and _LACKS[capability].search(words):
                raise CapabilityError(f"It takes no {capability}. {error}", capability)
        raise error

    @property
    def root(self) -> str:
        """The server's address, under which its own routes lie."""
        return self.url.removesuffix("/v1")

    @abstractmethod
    def key_header(self, key: str) -> tuple[str, str]:
        """Return the name and value of the header that carries a key."""

    @abstractmethod
    def connect(self, sdk: Any, **common: Any) -> Any:
        """Return the SDK's client."""

    @cached_property
    def _sdk(self) -> Any:
        return import_module(self.sdk_name)

    @cached_property
    def _credentials(self) -> dict[str, str]:
        """The headers that say who calls."""
        model = self.model
        if model.key_env and not model.key:
            raise ModelUnavailableError(f"{model.key_env} is not set. Put the API key in it.")
        if not (model.key.isascii() and model.key.isprintable()):
            raise ModelUnavailableError(f"{model.key_env} holds characters that no key has.")
        headers = {} if self.hosted else dict([self.key_header(model.key or "none")])
        if model.basic_auth:
            headers["Authorization"] = f"Basic {model.basic_auth}"
        return headers

    @cached_property
    def _client(self) -> Any:
        if self.speaks_plain_http and not self.hosted and is_direct(self.url):
            return DirectClient(self.model, self._credentials)
        import httpx2

        model, headers = self.model, dict[str, Any](self._credentials)
        if not self.hosted:  # What the environment holds for the provider is not for this server.
            ambient = os.environ.get(f"{self.sdk_name.upper()}_CUSTOM_HEADERS", "")
            names = [line.partition(":")[0].strip() for line in ambient.split("\n") if ":" in line]
            names += ["OpenAI-Organization", "OpenAI-Project"]
            own = {name.lower() for name in headers}
            headers |= {name: self._sdk.omit for name in names if name.lower() not in own}
        # The gateway bounds connections and time. A redirect could take the key elsewhere.
        limits = httpx2.Limits(max_connections=0, keepalive_expiry=IDLE_SECONDS)
        return self.connect(
            self._sdk,
            api_key=model.key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            default_headers=headers,
            default_query=model.query,
            http_client=self._sdk.DefaultAioHttpClient(limits=limits, follow_redirects=False),
        )

    async def call(self, path: str, body: Json | None, read: Callable[[bytes], T]) -> T:
        """Post `body`, or get `path` if there is none, and return what `read` makes of it."""
        from aiohttp import ClientError  # The SDKs let it through if an answer is not HTTP.

        content = None if body is None else msgspec.json.encode(_merge(body, self.model.options))
        try:
            raw = await self._fetch(path, content)
        except ClientError as error:
            raise _broken(error, self.model) from None
        try:
            return read(raw)
        except ValueError:
            pass
        try:  # A reply cut inside a character holds half of it, which is no fault of the service.
            loose = json.loads(raw.decode(errors="replace"))
            return read(json.dumps(loose, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError):
            raise self._malformed(raw) from None

    async def _fetch(self, path: str, content: bytes | None) -> bytes:
        client = self._client
        if self.speaks_plain_http and path[0] == "/":  # Joining them is a tenth of the SDK's work.
            path = self.url + path
        if isinstance(client, DirectClient):
            return await client.fetch(path, content)
        try:
            if content is None:
                return bytes(await client.get(path, cast_to=bytes))
            return bytes(await client.post(path, cast_to=bytes, content=content))
        except self._sdk.APIStatusError as error:
            answer = error.response
            raise interpret(self.model, answer.status_code, answer.headers, answer.text) from None
        except self._sdk.APIConnectionError as error:
            raise _broken(error, self.model) from None

    def _malformed(self, raw: bytes) -> ServiceError:
        """Explain a 200 that holds no reply. Some services put an error's status in it."""
        text = raw.decode(errors="replace")
        status = re.search(r'"error"\s*:\s*\{.*?"code"\s*:\s*([45]\d\d)\b', text[:2000], re.DOTALL)
        error = interpret(self.model, int(status[1]) if status else 502, {}, text)
        return (
            error if status else AnswerLostError(str(error).replace("HTTP 502", "Not a reply", 1))
        )

    async def close(self) -> None:
        if "_client" in self.__dict__:
            await self.__dict__.pop("_client").close()


def _merge(body: Json, extra: Json) -> Json:
    for name, value in extra.items():
        nested = isinstance(value, dict) and isinstance(body.get(name), dict)
        body[name] = body[name] | value if nested else value
    return body


def _broken(error: BaseException, model: Model) -> ServiceError:
    from aiohttp import ClientConnectorError, ClientError, ConnectionTimeoutError

    while error.__cause__ and not isinstance(error, ClientError):
        error = error.__cause__
    if isinstance(error, ClientConnectorError | ConnectionTimeoutError):
        return UnreachableError(f"Can't connect: {summary(model.redact(str(error)))}.")
    return AnswerLostError(f"The connection broke: {summary(model.redact(str(error)))}.")
