"""vLLM with no GPU, whose wheel has no CPU kernels.

transformers computes the logits. Request checks, chat templates, scheduling, stops, parsers and
errors are all vLLM's own.
"""


def platform():
    return "vllm_on_cpu.platforms.TransformersPlatform"
