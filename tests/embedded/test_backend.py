"""The backend as the runner uses it, on a tiny model in a folder."""

import asyncio
import shutil
import sys
from unittest.mock import patch

import pytest
from msgspec.structs import replace

from tests.embedded.tiny import DEVICES, Reference, ask, save_model
from vmlbench.backends.embedded import EmbeddedBackend, loading
from vmlbench.backends.model import Model
from vmlbench.chat import Request, user
from vmlbench.errors import ModelUnavailableError, ServiceError, UsageError

HELLO = Request((user("Hello"),), 8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("llama"))


@pytest.mark.parametrize("device", DEVICES)
def test_a_reply_names_its_revision_and_dtype(open_backend, folder, device):
    backend = open_backend(folder, device=device, dtype="float32")
    profile, [reply] = backend.profile(), ask(backend, HELLO)
    assert (profile.in_process, profile.context_tokens) == (True, 1024)
    assert profile.capabilities == {"text", "prompt_logprobs"}
    assert reply.text == Reference(folder).generate(HELLO)
    assert (reply.version, reply.cost) == (f"{profile.revision} float32", 0.0)


def test_a_folders_revision_follows_its_weights(open_backend, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert open_backend(copy).profile().revision == open_backend(folder).profile().revision
    save_model(copy, seed=1)
    assert open_backend(copy).profile().revision != open_backend(folder).profile().revision


def test_the_models_own_cap_replaces_the_calls(folder):
    backend = EmbeddedBackend(Model(backend="hf", name=str(folder), max_tokens=3, effort="high"))
    [reply] = ask(backend, HELLO)
    asyncio.run(backend.close())
    assert (reply.usage.output, reply.left_out) == (3, ("effort",))


def test_a_greedy_call_is_computed_once_whatever_its_seed(open_backend, folder):
    backend = open_backend(folder, dtype="float32")
    [first], [again] = ask(backend, HELLO), ask(backend, replace(HELLO, seed=7))
    assert again.text == first.text
    assert (first.usage.cache_read, again.usage.cache_read) == (0, first.usage.input)
    [shorter] = ask(backend, replace(HELLO, max_tokens=2))
    assert shorter.usage.output == 2
    sampled = [ask(backend, replace(HELLO, temperature=2, seed=seed))[0].text for seed in (1, 2)]
    assert sampled[0] != sampled[1]


def test_equal_greedy_calls_that_are_open_at_once_are_computed_once(open_backend, folder):
    async def scenario(backend):
        with patch.object(backend, "_generate", wraps=backend._generate) as generate:
            first, *others = [asyncio.create_task(backend.complete(HELLO)) for _ in range(4)]
            await asyncio.sleep(0)
            first.cancel()  # The next one takes its place.
            replies = await asyncio.gather(*others)
        assert (generate.call_count, len({reply.text for reply in replies})) == (2, 1)

    asyncio.run(scenario(open_backend(folder, dtype="float32")))


def test_cancelling_and_closing_end_calls(open_backend, folder):
    async def scenario(backend):
        long = [Request((user("Hi"),), 900, temperature=0.1, seed=seed) for seed in range(40)]
        tasks = [asyncio.create_task(backend.complete(request)) for request in long]
        sampled = replace(HELLO, temperature=0.1)  # A greedy one would be answered from memory.
        before = await backend.complete(sampled)
        for task in tasks[::2]:
            task.cancel()
        assert (await backend.complete(sampled)).text == before.text
        await backend.close()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        assert {asyncio.CancelledError, ServiceError} <= {type(item) for item in outcomes}

    asyncio.run(scenario(open_backend(folder, dtype="float32")))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtpye": "float32"}, "Did you mean 'dtype'"),
        ({"dtype": "int4"}, "dtype='int4'.*bfloat16"),
        ({"device": "gpu"}, "device='gpu'.*cuda"),
        ({"cache_gb": 0}, "cache_gb=0"),
    ],
)
def test_bad_options_are_named(open_backend, folder, options, message):
    with pytest.raises(UsageError, match=message):
        open_backend(folder, **options).profile()


def test_a_folder_with_no_model_is_refused(open_backend, tmp_path):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(UsageError, match="not a model's folder"):
            open_backend(path).profile()


def test_a_missing_extra_is_named(open_backend, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UsageError, match=r"torch is not installed.*\[local\]"):
        open_backend(folder).profile()


@pytest.mark.parametrize(
    ("emptied", "message"), [("model.safetensors", "failed"), ("chat_template.jinja", "template")]
)
def test_a_model_that_cannot_load_fails_every_call(
    open_backend, folder, tmp_path, emptied, message
):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / emptied).write_bytes(b"")
    backend = open_backend(copy)
    for _ in range(2):
        with pytest.raises(ModelUnavailableError, match=message):
            ask(backend, HELLO)


def test_missing_weights_are_not_made_up(open_backend, folder, tmp_path):
    shallow = save_model(tmp_path, num_hidden_layers=1)
    shutil.copy(folder / "config.json", shallow)
    with pytest.raises(ModelUnavailableError, match=r"weights lack model\.layers\.1"):
        ask(open_backend(shallow), HELLO)


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_the_last_model_stays_loaded_until_another_is(tmp_path, monkeypatch, architecture):
    reads, read = [], loading._read_weights
    monkeypatch.setattr(loading, "_read_weights", lambda *given: reads.append(1) or read(*given))
    first, second = (save_model(tmp_path / str(n), architecture, seed=20 + n) for n in range(2))
    counts, texts = [], []
    for path in (first, first, second, first):
        backend = EmbeddedBackend(Model(backend="hf", name=str(path)))
        texts.append(ask(backend, HELLO)[0].text)
        asyncio.run(backend.close())
        counts.append(len(reads))
    assert counts == [1, 1, 2, 3]
    assert texts[0] == texts[1] == texts[3] != texts[2]
