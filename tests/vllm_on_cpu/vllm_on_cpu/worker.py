import torch
from transformers import AutoModelForCausalLM
from vllm.v1.outputs import LogprobsTensors, ModelRunnerOutput
from vllm.v1.worker.worker_base import CompilationTimes, WorkerBase


class Generation:
    """One request, with a key-value cache of its own."""

    def __init__(self, request):
        self.unread = torch.tensor(request.prefill_token_ids)
        self.sampling = request.sampling_params
        self.random = torch.Generator().manual_seed(self.sampling.seed or 0)
        self.cache = None

    def step(self, model):
        """Return the next token, and at the first step the prompt's scores if they are wanted."""
        scoring = self.cache is None and self.sampling.prompt_logprobs is not None
        output = model(
            self.unread[None], past_key_values=self.cache, logits_to_keep=0 if scoring else 1
        )
        logits, self.cache = output.logits[0], output.past_key_values
        scores = _scores(logits[:-1], self.unread[1:, None]) if scoring else None
        self.unread = self._draw(logits[-1])
        return self.unread.tolist(), scores

    def _draw(self, logits):
        if allowed := self.sampling.allowed_token_ids:
            is_allowed = torch.isin(torch.arange(len(logits)), torch.tensor(allowed))
            logits = logits.where(is_allowed, -torch.inf)
        if not self.sampling.temperature:
            return logits.argmax(0, keepdim=True)
        chances = torch.softmax(logits / self.sampling.temperature, 0)
        return chances.multinomial(1, generator=self.random)


def _scores(logits, tokens):
    ranks = (logits >= logits.gather(1, tokens)).sum(1)
    return LogprobsTensors(tokens.int(), logits.log_softmax(1).gather(1, tokens), ranks)


class TransformersWorker(WorkerBase):
    def init_device(self):
        self.generations = {}

    def load_model(self, **options):
        config = self.model_config
        self.model = AutoModelForCausalLM.from_pretrained(
            config.model, revision=config.revision, dtype=torch.float32
        )

    def get_supported_tasks(self):
        return ("generate",)

    def get_kv_cache_layer_configs(self):
        return {}  # So vLLM sets no memory aside.

    def get_supported_kv_cache_layouts(self):
        from vllm.v1.attention.backends import cpu_attn, utils

        layouts = utils.get_supported_kv_cache_layouts([cpu_attn.CPUAttentionBackend])
        return [layout.name for layout in layouts]

    def initialize_from_config(self, kv_cache_config):
        """Each generation makes its own cache."""

    def compile_or_warm_up_model(self):
        return CompilationTimes(0, 0)

    @torch.inference_mode()
    def execute_model(self, schedule):
        for name in schedule.finished_req_ids:
            self.generations.pop(name, None)
        self.generations |= {new.req_id: Generation(new) for new in schedule.scheduled_new_reqs}
        output = ModelRunnerOutput([*schedule.num_scheduled_tokens])
        for name in output.req_ids:
            token, scores = self.generations[name].step(self.model)
            output.sampled_token_ids.append(token)
            if scores:
                output.prompt_logprobs_dict[name] = scores
        return output
