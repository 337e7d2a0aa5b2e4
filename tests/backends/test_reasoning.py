import pytest
from msgspec.structs import replace

import vmlbench
from tests.backends.support import HELLO, ask, ask_all, backend_for, error_body
from tests.reasoners import FAMILIES, Reasoner, play_unseeded
from tests.server import Fault, LlmServer
from vmlbench.backends.base import REASONING_ROOM, Backend, Profile
from vmlbench.backends.model import Model
from vmlbench.chat import Reply, Usage
from vmlbench.parsing.thinking import without_thinking

SHORT = {"task": "linear", "method": "vml", "seeds": 1, "quiet": True}
SHORT["settings"] = {"epochs": 1, "train_size": 20, "test_size": 5}


@pytest.fixture(params=FAMILIES.values(), ids=list(FAMILIES))
def family(request):
    return request.param


def backend_of(family, server):
    model, _, url = family.spec.format(url=server.url).partition("@")
    return backend_for(*model.split(":"), url or None, effort=family.effort)


def caps(server):
    return [body["max_tokens"] for body in server.requests]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with LlmServer(play_unseeded) as server:
        results = tmp_path_factory.mktemp("plain")
        (run,) = vmlbench.run("llms", model=f"openai:p@{server.url}", results=results, **SHORT).runs
    assert run.result.metrics["unanswered"] == 0
    return run.result


def test_each_family_scores_as_a_plain_model_and_costs_its_bill(
    family, plain, hosted, run, tmp_path
):
    hosted.respond = reasoner = family.create()
    settings = f'spec = "{family.spec.format(url=hosted.url)}"\nprice = {{input = 1, output = 4}}'
    if family.effort:
        settings += f'\neffort = "{family.effort}"'
    (tmp_path / "models.toml").write_text(f"[it]\n{settings}", encoding="utf-8")
    (stored,) = run("llms", model="it", models_file=tmp_path / "models.toml", **SHORT).runs
    assert stored.result.metrics == plain.metrics
    roles = stored.result.spending.values()
    assert [spent.calls for spent in roles] == [spent.calls for spent in plain.spending.values()]
    bill = (reasoner.input_tokens + 4 * reasoner.output_tokens) / 1e6
    assert sum(spent.cost for spent in roles) == pytest.approx(bill)
    assert not any("effort" in spent.left_out for spent in roles)


def test_the_cap_holds_on_the_answer(family, hosted):
    hosted.respond = family.create(player=lambda body: "one two " * 100)
    for reply in ask_all(backend_of(family, hosted), [HELLO] * 3):
        assert without_thinking(reply.text).split() == ["one", "two"] * 25
        assert reply.finish == "length"


def test_apes_instruction_is_cut_to_its_cap_and_holds_no_thought(server, run):
    def player(body):
        cap = body["max_tokens"] % REASONING_ROOM
        return "one two " * 400 if cap in (50, 500) else play_unseeded(body)

    server.respond = FAMILIES["think, opened by the template"].create(player=player)
    settings = {"train_size": 10, "test_size": 2}
    runs = run("ape", task="linear", method="ape", seeds=1, settings=settings).runs
    assert {each.result.metrics["description_words"] for each in runs} == {50, 500}


def test_a_stop_sequence_ends_the_answer_and_not_the_thought(family, hosted):
    hosted.respond = family.create(player=lambda body: "y = 3x\n\nI hope that helps.")
    request = replace(HELLO, max_tokens=4000, stop=("\n\n",))
    for reply in ask_all(backend_of(family, hosted), [request] * 3):
        assert (without_thinking(reply.text), reply.finish) == ("y = 3x", "stop")


def test_a_thought_that_never_closes_is_no_answer(server):
    thoughts = iter(["Hm.", "Hm. " * 20_000])
    server.respond = lambda body: Reasoner("", "</think>", next(thoughts), lambda body: "4")(body)
    first, second = ask_all(backend_for("openai", "any", server.url), [HELLO] * 2, concurrency=1)
    assert (first.text, second.text, second.finish) == ("Hm.</think>4", "", "length")


def test_a_model_that_loops_gets_room_twice_at_most(server):
    server.respond = looping = Reasoner(thought="", player=lambda body: "and " * 20_000)
    replies = ask_all(backend_for("openai", "any", server.url), [HELLO] * 20)
    assert {(reply.text, reply.finish) for reply in replies} == {("and " * 50, "length")}
    assert sorted(caps(server)) == [50] * 20 + [50 + REASONING_ROOM] * 2
    assert sum(reply.usage.output for reply in replies) == looping.output_tokens


def test_after_a_whole_reply_with_no_thought_the_server_cuts_and_stops(server):
    texts = iter(["Fine.", "and " * 20_000])
    server.respond = lambda body: next(texts)
    ask_all(
        backend_for("openai", "any", server.url), [replace(HELLO, stop=("X",))] * 2, concurrency=1
    )
    assert caps(server) == [50, 50]
    assert [body.get("stop") for body in server.requests] == [None, ["X"]]


def test_a_started_reply_says_nothing_of_how_others_begin(server):
    thinker = Reasoner("", "</think>", player=lambda body: "4")
    server.respond = lambda body: "4" if body.get("continue_final_message") else thinker(body)
    requests = [replace(HELLO, prefill="So "), HELLO]
    _, reply = ask_all(backend_for("vllm", "any", server.url), requests, concurrency=1)
    assert reply.text.endswith("</think>4")


def test_a_cut_off_reply_stands_if_the_server_gives_no_room(server):
    refusal = Fault(413, error_body("Request too large for model `a` on tokens per minute (TPM)"))
    server.respond = lambda body: refusal if body["max_tokens"] > 50 else "and " * 99
    replies = ask_all(backend_for("openai", "any", server.url), [HELLO] * 3)
    assert ({reply.finish for reply in replies}, len(server.requests)) == ({"length"}, 4)


def test_a_stated_max_tokens_is_the_only_cap(server):
    server.respond = Reasoner("<think>", "</think>", player=lambda body: "one two " * 100)
    reply = ask(backend_for("openai", "any", server.url, max_tokens=3000))
    assert (caps(server), reply.finish, reply.text.count("two")) == ([3000], "stop", 100)


def test_a_continuation_that_a_parser_files_as_thinking_is_the_reply(server):
    server.respond = lambda body: {"text": "", "reasoning": "4"}
    assert ask(backend_for("vllm", "any", server.url), replace(HELLO, prefill="So ")).text == "So 4"


def test_a_model_that_is_asked_to_reason_gets_no_prefill(server):
    reply = ask(backend_for("vllm", "any", server.url, effort="low"), replace(HELLO, prefill="So"))
    assert (reply.text, reply.left_out) == ("Fine.", ("prefill",))


@pytest.mark.parametrize("stop", [(), ("\n\n",)])
@pytest.mark.parametrize("max_tokens", [50, 4000])
def test_a_backend_in_this_process_needs_only_most_output(stop, max_tokens):
    class Local(Backend):
        def profile(self):
            return Profile(in_process=True)

        async def complete(self, request):
            body = {"messages": [], "max_tokens": self.most_output(request), "stop": request.stop}
            said = Reasoner("<think>", "</think>", player=lambda body: "4")(body)
            return Reply(said["text"], said["finish"], Usage(1, said["usage"][1]))

    request = replace(HELLO, max_tokens=max_tokens, stop=stop)
    assert ask(Local(Model(backend="local", name="any")), request).text.endswith("</think>4")
