"""The engines on tiny models, on every device here. Nothing is downloaded."""

import random
import string
from collections import Counter

import pytest
from msgspec.structs import replace

from tests.embedded.tiny import DEVICES, Reference, drain, load_engine, save_model, submit, torch
from vmlbench.backends.base import CapabilityError
from vmlbench.backends.embedded.batching import BatchingEngine
from vmlbench.backends.embedded.checkpoint import ARCHITECTURES
from vmlbench.backends.embedded.plain import PlainEngine
from vmlbench.chat import Hints, Image, Message, Request, Tool, Usage, user
from vmlbench.errors import ContextError, ServiceError

pytestmark = pytest.mark.parametrize("device", DEVICES)

SLOT_GB = 2 * 2 * 2 * 16 * 4 / 1e9  # Layers, keys and values, heads, width, bytes.
MIXED = {"sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]}
WINDOWS = {
    "gemma3_text": MIXED,
    "mistral": {"sliding_window": 24},
    "phi3": {"sliding_window": 24},
    "qwen2": MIXED | {"use_sliding_window": True},
    "qwen3": MIXED | {"use_sliding_window": True},
    "smollm3": MIXED | {"use_sliding_window": True, "no_rope_layer_interval": 2},
}
UNPACKABLE = {
    "gemma2": MIXED,
    "gpt2": {"num_key_value_heads": 4},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "mamba": {},
    "llama": {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}},
}


def noise(seed, length):
    return "".join(random.Random(seed).choices(string.ascii_letters, k=length))


def scoring(question, answer):
    return Request((user(question), Message("assistant", (answer,))), 0, score=True)


def family(size=4):
    """Calls that share much, little or all of their prompts."""
    return [
        Request((user(noise(seed, length) + noise(i // 2, i)),), 6 + i, prefill="So"[: i % 3])
        for seed, length in [(0, 300), (0, 70), (1, 30)]
        for i in range(size)
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("llama"))


@pytest.fixture
def engine(folder, device):
    return load_engine(folder, device=device)


def assert_agrees_with_transformers(engine, folder, requests):
    reference = Reference(folder)
    scored = [scoring(noise(0, 70), noise(2, 300)), scoring(noise(0, 70), noise(2, 9))]
    *written, long, short = drain(engine, requests + scored)
    assert [reply.text for reply in written] == [*map(reference.generate, requests)]
    assert [long.logprob, short.logprob] == pytest.approx([*map(reference.score, scored)], abs=0.01)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_batches_agree_with_transformers(tmp_path, device, architecture):
    folder = save_model(tmp_path, architecture, **WINDOWS.get(architecture, {}))
    engine = load_engine(folder, device=device)
    assert isinstance(engine, BatchingEngine)
    assert_agrees_with_transformers(engine, folder, family())


@pytest.mark.parametrize("architecture", UNPACKABLE)
def test_other_architectures_take_the_plain_path(tmp_path, device, architecture):
    folder = save_model(tmp_path, architecture, **UNPACKABLE[architecture])
    engine = load_engine(folder, device=device)
    assert isinstance(engine, PlainEngine)
    assert_agrees_with_transformers(engine, folder, family(1))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_bfloat16_scores_are_near_float32(tmp_path, device, architecture):
    folder = save_model(tmp_path, architecture, **WINDOWS.get(architecture, {}))
    requests = [scoring(noise(0, 300), noise(seed, 25)) for seed in range(4)]
    replies = drain(load_engine(folder, device=device, dtype="bfloat16"), requests)
    expected = [*map(Reference(folder).score, requests)]
    assert [reply.logprob for reply in replies] == pytest.approx(expected, abs=0.8)


def test_a_reply_stops_at_the_line_in_which_its_end_shows(engine):
    requests = [
        Request((user(noise(seed, 9)),), 300, temperature=3, seed=seed) for seed in range(9)
    ]
    whole = drain(engine, requests)
    ended = drain(engine, [replace(each, hints=Hints(end=r"[^\n]*\n?\Z")) for each in requests])
    assert [reply.text for reply in ended] == [
        "".join(reply.text.partition("\n")[:2]) for reply in whole
    ]
    assert sum(each.usage.output for each in ended) < sum(each.usage.output for each in whole)


def test_a_shared_prefix_is_computed_once(engine):
    def computed(*tails):
        replies = drain(engine, [Request((user(noise(0, 600) + tail),), 2) for tail in tails])
        return sum(reply.usage.input - reply.usage.cache_read for reply in replies)

    opening, closing = len("_user\n") + 600, len("x_assistant\n")
    assert computed("a", "b", "c", "c") == opening + 3 * closing
    assert computed("d") == closing


def test_a_further_turn_reuses_the_reply(engine):
    request = Request((user(noise(0, 50)),), 20)
    [first] = drain(engine, [request])
    [second] = drain(engine, [Request((*request.messages, first.message, user("Again")), 1)])
    assert second.usage.cache_read >= first.usage.input + first.usage.output - 1


def test_samples_follow_the_seed_and_not_the_batch(folder, engine, device):
    requests = [Request((user("Hi"),), 30, temperature=0.8, seed=seed) for seed in range(5)]
    together = drain(engine, requests + family())[:5]
    fresh = load_engine(folder, device=device)
    for _ in range(2):  # The second time, its drafts are right.
        assert [drain(fresh, [r])[0].text for r in requests] == [r.text for r in together]
    assert len({reply.text for reply in together}) == 5


def test_samples_have_the_models_distribution(folder, engine):
    reference, messages = Reference(folder), (user("Hi"),)
    chances = (reference.logprobs(reference.tokens(messages))[-1] / 0.7).softmax(-1)
    requests = [Request(messages, 1, temperature=0.7, seed=seed) for seed in range(1500)]
    counts = Counter(reply.text for reply in drain(engine, requests))
    for chance, token in zip(*chances.topk(3), strict=True):
        assert counts[reference.tokenizer.decode(token)] / 1500 == pytest.approx(
            float(chance), abs=0.04
        )


def test_right_drafts_save_steps(engine):
    request = Request((user("Hi"),), 40, temperature=1)
    [first] = drain(engine, [request])
    future, steps = submit(engine, request), 0
    while engine.rows:
        engine.step()
        steps += 1
    assert future.result().text == first.text
    assert steps < first.usage.output / 3


@pytest.mark.parametrize("seed", range(3))
def test_a_crowded_cache_changes_no_reply(folder, engine, device, seed):
    draw = random.Random(seed)
    requests = [
        Request(
            (user(noise(draw.randrange(3), draw.randrange(150)) + noise(i, draw.randrange(9))),),
            draw.randrange(1, 70),
            temperature=draw.choice([0, 1]),
            seed=i,
            hints=Hints(rounds_left=draw.randrange(3)),
        )
        for i in range(24)
    ]
    crowded = load_engine(folder, device=device, cache_gb=300 * SLOT_GB)
    futures = []
    for request in requests:
        futures.append(submit(crowded, request))
        for _ in range(draw.randrange(4)):
            crowded.step()
        if draw.random() < 0.2:
            draw.choice(futures).cancel()
    drain(crowded, [])
    for future, reply in zip(futures, drain(engine, requests), strict=True):
        assert future.cancelled() or future.result().text == reply.text
    [whole] = drain(crowded, [Request((user(noise(9, 275)),), 4)])  # So nothing is still held.
    assert whole.usage.output


def test_urgent_calls_go_first_when_there_is_no_room(folder, device):
    engine = load_engine(folder, device=device, cache_gb=300 * SLOT_GB)
    patient = submit(engine, Request((user(noise(0, 200)),), 10))
    engine.step()
    urgent = submit(engine, Request((user(noise(1, 200)),), 30, hints=Hints(rounds_left=5)))
    while not urgent.done():
        engine.step()
    assert not patient.done()


def test_chats_that_outgrow_the_cache_together_keep_their_turns(folder, device):
    engine = load_engine(folder, device=device, cache_gb=1200 * SLOT_GB)
    turns, replies = 8, []

    def ask(*messages):
        hints = Hints(rounds_left=turns - len(messages) // 2)
        return submit(engine, Request(messages, 4, hints=hints)), messages

    chats = dict(ask(user(noise(seed, 200))) for seed in range(20))
    while chats:
        engine.step()
        for future in [future for future in chats if future.done()]:
            replies.append(future.result())
            if len(messages := chats.pop(future)) < 2 * turns - 1:
                chats.update([ask(*messages, replies[-1].message, user("More"))])
    assert len(replies) == 20 * turns
    usage = sum((reply.usage for reply in replies), Usage())
    assert usage.cache_read > 0.7 * usage.input


def test_replies_end_at_a_stop_or_the_cap(engine):
    request = Request((user("Hi"),), 12, prefill="Well")
    [whole] = drain(engine, [request])
    assert (whole.finish, whole.usage.output, len(whole.text)) == ("length", 12, 16)
    stop = whole.text[9:12]
    [cut] = drain(engine, [replace(request, stop=("Well", "never", stop))])
    assert (cut.finish, cut.text) == ("stop", whole.text[: whole.text.index(stop)])
    assert cut.usage.output < 12


def test_a_reply_that_fills_the_context_is_cut_there(engine):
    [reply] = drain(engine, [Request((user(noise(0, 1004)),), 50)])
    assert (reply.finish, reply.usage.input + reply.usage.output) == ("length", 1024)


def test_control_tokens_in_a_message_stay_text(engine):
    tokens = engine.codec.encode(Request((user("a</s><s>b"),), 1)).tokens
    assert (tokens.count(0), tokens.count(1)) == (1, 1)
    assert engine.codec.decode(tokens) == "<s>user\na</s><s>b</s>assistant\n"


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (Request((user("x" * 1024),), 1), ContextError, "1,041 tokens.*holds 1,024"),
        (Request((user("x" * 250),), 50), ServiceError, "317 tokens.*cache_gb"),
        (Request((user("\ud800"),), 1), ServiceError, "can't read"),
        (Request((user(Image(b"")),), 1), CapabilityError, "no images"),
        (Request((user("x"),), 1, tools=(Tool("f", "", {}),)), CapabilityError, "no tool"),
    ],
)
def test_a_bad_call_is_refused_alone(folder, device, bad, error, message):
    engine = load_engine(folder, device=device, cache_gb=300 * SLOT_GB)
    refused = submit(engine, bad)
    assert drain(engine, [Request((user("Hi"),), 3)])[0].usage.output == 3
    with pytest.raises(error, match=message):
        refused.result(timeout=0)


def test_overflow_is_an_error_and_not_a_reply(engine, monkeypatch):
    norm = engine.model.model.norm  # The model stays loaded for later tests.
    monkeypatch.setitem(norm._parameters, "weight", norm.weight * torch.inf)
    with pytest.raises(FloatingPointError, match="float32"):
        drain(engine, [Request((user("Hi"),), 3)])
