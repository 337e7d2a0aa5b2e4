"""Calls to one service through its provider's SDK."""

import json
import os
import re
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

import msgspec

from vmlbench.backends.base import AnswerLostError, UnreachableError
from vmlbench.backends.failures import interpret, summary
from vmlbench.backends.model import Model
from vmlbench.errors import ModelUnavailableError, ServiceError

T = TypeVar("T")
Json = dict[str, Any]

# The gateway retries and times calls. For each option that is left out, an SDK copies a default.
_OPTIONS: Json = {"max_retries": 0, "timeout": None, "headers": {}, "params": {}}


class Sdk(NamedTuple):
    module: str
    client: str  # The name of its asynchronous client.
    home: str  # The provider's own address.
    key_header: str
    key_prefix: str = ""


class Connection:
    """Bodies go through the SDK's `post` as bytes: its typed methods take more CPU than the rest
    of a call, and don't validate a reply.

    A service is `hosted` if it is the provider's own. No other gets the provider's variables.
    """

    def __init__(self, sdk: Sdk, model: Model, url: str, *, hosted: bool) -> None:
        self.sdk, self.model, self.url, self.hosted = sdk, model, url, hosted

    async def call(self, path: str, body: Json | None, read: Callable[[bytes], T]) -> T:
        """Post `body`, or get `path` if there is none, and return what `read` makes of it."""
        from aiohttp import ClientError  # OpenAI's SDK lets it through.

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

    async def close(self) -> None:
        if "_client" in self.__dict__:
            await self.__dict__.pop("_client").close()

    @cached_property
    def _module(self) -> Any:
        return import_module(self.sdk.module)

    @cached_property
    def _credentials(self) -> dict[str, str]:
        """The headers that say who calls."""
        model = self.model
        if model.key_env and not model.key:
            raise ModelUnavailableError(f"{model.key_env} is not set. Put the API key in it.")
        if not (model.key.isascii() and model.key.isprintable()):
            raise ModelUnavailableError(f"{model.key_env} holds characters that no key has.")
        key = model.key or "none"
        headers = {} if self.hosted else {self.sdk.key_header: self.sdk.key_prefix + key}
        if model.basic_auth:
            headers["Authorization"] = f"Basic {model.basic_auth}"
        return headers

    @cached_property
    def _client(self) -> Any:
        from vmlbench.backends.http_client import HttpClient

        model, headers = self.model, dict[str, Any](self._credentials)
        if not self.hosted:  # What the environment holds for the provider is not for this server.
            ambient = os.environ.get(f"{self.sdk.module.upper()}_CUSTOM_HEADERS", "")
            names = [line.partition(":")[0].strip() for line in ambient.split("\n") if ":" in line]
            names += ["OpenAI-Organization", "OpenAI-Project"]
            own = {name.lower() for name in headers}
            headers |= {name: self._module.omit for name in names if name.lower() not in own}
        client = getattr(self._module, self.sdk.client)(
            base_url=self.url,
            api_key=model.key or "none",
            default_headers=headers,
            default_query=model.query,
            http_client=HttpClient(self.url),
        )
        # The SDK's headers about this machine are a seventh of a request's work.
        unsent = dict.fromkeys(client.platform_headers(), self._module.omit)
        return client.with_options(default_headers=unsent)

    async def _fetch(self, path: str, content: bytes | None) -> bytes:
        from httpx2 import Response

        client = self._client
        if path[0] == "/":  # Joining them is a tenth of the SDK's work.
            path = self.url + path
        try:
            if content is None:
                return bytes((await client.get(path, cast_to=Response, options=_OPTIONS)).content)
            answer = await client.post(path, cast_to=Response, content=content, options=_OPTIONS)
            return bytes(answer.content)
        except self._module.APIStatusError as error:
            answer = error.response
            raise interpret(self.model, answer.status_code, answer.headers, answer.text) from None
        except self._module.APIConnectionError as error:
            raise _broken(error, self.model) from None

    def _malformed(self, raw: bytes) -> ServiceError:
        """Explain a 200 that holds no reply. Some services put an error's status in it."""
        text = raw.decode(errors="replace")
        status = re.search(r'"error"\s*:\s*\{.*?"code"\s*:\s*([45]\d\d)\b', text[:2000], re.DOTALL)
        error = interpret(self.model, int(status[1]) if status else 502, {}, text)
        return (
            error if status else AnswerLostError(str(error).replace("HTTP 502", "Not a reply", 1))
        )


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
