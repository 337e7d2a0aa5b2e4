"""Plain HTTP to the user's own server, with no SDK between.

Such a server can answer thousands of calls a second, and an SDK takes more CPU for a call than all
else together. What needs TLS or a proxy goes through the SDK.
"""

from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from vmlbench.backends.failures import interpret
from vmlbench.backends.model import Model

if TYPE_CHECKING:
    from aiohttp import ClientSession

CONNECT_SECONDS = 30
IDLE_SECONDS = 4  # uvicorn closes an idle connection after 5.


def is_direct(url: str) -> bool:
    parts = urlsplit(url)
    proxied = getproxies().keys() & {"http", "all"} and not proxy_bypass(parts.netloc)
    return parts.scheme == "http" and not proxied


class DirectClient:
    def __init__(self, model: Model, headers: dict[str, str]) -> None:
        self._model, self._query = model, model.query
        self._headers = {"Accept": "application/json", "Content-Type": "application/json"} | headers

    @cached_property
    def _session(self) -> "ClientSession":
        from aiohttp import ClientSession, ClientTimeout, TCPConnector

        return ClientSession(
            connector=TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
            timeout=ClientTimeout(sock_connect=CONNECT_SECONDS),
            headers=self._headers,
        )

    async def fetch(self, url: str, content: bytes | None) -> bytes:
        method = "GET" if content is None else "POST"
        async with self._session.request(
            method, url, data=content, params=self._query, allow_redirects=False
        ) as answer:
            raw = await answer.read()
        if answer.status // 100 != 2:
            raise interpret(
                self._model, answer.status, answer.headers, raw.decode(errors="replace")
            )
        return raw

    async def close(self) -> None:
        await self._session.close()
