"""Other ways to run a local model. Each yields a function from calls to their replies' tokens."""

import json
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple
from urllib.request import urlopen

import torch
from transformers import AutoModelForCausalLM, ContinuousBatchingConfig, GenerationConfig

DEVICE = torch.accelerator.current_accelerator(check_available=True) or "cpu"


class Call(NamedTuple):
    prompt: list[int]
    max_tokens: int
    temperature: float


@contextmanager
def padded(folder, dtype):
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(DEVICE)
    end = model.generation_config.eos_token_id

    def generate(calls):
        width = max(len(call.prompt) for call in calls)
        tokens = [[end] * (width - len(call.prompt)) + call.prompt for call in calls]
        mask = [[0] * (width - len(call.prompt)) + [1] * len(call.prompt) for call in calls]
        caps = torch.tensor([width + call.max_tokens for call in calls], device=DEVICE)
        heat = torch.tensor([[call.temperature] for call in calls], device=DEVICE)

        def add_noise(_, logits):
            return logits - heat * torch.empty_like(logits).exponential_().log()

        output = model.generate(
            torch.tensor(tokens, device=DEVICE),
            attention_mask=torch.tensor(mask, device=DEVICE),
            max_new_tokens=int(caps.max()) - width,
            do_sample=False,
            logits_processor=[add_noise] if heat.any() else [],
            stopping_criteria=[lambda tokens, *_, **__: tokens.shape[1] >= caps],
            pad_token_id=end,
        )
        return [row[: [*row, end].index(end)] for row in output[:, width:].tolist()]

    yield generate


@contextmanager
def continuous(folder, dtype):
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(DEVICE)
    # Small pages, so that prompts of this length can share some.
    batching = ContinuousBatchingConfig(
        page_size=32, num_blocks=1024, max_batch_tokens=256, per_request_processors=True
    )
    sampling = GenerationConfig(
        do_sample=True, temperature=0.7, top_k=0, eos_token_id=model.generation_config.eos_token_id
    )
    with model.continuous_batching_context_manager(
        sampling, continuous_batching_config=batching
    ) as manager:

        def generate(calls):
            names = [
                manager.add_request(
                    call.prompt,
                    max_new_tokens=call.max_tokens,
                    temperature=call.temperature or 1e-4,
                )
                for call in calls
            ]
            results = [manager.get_result(timeout=3600) for _ in calls]
            tokens = {result.request_id: result.generated_tokens for result in results}
            return [tokens[name] for name in names]

        yield generate


@contextmanager
def openvino(folder):
    """Continuous batching with a prefix cache."""
    import numpy as np
    import openvino_genai as genai
    from openvino import Tensor

    scheduler = genai.SchedulerConfig()
    scheduler.enable_prefix_caching, scheduler.cache_size = True, 3
    threads = {"INFERENCE_NUM_THREADS": torch.get_num_threads()}
    pipeline = genai.ContinuousBatchingPipeline(folder, scheduler, "CPU", threads)

    def settings(call):
        config = pipeline.get_config()
        config.max_new_tokens, config.do_sample = call.max_tokens, call.temperature > 0
        config.temperature, config.top_p = call.temperature or 1.0, 1.0
        return config

    def generate(calls):
        prompts = [Tensor(np.array([call.prompt])) for call in calls]
        results = pipeline.generate(prompts, [*map(settings, calls)])
        return [result.m_generation_ids[0] for result in results]

    yield generate


@contextmanager
def llama_server(weights, rounds, slots):
    """Each slot keeps its last prompt, so fewer slots reuse more and batch less."""
    context = slots * max(len(call.prompt) + call.max_tokens for batch in rounds for call in batch)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        flags = f"--port {port} -np {slots} -c {context} -t {torch.get_num_threads()}"
        command = ["llama-server", "-m", weights, *flags.split()]
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        def complete(call):
            body = {
                "prompt": call.prompt,
                "n_predict": call.max_tokens,
                "temperature": call.temperature,
                "samplers": ["temperature"],
                "cache_prompt": True,
                "return_tokens": True,
            }
            with urlopen(f"http://127.0.0.1:{port}/completion", json.dumps(body).encode()) as reply:
                return json.load(reply)["tokens"]

        try:
            _wait_for(server, f"http://127.0.0.1:{port}/health")
            with ThreadPoolExecutor(max(map(len, rounds))) as pool:
                yield lambda calls: list(pool.map(complete, calls))
        finally:
            server.kill()
            server.wait()


def _wait_for(server, url):
    while server.poll() is None:
        try:
            return urlopen(url).close()
        except OSError:
            time.sleep(0.2)
    raise RuntimeError("llama-server stopped while it started.")
