"""The `hf:` backend beside other ways to make the same calls. See docs/performance.md.

python -m benchmarks.embedded [--model NAME] [--seeds N] [--parts PART...]
                              [--gguf FILE] [--openvino FOLDER]

Loading is not timed. transformers runs in float32, and its loop makes one call in eight, with the
time scaled up. The command fails if our regret is above the tolerance.
"""

import argparse
import asyncio
import gc
import resource
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from unittest.mock import patch

import torch
from msgspec.structs import replace
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

import vmlbench
from benchmarks import embedded_peers as peers
from benchmarks.harness import peak_megabytes
from vmlbench.backends.embedded import EmbeddedBackend, int8, loading
from vmlbench.backends.embedded.checkpoint import locate
from vmlbench.backends.embedded.prompts import Codec
from vmlbench.backends.model import Model
from vmlbench.chat import Reply, Request, user

PARTS = ["float32", "bfloat16", "loop", "padded", "continuous"]
SAMPLE = 8  # One call in so many is checked for regret, and made where calls share nothing.
MAX_REGRET = 0.01
GREETING = Request((user("Hi"),), 4)  # Loads the model, which is not timed.


@dataclass
class Timing:
    label: str
    seconds: float
    written: int  # Tokens.
    sample: list[list[int]]  # Of the replies.


def record(name, seeds, settings):
    """Run VML on `linear`. Return its training calls and replies by round, and their time."""
    rounds, waiting, times = [], [], []
    complete = EmbeddedBackend.complete

    async def in_rounds(backend, request):
        if not request.hints.rounds_left:
            return Reply("Output: 0")
        waiting.append(request)
        if len(waiting) == 1:
            backend.round = asyncio.create_task(play_round(backend))
        place = len(waiting) - 1
        return (await backend.round)[place]

    async def play_round(backend):
        await complete(backend, GREETING)
        await asyncio.sleep(0.5)  # For the other seeds' calls.
        requests, start = waiting.copy(), time.perf_counter()
        waiting.clear()
        replies = await asyncio.gather(*(complete(backend, request) for request in requests))
        times.append(time.perf_counter() - start)
        # A peer's samples differ, so hold each reply to the length that it had here.
        pairs = zip(requests, replies, strict=True)
        rounds.append([(replace(call, max_tokens=got.usage.output), got) for call, got in pairs])
        return replies

    with patch.object(EmbeddedBackend, "complete", in_rounds), TemporaryDirectory() as results:
        options = {"task": "linear", "method": "vml", "seeds": seeds, "settings": settings}
        vmlbench.run("vml-vs-icl", model=f"hf:{name}", results=results, **options)
    return rounds, sum(times)


async def ours(name, rounds, **options):
    """Return the seconds and the replies, from a loaded model with an empty cache."""
    backend = EmbeddedBackend(Model(backend="hf", name=name, options=options))
    await backend.complete(GREETING)
    start = time.perf_counter()
    replies = [await asyncio.gather(*map(backend.complete, calls)) for calls in rounds]
    seconds = time.perf_counter() - start
    await backend.close()
    return seconds, [reply for batch in replies for reply in batch]


def kernels_peak():
    """The most products a second that the int8 kernels make, on one large layer."""
    layers, states = torch.nn.Sequential(torch.nn.Linear(2048, 11008)), torch.randn(256, 2048)
    with TemporaryDirectory() as cache:
        int8.quantize([layers], Path(cache))
        return states.numel() * 11008 / min(repeat(lambda: layers(states), number=1, repeat=20))


def share_of_peak(name, replies, seconds):
    """The linear layers' products, for the tokens that had to be computed, against that peak."""
    config = AutoConfig.from_pretrained(locate(name, "main").folder).get_text_config()
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config)
    read = sum(reply.usage.input - reply.usage.cache_read for reply in replies)
    written = sum(r.usage.output for r in replies if r.usage.cache_read < r.usage.input)
    head = model.get_output_embeddings().weight.numel()
    body = model.get_decoder().num_parameters(exclude_embeddings=True)
    return (read * body + written * (body + head)) / seconds / kernels_peak()


def unload():
    loading._loaded.clear()
    gc.collect()


@torch.inference_mode()
def regret(model, calls, replies):
    """By how many nats a token float32 prefers its own choice to the one that was made."""
    gaps = []
    for call, reply in zip(calls, replies, strict=True):
        if not call.temperature and reply:
            logits = model(torch.tensor([call.prompt + reply])).logits[0, len(call.prompt) - 1 : -1]
            gaps.append(logits.amax(-1) - logits[range(len(reply)), reply])
    return float(torch.cat(gaps).mean())


def time_peer(label, peer, rounds, scale=1):
    with peer as generate:
        generate([peers.Call(rounds[0][0].prompt[:8], 4, 0.0)])
        start = time.perf_counter()
        outputs = [output for batch in rounds for output in generate(batch)]
        taken = time.perf_counter() - start
    sample = outputs[::SAMPLE] if scale == 1 else outputs
    return Timing(label, taken * scale, round(sum(map(len, outputs)) * scale), sample)


def compare(given):
    name, folder = given.model, locate(given.model, "main").folder
    settings = {"steps": 1} | dict.fromkeys(["learner_tokens", "optimizer_tokens"], given.cap)
    recorded, seconds = record(name, given.seeds, settings)
    gigabytes = peak_megabytes(resource.getrusage(resource.RUSAGE_SELF)) / 1000
    requests = [[request for request, _ in batch] for batch in recorded]
    replies = [reply for batch in recorded for _, reply in batch]
    dtype = replies[0].version.split()[-1]
    codec = Codec(AutoTokenizer.from_pretrained(folder))
    rounds = [
        [peers.Call(codec.encode(r).tokens, r.max_tokens, r.temperature) for r in batch]
        for batch in requests
    ]
    calls = [call for batch in rounds for call in batch]

    def timing(label, taken, replies):
        sample = [codec.tokenizer.encode(r.text, add_special_tokens=False) for r in replies]
        return Timing(label, taken, sum(r.usage.output for r in replies), sample[::SAMPLE])

    def timings():
        yield timing(f"vmlbench in {dtype}", seconds, replies)
        for other in {"float32", "bfloat16"}.intersection(given.parts):
            yield timing(f"vmlbench in {other}", *asyncio.run(ours(name, requests, dtype=other)))
        unload()
        floats = "float32" if dtype == "int8" else dtype  # transformers has no int8 on a CPU.
        if "loop" in given.parts:
            scale = sum(c.max_tokens for c in calls) / sum(c.max_tokens for c in calls[::SAMPLE])
            alone = [[call] for call in calls[::SAMPLE]]
            yield time_peer("generate loop (scaled)", peers.padded(folder, floats), alone, scale)
        if "padded" in given.parts:
            yield time_peer("padded batches", peers.padded(folder, floats), rounds)
        if "continuous" in given.parts:
            yield time_peer("transformers, continuous", peers.continuous(folder, floats), rounds)
        if given.openvino:
            yield time_peer("OpenVINO GenAI", peers.openvino(given.openvino), rounds)
        for slots in given.slots if given.gguf else ():
            peer = peers.llama_server(given.gguf, rounds, slots)
            yield time_peer(f"llama.cpp, {slots} slots", peer, rounds)

    print(f"\n{name}: {len(calls)} calls in {len(rounds)} rounds, at most {gigabytes:.1f} GB")
    if dtype == "int8":
        print(f"{share_of_peak(name, replies, seconds):.0%} of the kernels' peak")
    results = []
    for each in timings():
        results.append(each)
        ratio = each.seconds / seconds
        print(
            f"{each.label:28}{each.seconds:8.1f} s{ratio:6.2f}×{each.written:8,} tokens out",
            flush=True,
        )
    exact = AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    gaps = {each.label: regret(exact, calls[::SAMPLE], each.sample) for each in results}
    print("Regret:", "; ".join(f"{label} {gap:.4f}" for label, gap in gaps.items()))
    if gaps[results[0].label] > MAX_REGRET:
        raise SystemExit(f"Our regret is above {MAX_REGRET}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cap", type=int, default=4096, help="of a reply, in tokens")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=["float32"])
    parser.add_argument("--gguf", help="the model for llama-server, which must be on PATH")
    parser.add_argument("--slots", nargs="+", type=int, default=[10, 50], help="of llama-server")
    parser.add_argument("--openvino", help="the model for openvino-genai")
    compare(parser.parse_args())
