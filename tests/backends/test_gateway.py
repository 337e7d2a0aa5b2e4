import asyncio
import logging
import socket
import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from msgspec.structs import replace

from tests.backends.support import HELLO, ask, ask_all, backend_for, error_body
from tests.server import FAULTS, Fault, LlmServer, flaky, text_of
from vmlbench.backends.budget import Budget, BudgetError, Caller
from vmlbench.backends.failures import interpret
from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Hints, Reply, Request, user
from vmlbench.errors import ModelUnavailableError, ServiceError
from vmlbench.store.ledger import Ledger

both = pytest.mark.parametrize("kind", ["openai", "anthropic"])


def numbered(count):
    return [Request((user(str(number)),), 9) for number in range(count)]


def echo(body):
    return text_of(body["messages"][0])


@both
def test_every_passing_fault_is_retried(server, monkeypatch, kind):
    monkeypatch.setattr("vmlbench.backends.retries.LONGEST_WAIT", 0.01)
    server.faults = list(FAULTS)
    backend = backend_for(kind, "any", server.url, retries=len(FAULTS), timeout=0.3)
    backend._connection._client  # noqa: B018 (Importing the SDK would use up the first timeout.)
    assert ask(backend).text == "Fine."
    assert len(server.requests) > len(FAULTS)


@both
def test_one_failure_in_five_changes_no_reply(server, kind):
    server.respond, server.faults = echo, flaky(kinds=sorted(FAULTS.keys() - {"stall", "trickle"}))
    replies = ask_all(backend_for(kind, "any", server.url), numbered(200))
    assert [reply.text for reply in replies] == [str(number) for number in range(200)]
    assert server.answered == 200


@pytest.mark.parametrize("retries", [0, 2])
@pytest.mark.parametrize("fault", ["500", "429"])
def test_attempts_are_bounded_and_the_sdk_adds_none(server, retries, fault):
    server.faults = lambda body: fault
    with pytest.raises(ServiceError, match="Gave up"):
        ask(backend_for("openai", "any", server.url, retries=retries))
    assert len(server.requests) == retries + 1


def test_the_deadline_ends_a_trickling_reply(server):
    server.faults = lambda body: "trickle"
    with pytest.raises(ServiceError, match="No reply within"):
        ask(backend_for("openai", "any", server.url, deadline=0.2))


def test_a_service_that_stays_broken_stops_its_model(server):
    server.faults = lambda body: "500"
    errors = ask_all(backend_for("openai", "any", server.url, retries=4), numbered(5))
    assert isinstance(errors[-1], ServiceError)
    assert sum(isinstance(error, ModelUnavailableError) for error in errors) == 3


@both
@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (Fault(401, error_body("Incorrect API key")), "Check the key in"),
        (Fault(404, error_body("model: claude-3-5-sonnet")), "unknown or retired"),
        (Fault(400, error_body("The model `x` does not exist.")), "unknown or retired"),
        (Fault(402, error_body("Insufficient Balance")), "balance"),
        (Fault(429, error_body("Pay.", type="insufficient_quota")), "balance"),
        (Fault(429, error_body("Pay.", code="credit_balance_exhausted")), "balance"),
        (Fault(429, error_body("Pay.", code="organization_usage_limit_exceeded")), "balance"),
        (Fault(429, error_body("Pay.", code="project_spend_limit_exceeded")), "balance"),
        (Fault(429, error_body("Pay.", error_code="enforced_spend_limit_reached")), "balance"),
        (Fault(400, error_body("You have reached your specified API usage limits.")), "balance"),
        (Fault(429, error_body("Daily limit."), {"retry-after": "86400"}), "wait 86400 s"),
    ],
)
def test_a_hopeless_error_stops_the_model_with_the_remedy(hosted, kind, fault, remedy):
    hosted.faults = lambda body: fault
    errors = ask_all(backend_for(kind, "any"), numbered(20), concurrency=1)
    assert all(isinstance(error, ModelUnavailableError) for error in errors)
    assert remedy in str(errors[-1])
    assert len(hosted.requests) == 1


def test_no_server_is_told_soon():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        with pytest.raises(ModelUnavailableError, match="that the server is running"):
            ask(backend_for("openai", "any", url, retries=1000))


@pytest.mark.parametrize(
    "fault", [Fault(400, error_body("Bad.")), Fault(500, headers={"x-should-retry": "false"})]
)
def test_a_rejected_call_fails_alone_and_is_not_retried(server, fault):
    server.faults = [fault]
    first, second = ask_all(backend_for("openai", "any", server.url), numbered(2), concurrency=1)
    assert (isinstance(first, ServiceError), second.text, len(server.requests)) == (
        True,
        "Fine.",
        2,
    )


def test_retry_after_is_read_in_each_form(server):
    def wait(headers):
        return interpret(backend_for("openai", "any").model, 429, headers, "").retry_after

    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert wait({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert wait({"retry-after": "9"}) == 9
    assert 3000 < wait({"retry-after": soon}) <= 3600
    assert {wait({"retry-after": value}) for value in ("soon", "-1", "nan", "inf")} == {None}


def test_a_full_server_is_sent_about_what_it_takes():
    with LlmServer(echo, latency=0.02, slots=8, overflow="429") as server:
        replies = ask_all(backend_for("openai", "any", server.url), numbered(200))
    assert [reply.text for reply in replies] == [str(number) for number in range(200)]
    assert len(server.requests) < 500


def test_models_on_one_endpoint_share_a_limit_and_urgent_calls_go_first(server):
    server.latency = 0.005

    async def main():
        gateways = [Gateway(backend_for("openai", name, server.url), 1) for name in "ab"]
        await asyncio.gather(*(gateway.complete(HELLO) for gateway in gateways))
        requests = [replace(each, hints=Hints(n)) for n, each in enumerate(numbered(6))]
        await asyncio.gather(*(gateways[n % 2].complete(each) for n, each in enumerate(requests)))
        await asyncio.gather(*(gateway.close() for gateway in gateways))

    asyncio.run(main())
    assert ([echo(body) for body in server.requests[2:]], server.peak) == (list("054321"), 1)


@pytest.fixture
def ledger(tmp_path):
    ledger = Ledger(tmp_path)
    ledger.watch([Caller().run])
    return ledger


def test_the_budget_counts_calls_in_flight_and_lost_answers(server, ledger):
    server.respond = lambda body: {"text": "4", "usage": (1, 9)}
    server.faults, server.latency = ["cut", "429"], 0.01
    backend = backend_for("openai", "any", server.url, price={"input": 0, "output": 1e6})
    results = ask_all(backend, numbered(50), budget=Budget(ledger, max_cost=100))
    assert {type(result) for result in results} == {Reply, BudgetError}
    assert server.answered == 10  # Eleven calls fit, and one was lost.


def test_max_calls_needs_no_price(server, ledger):
    budget = Budget(ledger, max_calls=7)
    ask_all(backend_for("openai", "any", server.url), numbered(50), budget=budget)
    assert len(server.requests) == 7


@both
def test_a_server_gets_nothing_that_is_meant_for_the_provider(server, monkeypatch, kind):
    for name in ["API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"]:
        monkeypatch.setenv(f"{kind.upper()}_{name}", "hunter2")
    ambient = "Authorization: Bearer hunter2\nx-api-key: hunter2\nX-Proxy-Key: hunter2"
    monkeypatch.setenv(f"{kind.upper()}_CUSTOM_HEADERS", ambient)
    monkeypatch.setenv("MINE", "sk-mine\n")
    ask(backend_for(kind, "any", server.url))
    ask(backend_for(kind, "any", server.url, key_env="MINE"))
    assert "hunter2" not in str(server.headers)
    assert "sk-mine" in str(server.headers[1])


@both
def test_a_redirect_is_not_followed(hosted, kind):
    with LlmServer() as other:
        hosted.faults = [Fault(307, headers={"location": f"{other.url}/messages"})]
        with pytest.raises(ModelUnavailableError, match="redirects"):
            ask(backend_for(kind, "any"))
    assert other.requests == []


@both
def test_a_missing_key_is_named_and_nothing_is_sent(hosted, monkeypatch, kind):
    monkeypatch.delenv(f"{kind.upper()}_API_KEY")
    with pytest.raises(ModelUnavailableError, match=f"{kind.upper()}_API_KEY is not set"):
        ask(backend_for(kind, "any"))
    assert hosted.requests == []


@both
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_an_echoed_secret_reaches_no_error_or_log(server, monkeypatch, caplog, kind, status):
    monkeypatch.setenv("MINE", "sk-hunter2")
    caplog.set_level(logging.DEBUG)
    url = server.url.replace("://", "://me:pass%2Fhunter2@")
    echoed = "\x1b[2J" + "x" * 280 + " sk-hunter2 pass/hunter2"
    server.faults = lambda body: Fault(status, error_body(echoed))
    with pytest.raises(ServiceError) as caught:
        ask(backend_for(kind, "any", url, key_env="MINE", retries=0))
    assert server.headers[0]["Authorization"] == "Basic bWU6cGFzcy9odW50ZXIy"
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text
    assert "hunt" not in shown
    assert "\x1b" not in str(caught.value)
