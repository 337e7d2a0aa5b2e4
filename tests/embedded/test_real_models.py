"""Real models, which are downloaded once."""

import io
import os
import subprocess
import sys

import pytest

from tests.embedded.tiny import Reference, ask, drain, torch, transformers
from vmlbench.backends.embedded import loading
from vmlbench.backends.embedded.checkpoint import locate
from vmlbench.backends.embedded.options import Options
from vmlbench.backends.embedded.plain import PlainEngine
from vmlbench.backends.embedded.vision import VisionCodec
from vmlbench.chat import Image, Message, Request, user
from vmlbench.errors import ServiceError

TEXT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
RULE = "Answer in one short sentence, as a geography teacher would. What is the capital of "
QUESTIONS = [Request((user(f"{RULE}{land}?"),), 12) for land in ("France", "Peru", "中国")]


def downloaded(name):
    checkpoint = locate(name, "main")
    checkpoint.download()
    return checkpoint


@pytest.fixture(scope="module")
def backend(open_backend):
    return open_backend(TEXT_MODEL)


@pytest.fixture(scope="module")
def reference():
    return Reference(downloaded(TEXT_MODEL).folder)


def test_float32_batches_equal_single_calls(open_backend, reference):
    requests = [*QUESTIONS, Request(QUESTIONS[0].messages, 12, prefill="Well, class,")]
    replies = ask(open_backend(TEXT_MODEL, dtype="float32"), *requests)
    assert [reply.text for reply in replies] == [*map(reference.generate, requests)]
    assert (replies[0].finish, "Paris" in replies[0].text) == ("stop", True)


def test_the_fast_dtype_picks_tokens_that_float32_all_but_prefers(backend, reference):
    replies = ask(backend, *QUESTIONS[:2])
    for request, reply in zip(QUESTIONS, replies, strict=False):
        tokens = reference.tokens(request.messages, reply.text)
        logprobs = reference.logprobs(tokens)
        positions = range(reply.usage.input, len(tokens))
        assert max(logprobs[i - 1].max() - logprobs[i - 1, tokens[i]] for i in positions) < 0.3
    assert replies[1].usage.input - replies[1].usage.cache_read < 12


def test_scores_agree_with_a_plain_forward_pass(backend, reference):
    requests = [
        Request((*QUESTIONS[0].messages, Message("assistant", (answer,))), 0, score=True)
        for answer in ("The capital of France is Paris.", "The capital of France is Lima.")
    ]
    scores = [reply.logprob for reply in ask(backend, *requests)]
    assert scores == pytest.approx([*map(reference.score, requests)], abs=0.4)


def test_a_stop_may_span_tokens_and_split_characters(backend):
    request = Request(
        (user("Repeat this: 北京是中国的首都"),), 20, prefill="北京是中国的首都 北京是"
    )
    [whole] = ask(backend, request)
    stop = whole.text[len(request.prefill) + 1 :][:2]
    [cut] = ask(backend, Request(request.messages, 20, prefill=request.prefill, stop=(stop,)))
    assert not stop.isascii()
    assert (cut.text, cut.finish) == (whole.text[: len(request.prefill) + 1], "stop")


def test_a_cached_model_is_profiled_offline_with_no_heavy_import():
    revision = downloaded(TEXT_MODEL).revision
    script = f"""
import sys
from vmlbench.backends.embedded import EmbeddedBackend
from vmlbench.backends.model import Model
from vmlbench.errors import UsageError
def refuse_network(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(refuse_network)
print(EmbeddedBackend(Model(backend="hf", name="{TEXT_MODEL}")).profile().revision)
print("torch" in sys.modules or "transformers" in sys.modules)
"""
    assert python(script).stdout.split() == [revision, "False"]
    assert len(revision) == 40


def test_a_misspelt_model_gets_the_nearest_name():
    script = """
from vmlbench.backends.embedded.checkpoint import locate
locate("HuggingFaceTB/SmolLM2-135-Instruct", "main")
"""
    last_line = python(script, HF_HUB_OFFLINE="1").stderr.splitlines()[-1]
    assert "UsageError" in last_line
    assert f"Did you mean '{TEXT_MODEL}'?" in last_line


def python(script, **variables):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def square(colour):
    import PIL.Image

    file = io.BytesIO()
    PIL.Image.new("RGB", (28, 28), colour).save(file, "PNG")
    return Image(file.getvalue())


def colour_question(colour, lead=""):
    return Request(
        (user(lead, square(colour), "What colour is this?"),), 4, prefill="The colour is"
    )


@pytest.fixture(scope="module")
def vision():
    return loading.load(downloaded(VISION_MODEL), Options())


def test_a_vision_model_says_so(open_backend):
    profile = open_backend(VISION_MODEL).profile()
    assert "images" in profile.capabilities
    assert profile.max_images == 122


def test_images_are_told_apart_and_each_is_encoded_once(vision):
    passes = []
    vision.model.model.vision_model.register_forward_hook(lambda *_: passes.append(1))
    requests = [
        colour_question("red"),
        colour_question("blue"),
        colour_question("red", "No <image>: "),
    ]
    replies = drain(vision, requests)
    for colour, reply in zip(["red", "blue", "red"], replies, strict=True):
        assert colour in reply.text.lower()
    assert len(passes) == 2


def test_tiles_agree_with_the_models_own_processor_and_forward_pass():
    folder = downloaded(VISION_MODEL).folder
    vision = loading.load(downloaded(VISION_MODEL), Options(dtype="float32"))
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
    plain = PlainEngine(model, VisionCodec(transformers.AutoProcessor.from_pretrained(folder)), "")
    question = user("First:", square("red"), "Second:", square("blue"), "Name the second colour.")
    request = Request((question, Message("assistant", ("Green.",))), 0, score=True)
    assert vision.codec.encode(request).tokens == plain.codec.encode(request).tokens
    [packed], [expected] = drain(vision, [request]), drain(plain, [request])
    assert packed.logprob == pytest.approx(expected.logprob, abs=0.01)


def test_a_hundred_images_fit_in_a_prompt(vision):
    parts = [part for _ in range(100) for part in ("Input:", square("red"), "Output: 1\n")]
    assert len(vision.codec.encode(Request((user(*parts),), 1)).tokens) < 7700


def test_a_broken_image_fails_only_its_call(vision):
    with pytest.raises(ServiceError, match="can't read"):
        drain(vision, [Request((user(Image(b"not a png")),), 1)])
