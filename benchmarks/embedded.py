"""The `hf:` backend beside other ways to make the same calls. See docs/embedded.md.

python -m benchmarks.embedded [--model NAME] [--steps N] [--parts PART...]
"""

import argparse
import asyncio
import time
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch
from msgspec.structs import replace
from transformers import AutoModelForCausalLM, AutoTokenizer

import vmlbench
from benchmarks import embedded_peers as peers
from vmlbench.backends.embedded import EmbeddedBackend
from vmlbench.backends.embedded.checkpoint import locate
from vmlbench.backends.embedded.prompts import Codec
from vmlbench.backends.model import Model
from vmlbench.chat import Reply, Request, user

PARTS = ["float32", "loop", "padded", "continuous", "icl"]  # "llama" needs llama.cpp on PATH.
SETTINGS = {"prefill": True, "learner_tokens": 32}
OPTIMIZER_TOKENS = 96
SAMPLE = 8  # Where calls share nothing, one in so many is made and the time is scaled up.
MAX_REGRET = 0.01
LLAMA_SETUPS = [(10, "-fa on"), (50, "-fa off")]  # Slots and options: the best of four tried.


def record(name, method, seeds, settings):
    """Run `linear`, and return its training calls by round, and its first test calls."""
    rounds, waiting, tests = [], [], []
    complete = EmbeddedBackend.complete

    async def in_rounds(backend, request):
        if not request.hints.rounds_left:
            tests.append(request)
            return Reply("Output: 0")
        waiting.append(request)
        if len(waiting) == 1:
            backend.round = asyncio.create_task(play_round(backend))
        place = len(waiting) - 1
        return (await backend.round)[place]

    async def play_round(backend):
        await asyncio.sleep(0.5)  # For the other seeds' calls.
        requests = waiting.copy()
        waiting.clear()
        replies = await asyncio.gather(*(complete(backend, request) for request in requests))
        # A peer's samples differ, so hold each reply to the length that it had here.
        pairs = zip(requests, replies, strict=True)
        rounds.append([replace(call, max_tokens=reply.usage.output) for call, reply in pairs])
        return replies

    with patch.object(EmbeddedBackend, "complete", in_rounds), TemporaryDirectory() as results:
        vmlbench.run(
            "vml-vs-icl",
            model=f"hf:{name}",
            task="linear",
            method=method,
            seeds=seeds,
            settings=SETTINGS | settings,
            results=results,
        )
    return rounds, tests


async def ours(name, rounds, **options):
    """Return the seconds and the replies, from a loaded model with an empty cache."""
    backend = EmbeddedBackend(Model(backend="hf", name=name, options=options))
    await backend.complete(Request((user("Hi"),), 4))
    start = time.perf_counter()
    replies = [await asyncio.gather(*map(backend.complete, calls)) for calls in rounds]
    seconds = time.perf_counter() - start
    await backend.close()
    return seconds, [reply for batch in replies for reply in batch]


@torch.inference_mode()
def regret(model, pairs):
    """By how many nats a token float32 prefers its own choice to the one that was made."""
    gaps = []
    for call, reply in pairs:
        if not call.temperature and reply:
            logits = model(torch.tensor([call.prompt + reply])).logits[0, len(call.prompt) - 1 : -1]
            gaps.append(logits.amax(-1) - logits[range(len(reply)), reply])
    return float(torch.cat(gaps).mean())


def compare_training(name, steps, parts):
    requests, _ = record(name, "vml", 5, {"steps": steps, "optimizer_tokens": OPTIMIZER_TOKENS})
    seconds, replies = asyncio.run(ours(name, requests))
    if "float32" in parts:
        unrounded = asyncio.run(ours(name, requests, dtype="float32"))
    dtype = replies[0].version.split()[-1]
    floats = "float32" if dtype == "int8" else dtype  # transformers has no int8 on a CPU.
    folder = locate(name, "main").folder
    codec = Codec(AutoTokenizer.from_pretrained(folder))
    rounds = [
        [peers.Call(codec.encode(r).tokens, r.max_tokens, r.temperature) for r in batch]
        for batch in requests
    ]
    calls = [call for batch in rounds for call in batch]
    exact = AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    print(f"\n{name} in {dtype}: {len(calls)} calls of five seeds, in {len(rounds)} rounds")
    print(f"{'':34}{'seconds':>9}{'× ours':>8}{'tokens out':>12}{'regret':>9}")

    def report(label, taken, written, sample):
        gap = regret(exact, zip(calls[::SAMPLE], sample, strict=True))
        print(f"{label:34}{taken:9.1f}{taken / seconds:8.1f}{written:12,}{gap:9.4f}", flush=True)
        return gap

    def report_ours(label, taken, replies):
        flat = [request for batch in requests for request in batch]
        sample = [
            codec.tokenizer.encode(reply.text[len(request.prefill) :], add_special_tokens=False)
            for request, reply in list(zip(flat, replies, strict=True))[::SAMPLE]
        ]
        return report(label, taken, sum(reply.usage.output for reply in replies), sample)

    gap = report_ours("vmlbench", seconds, replies)
    if "float32" in parts:
        report_ours("vmlbench in float32", *unrounded)

    def measure(label, peer, batches, scale=1):
        with peer as generate:
            generate([peers.Call(calls[0].prompt[:8], 4, 0.0)])
            start = time.perf_counter()
            outputs = [output for batch in batches for output in generate(batch)]
            taken = time.perf_counter() - start
        sample = outputs[::SAMPLE] if scale == 1 else outputs
        report(label, taken * scale, round(sum(map(len, outputs)) * scale), sample)

    if "loop" in parts:
        scale = sum(c.max_tokens for c in calls) / sum(c.max_tokens for c in calls[::SAMPLE])
        alone = [[call] for call in calls[::SAMPLE]]
        measure("generate loop (scaled)", peers.padded(folder, floats), alone, scale)
    if "padded" in parts:
        measure("padded batches", peers.padded(folder, floats), rounds)
    if "continuous" in parts:
        measure("transformers' continuous batching", peers.continuous(folder, floats), rounds)
    if "llama" in parts:
        for slots, options in LLAMA_SETUPS:
            peer = peers.llama_server(folder, dtype, rounds, slots, options)
            measure(f"llama.cpp -np {slots} {options}", peer, rounds)
    if gap > MAX_REGRET:
        raise SystemExit(f"Our regret is above {MAX_REGRET}.")


def compare_icl(name):
    _, tests = record(name, "icl", 1, {})
    shared, replies = asyncio.run(ours(name, [tests]))
    # A different first word leaves the same engine nothing to reuse.
    distinct = [
        replace(test, messages=(user(f"{chr(65 + i)}. ", *test.messages[0].parts),))
        for i, test in enumerate(tests[::SAMPLE])
    ]
    unshared = asyncio.run(ours(name, [distinct]))[0] * len(tests) / len(distinct)
    print(
        f"\nICL, {len(tests)} calls of {replies[0].usage.input:,} tokens: {shared:.1f} s, and "
        f"{unshared:.1f} s (scaled) with no prefix reuse: {unshared / shared:.1f}×"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=1, help="of training")
    parser.add_argument("--parts", nargs="*", choices=[*PARTS, "llama"], default=PARTS)
    arguments = parser.parse_args()
    if arguments.parts != ["icl"]:
        compare_training(arguments.model, arguments.steps, arguments.parts)
    if "icl" in arguments.parts:
        compare_icl(arguments.model)
