import asyncio
import gzip
import traceback

import pytest

from tests.backends.support import ask, backend_for
from tests.server import LlmServer
from vmlbench.backends.http_client import HttpClient
from vmlbench.errors import ServiceError

both = pytest.mark.parametrize("kind", ["openai", "anthropic"])


@pytest.fixture
def proxy(monkeypatch):
    """A stand-in that answers what it is asked to pass on."""
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with LlmServer(lambda body: "From the proxy") as running:
        yield running


@both
@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "http://"), ("ALL_PROXY", "")])
def test_calls_go_by_the_environments_proxy(server, proxy, monkeypatch, kind, variable, scheme):
    monkeypatch.setenv(variable, f"{scheme}me:pw@127.0.0.1:{proxy.port}")
    assert ask(backend_for(kind, "any", server.url)).text == "From the proxy"
    assert proxy.headers[0]["Proxy-Authorization"] == "Basic bWU6cHc="
    monkeypatch.setenv("no_proxy", "example.org,127.0.0.1")
    assert ask(backend_for(kind, "any", server.url)).text != "From the proxy"
    assert "Proxy-Authorization" not in server.headers[0]


@both
def test_a_proxys_refusal_does_not_show_its_password(server, proxy, monkeypatch, kind):
    monkeypatch.setenv("https_proxy", f"http://me:hunter2@127.0.0.1:{proxy.port}")
    with pytest.raises(ServiceError, match=str(proxy.port)) as caught:
        ask(backend_for(kind, "any", server.url.replace("http", "https"), retries=0))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("status", [200, 429])
def test_a_compressed_answer_is_read(status):
    body = gzip.compress(b"Slow down.")
    head = f"HTTP/1.1 {status} X\r\nContent-Encoding: gzip\r\nContent-Length: {len(body)}\r\n\r\n"

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(head.encode() + body)
        writer.close()

    async def fetch():
        async with await asyncio.start_server(answer, "127.0.0.1", 0) as listener:
            url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
            client = HttpClient(url)
            response = await client.send(client.build_request("GET", url, params=None, headers={}))
            await client.aclose()
        return response

    response = asyncio.run(fetch())
    assert (response.status_code, response.text) == (status, "Slow down.")
