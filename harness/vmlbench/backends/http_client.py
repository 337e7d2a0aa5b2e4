"""The HTTP client that the providers' SDKs are given."""

from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

CONNECT_SECONDS = 30
IDLE_SECONDS = 4  # uvicorn closes an idle connection after 5.


class HttpClient(httpx2.AsyncClient):
    """Hands an SDK's requests for the service at `url` straight to aiohttp.

    The layers that httpx puts between them, for cookies, redirects and streams, take more CPU than
    aiohttp does. A redirect could also take the key elsewhere.
    """

    def __init__(self, url: str) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport())
        self._service = urlsplit(url)
        self._route = _route_to(self._service)

    def build_request(self, method: str, url: Any, **parts: Any) -> httpx2.Request:
        body = httpx2.ByteStream(parts.get("content") or b"")
        query, headers = parts["params"], parts["headers"]
        return httpx2.Request(method, url, params=query, headers=headers, stream=body)

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        async with self._session.request(
            request.method,
            str(request.url),
            headers=[(name.decode(), value.decode()) for name, value in request.headers.raw],
            data=request.read() or None,
            allow_redirects=False,
            **self._route,
        ) as answer:
            content = await answer.read()
        # Only a failure's headers are read. aiohttp has decompressed the body.
        headers = [
            (name, value)
            for name, value in (answer.raw_headers if answer.status >= 300 else ())
            if name.lower() != b"content-encoding"
        ]
        return httpx2.Response(answer.status, headers=headers, content=content, request=request)

    async def aclose(self) -> None:
        await self._session.close()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        # The gateway bounds connections and time. Loading certificates takes 0.1 s.
        trust = self._service.scheme == "http" or httpx2.create_ssl_context()
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS, ssl=trust),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        )


def _route_to(service: SplitResult) -> dict[str, Any]:
    """Find the environment's proxy once, where aiohttp would on a thread for each request."""
    proxies = getproxies()
    address = proxies.get(service.scheme) or proxies.get("all")
    if not address or proxy_bypass(service.netloc) or proxy_bypass(service.hostname or ""):
        return {}
    # A password that stayed in the URL would show in errors.
    proxy = httpx2.Proxy(address if "://" in address else f"http://{address}")
    headers = {"Authorization": aiohttp.encode_basic_auth(*proxy.auth)} if proxy.auth else None
    return {"proxy": str(proxy.url), "proxy_headers": headers}
